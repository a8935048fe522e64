"""The models, guides and sampling that a command draws with: given one by one, or those of a study's method."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from azulejo.cli import options
from azulejo.cli.init import TEMPLATE
from azulejo.diffusion.settings import Guides, Sampling, Structure
from azulejo.errors import InputError
from azulejo.files import paths
from azulejo.files.atomic import read_json
from azulejo.files.weights import LORA, NETWORK, WeightsKind
from azulejo.study.config import Method, Network
from azulejo.study.record import read_record

# As in the default config, which suits SD1.5 less well but does not break it.
_GUIDANCE = 3.0


@dataclass(frozen=True)
class Drawing:
    model: str | None = None
    vae: str | None = None
    # A LoRA, or the fine-tuned weights of the `network`.
    lora: Path | None = None
    lora_scale: float = 1
    layout: str | None = None
    trigger: str = ""
    size: int | None = None
    sampling: Sampling = field(default_factory=lambda: Sampling(guidance=_GUIDANCE))
    guides: Guides = Guides(structure=Structure())
    # The folder of a symmetric UNet, which then draws in place of the model.
    network: str | None = None
    # By hint.
    controlnets: dict[str, str] = field(default_factory=dict)
    results: Path | None = None

    def with_study(self, results: Path | None, method: str | None = None) -> "Drawing":
        """What is not given comes from these results. `lora` may then be the name of one of theirs."""
        if results is None:
            if method:
                raise InputError("--method names a method of a study; give that study's results folder as --study")
            return self
        if self.model:
            raise InputError("give --study or --model, not both")
        if not (results / paths.PROVENANCE).is_file():
            raise InputError(f"{results} is no finished study, as it has no {paths.PROVENANCE}")
        study = _FinishedStudy(results)
        sized = replace(self, results=results, size=self.size or study.config["backbone"]["size"])
        if method:
            return sized._with_method(study, method)
        used = [entry["lora"] for entry in study.config["methods"].values() if entry["lora"]]
        return sized._with_backbone(study, str(self.lora) if self.lora else next(iter(used), ""))

    def model_paths(self) -> dict[str, Path]:
        """By role, each downloaded if need be."""
        if self.network:
            return {NETWORK.model_role: Path(self.network)}
        named = {"backbone": self.model or str(TEMPLATE / "data/pocket"), "layout": self.layout, "vae": self.vae}
        found = {role: options.model_folder(name, role) for role, name in named.items() if name}
        return found | {hint: options.model_folder(name, "controlnet") for hint, name in self.controlnets.items()}

    def _with_method(self, study: "_FinishedStudy", name: str) -> "Drawing":
        if name not in study.config["methods"]:
            raise InputError(f"the study has no method '{name}'; it has {', '.join(study.config['methods'])}")
        method = Method(**study.config["methods"][name])
        if method.folder:
            raise InputError(f"the method '{name}' is a folder of images from elsewhere, and cannot draw")
        if self.lora or (method.network and (self.vae or self.lora_scale != 1)):
            raise InputError(f"the method '{name}' has its own weights; leave out --lora, --lora-scale and --vae")
        guides = method.guides("text2img")
        if method.network:
            network = Network(**study.config["networks"][method.network])
            weights, sampling = (
                study.weights(NETWORK, method.network, method.checkpoint),
                network.sampling.as_sampling(),
            )
            return replace(self, network=study.found(network.model), lora=weights, sampling=sampling, guides=guides)
        controlnets = {str(one.hint): study.found(study.config["controlnets"][one.hint]) for one in guides.control}
        scale = method.lora_scale if self.lora_scale == 1 else self.lora_scale
        drawing = self._with_backbone(study, method.lora or "", method.checkpoint)
        return replace(drawing, guides=guides, controlnets=controlnets, lora_scale=scale)

    def _with_backbone(self, study: "_FinishedStudy", lora: str, checkpoint: int | None = None) -> "Drawing":
        backbone, entry = study.config["backbone"], study.config["loras"].get(lora)
        model = study.found(backbone["model"])
        return replace(
            self,
            model=model,
            vae=self.vae or (study.found(backbone["vae"]) if backbone.get("vae") else None),
            layout=study.found(backbone["layout"]) if Path(model).is_file() else None,
            lora=study.weights(LORA, lora, checkpoint) if entry else self.lora,
            trigger=entry["trigger"] if entry else "",
            sampling=Sampling(**study.config["sampling"]),
        )


class _FinishedStudy:
    def __init__(self, results: Path) -> None:
        record = read_json(results / paths.PROVENANCE)
        self.results, self.commits = results, record["models"]
        self.config: dict[str, Any] = record["config"]
        # A config's path is from the folder that the study ran in, which is most often above its results.
        self.folders = [*results.resolve().parents, Path(), TEMPLATE]

    def weights(self, kind: WeightsKind, name: str, checkpoint: int | None) -> Path:
        """A pin within the results means the version that it first found."""
        entry = self.config[kind.section][name]
        if pin := entry["file"]:
            kept = [version for shown, version in read_record(self.results).pins.items() if self._is_at(pin, shown)]
            return self.results / kept[0] if kept else Path(self.found(pin))
        if checkpoint and checkpoint != (entry["training"] or self.config["training"])["steps"]:
            return self.results / kind.folder(name) / f"step-{checkpoint}" / kind.files[0]
        return self.results / kind.file(name)

    def found(self, text: str) -> str:
        """A model of the config, as a path from here or as a hub id at the study's commit."""
        for folder in self.folders:
            if (path := folder / paths.as_typed(text)).exists():
                return str(path)
        repository = text.partition("@")[0]
        if len(self.commits.get(repository, "")) != 40:
            raise InputError(f"the study's {text} is not found from here; run this in the study's own folder")
        return f"{repository}@{self.commits[repository]}"

    def _is_at(self, text: str, name: str) -> bool:
        wanted = (self.results / name).resolve()
        return any((folder / paths.as_typed(text)).resolve() == wanted for folder in self.folders)
