"""The study's configuration. `config/README.md` explains each key."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from azulejo.cluster.site import Cluster
from azulejo.diffusion.lora.settings import Training
from azulejo.diffusion.settings import Guides, Hint, Sampling, Task
from azulejo.diffusion.symmetric.settings import FineTuning
from azulejo.errors import InputError
from azulejo.files.paths import as_typed
from azulejo.metrics.settings import OwnMeasure, Weights
from azulejo.pocket.settings import Pretraining
from azulejo.steps.contract import Machine, Step
from azulejo.strict import Strict

TASKS: tuple[Task, ...] = ("img2img", "text2img")
PLACEHOLDERS = ("caption", "motif", "domain", "symmetry", "palette")
MAX_ON_A_PLATE = 3
RESERVED_METHODS = ("copy", "autoencoded", "mirrored", "real_tiles", "other_domain", "unseen_tiles")


def _known_placeholders(prompt: str) -> str:
    if unknown := set(re.findall(r"\{(\w+)\}", prompt)) - set(PLACEHOLDERS):
        raise ValueError(f"{{{min(unknown)}}} is no placeholder; use {', '.join(PLACEHOLDERS)}")
    return prompt


def _distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    if len(set(values)) < len(values):
        raise ValueError("a value is listed twice")
    return values


def _without_nulls(entries: Any) -> Any:
    """Config files merge, so null is the way to remove an entry."""
    if not isinstance(entries, dict):
        return entries
    return {name: entry for name, entry in entries.items() if entry is not None}


def _results_folder(text: str) -> str:
    try:
        folder = str(as_typed(text))
    except InputError as error:
        raise ValueError(error) from None
    if odd := re.search(r"[{}\\]|://", folder):
        raise ValueError(f"a folder's name cannot have '{odd[0]}' here; write a path such as results/mine")
    return folder


Name = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]{0,39}$")]
Column = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
Label = Annotated[str, AfterValidator(str.lower)]
Location = Annotated[str, Field(min_length=1)]
Strength = Annotated[float, Field(gt=0, le=1)]
Strengths = Annotated[tuple[Strength, ...], AfterValidator(_distinct)]
Prompt = Annotated[str, AfterValidator(_known_placeholders)]
Prompts = Annotated[tuple[Prompt, ...], AfterValidator(_distinct)]


class Backbone(Strict):
    name: Name
    model: Location
    layout: Location = "stable-diffusion-v1-5/stable-diffusion-v1-5"
    vae: Location | None = None
    size: int = Field(ge=32, le=2048, multiple_of=8)


class Compute(Machine):
    threads: int = Field(default=1, ge=1)
    model_memory_mb: int = Field(default=2000, ge=100)
    encoder_memory_mb: int = Field(default=3000, ge=100)
    seconds_per_step: float = Field(default=0.02, gt=0)
    job_minutes: float = Field(default=30, gt=0)

    def pace(self, step: Step) -> float:
        """A first guess of the seconds that a unit of a job's load takes."""
        return step.seconds_per_unit or self.seconds_per_step


class Lora(Strict):
    domain: Label = "azulejo"
    motifs: tuple[Label, ...] | None = None
    file: Location | None = None
    trigger: str = ""
    # Given as the keys that differ from the study's; `Config` fills in the others.
    training: Training | None = None


class NetworkSampling(Strict):
    steps: int = Field(default=24, ge=1, le=1000)
    guidance: float = Field(default=3.2, ge=1, le=30)
    negative_prompt: str = ""

    def as_sampling(self) -> Sampling:
        return Sampling(scheduler="dpm", **self.model_dump())


class Network(Strict):
    """A symmetric UNet."""

    model: Location = "data/symmetric_unet"
    # If not given, `Config` fills in that of the first LoRA.
    domain: Label | None = None
    motifs: tuple[Label, ...] | None = None
    file: Location | None = None
    training: FineTuning = FineTuning()
    sampling: NetworkSampling = NetworkSampling()


class Method(Guides):
    label: str = Field(default="", max_length=60)
    lora: str | None = None
    network: str | None = None
    checkpoint: int | None = Field(default=None, ge=1)
    lora_scale: float = Field(default=1, gt=0, le=4)
    folder: Location | None = None
    tasks: tuple[Task, ...] = TASKS

    @model_validator(mode="after")
    def _folder_and_network_stand_alone(self) -> Self:
        guided = self.lora or self.shrink or self.control or self.structure
        if self.folder and (guided or self.network or len(self.tasks) != 1):
            raise ValueError("a method with a folder takes one entry in 'tasks' and no other setting")
        if self.network and (guided or self.lora_scale != 1):
            raise ValueError(
                "a network draws by itself; 'lora', 'shrink', 'control' and 'structure' are the backbone's"
            )
        return self

    @property
    def weights(self) -> str | None:
        """The name of its LoRA or of its network."""
        return self.lora or self.network

    def unlabelled(self) -> Self:
        return self.model_copy(update={"label": ""})

    def guides(self, task: str) -> Guides:
        control = tuple(entry.model_copy(update={"tasks": (task,)}) for entry in self.control if task in entry.tasks)
        return Guides(shrink=self.shrink, control=control, structure=self.structure)


class Img2img(Strict):
    strengths: Strengths = (0.35,)
    prompts: Prompts = ("{caption}",)


class Text2img(Strict):
    prompts: Prompts = ()


class Pool(Strict):
    designs: int = Field(default=16, ge=2, le=500)
    samples: int = Field(default=2, ge=1, le=100)


class Plates(Strict):
    references: Annotated[tuple[str, ...], Field(max_length=MAX_ON_A_PLATE)] = ()
    seeds: dict[str, int] = {}


class Style(Strict):
    weights: Weights = Weights()
    space: Location | None = None


class Config(Strict):
    annotations: Location
    results: Annotated[Location, AfterValidator(_results_folder)]
    backbone: Backbone
    controlnets: dict[Hint, Location] = {}
    encoder: Location
    finder: Location = "facebook/dinov2-small"
    compute: Compute = Compute()
    cluster: Cluster = Cluster()
    references: Literal["marked", "pooled", "held_out"] = "marked"
    pool: Pool = Pool()
    distinct_designs: tuple[tuple[str, str], ...] = ()
    loras: Annotated[dict[Name, Lora], BeforeValidator(_without_nulls)] = {}
    training: Training = Training()
    networks: Annotated[dict[Name, Network], BeforeValidator(_without_nulls)] = {}
    training_runs: int = Field(default=1, ge=1, le=100)
    methods: Annotated[dict[Name, Method], BeforeValidator(_without_nulls)]
    controls: Annotated[tuple[Literal["copy", "autoencoded", "mirrored"], ...], AfterValidator(_distinct)] = ()
    sampling: Sampling = Sampling()
    samples: int = Field(default=16, ge=1, le=100_000)
    double_size_samples: int = Field(default=0, ge=0, le=1000)
    seeds_per_job: int = Field(default=16, ge=1)
    img2img: Img2img = Img2img()
    text2img: Text2img = Text2img()
    style: Style = Style()
    plates: Plates = Plates()
    measures: Annotated[dict[Column, OwnMeasure], BeforeValidator(_without_nulls)] = {}
    pocket: Pretraining = Pretraining()

    @model_validator(mode="after")
    def _fill_in_training(self) -> Self:
        for name, lora in self.loras.items():
            if lora.training and lora.file:
                raise ValueError(f"loras.{name}: a LoRA with a file is not trained; remove 'training' or 'file'")
            if lora.training:
                training = self.training.model_copy(update=lora.training.model_dump(exclude_unset=True))
                self.loras[name] = lora.model_copy(update={"training": training})
        return self

    @model_validator(mode="after")
    def _fill_in_domains(self) -> Self:
        for name, network in self.networks.items():
            if name in self.loras:
                raise ValueError(f"networks.{name}: a LoRA has that name; rename one of them")
            self.networks[name] = network.model_copy(update={"domain": network.domain or self.main_domain})
        return self

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        for name, method in self.methods.items():
            if name in RESERVED_METHODS:
                raise ValueError(f"methods.{name}: that name belongs to a control")
            if method.lora and method.lora not in self.loras:
                raise ValueError(f"methods.{name}.lora: '{method.lora}' is not in loras")
            if method.network and method.network not in self.networks:
                raise ValueError(f"methods.{name}.network: '{method.network}' is not in networks")
            if method.checkpoint:
                trained = self.loras.get(method.lora or "") or self.networks.get(method.network or "")
                if trained is None or trained.file:
                    raise ValueError(
                        f"methods.{name}.checkpoint: that takes a 'lora' or 'network' that is trained here"
                    )
                if method.checkpoint > (steps := (trained.training or self.training).steps):
                    raise ValueError(f"methods.{name}.checkpoint: '{method.weights}' trains for only {steps} steps")
            if missing := {entry.hint for entry in method.control} - set(self.controlnets):
                raise ValueError(f"methods.{name}.control: controlnets has no model for '{min(missing)}'")
        for strength in self.img2img.strengths:
            if not self.sampling.steps_at(strength):
                raise ValueError(
                    f"img2img.strengths: {strength} runs none of {self.sampling.steps} steps; raise it or"
                    " sampling.steps"
                )
        if not any(self.variants(task) or method.folder for method in self.methods.values() for task in method.tasks):
            raise ValueError("methods: nothing is left to generate; keep a method, and a prompt for one of its tasks")
        return self

    @property
    def main_domain(self) -> str:
        return next((lora.domain for lora in self.loras.values()), Lora().domain)

    def sampling_of(self, method: Method) -> Sampling:
        return self.networks[method.network].sampling.as_sampling() if method.network else self.sampling

    def variants(self, task: str) -> list[tuple[float | None, str]]:
        """The strengths and prompts of a task."""
        if task == "text2img":
            return [(None, prompt) for prompt in self.text2img.prompts]
        return [(strength, prompt) for strength in self.img2img.strengths for prompt in self.img2img.prompts]
