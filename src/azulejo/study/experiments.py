"""Finding the experiments, and what their plans have in common. `docs/extending.md` shows how to write one."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from azulejo.errors import InputError
from azulejo.files.modules import load_module
from azulejo.steps.experiment import STEP, Experimenting
from azulejo.study.config import Lora, Method
from azulejo.study.guards import keep_outside
from azulejo.study.images import ImageSet
from azulejo.study.job import Job
from azulejo.study.plan import Plan, needs_of
from azulejo.versions.code import PACKAGE, code_digest


@dataclass
class Design:
    """The images that an experiment scores, and what it hands on to its analysis."""

    sets: list[ImageSet]
    # Plain JSON.
    details: dict[str, Any] = field(default_factory=dict)
    # The user's files that the analysis reads.
    sources: dict[str, Path] = field(default_factory=dict)


def find_experiments(workflow_folder: Path) -> dict[str, Path]:
    """Each experiment's module by name: the package's own, then those in the study's `workflow/experiments`."""
    folders = (PACKAGE / "experiments", workflow_folder / "workflow/experiments")
    return {path.stem: path for folder in folders for path in sorted(folder.glob("[a-z]*.py"))}


def experiment_jobs(plan: Plan, name: str, module: Path) -> list[Job]:
    """Raises `InputError` if this collection cannot support the experiment."""
    section = getattr(plan.config, name)
    design: Design | list[Job] = load_module(module).plan(plan, section)
    if isinstance(design, list):
        return design
    if not design.sets:
        raise InputError("it has no images to make; keep a method, a prompt and a held-out tile for its task")
    for path in design.sources.values():
        keep_outside(path, Path(plan.config.results))
    scored = plan.images.for_experiment(name, design.sets)
    settings = Experimenting(
        **plan.scoring(scored).model_dump(),
        name=name,
        code=code_digest(module),
        folders=[images.folder for images in design.sets],
        section=section.model_dump(mode="json"),
        details=design.details,
        sources={role: plan.sources.inventory.hash(path) for role, path in design.sources.items()},
    )
    sources: dict[str, Any] = {"module": module, "sources": design.sources}
    prefixes = (f"experiments/{name}/",)
    return [Job(STEP, name, settings, needs_of(scored), sources, prefixes=prefixes, load=plan.load_of(scored))]


def plain_method(plan: Plan) -> tuple[str, Method]:
    """The backbone alone, under the study's own name for that if it has one, so that its images are reused."""
    return _named(plan, "plain.backbone", Method())


def lora_method(plan: Plan, name: str, lora: Lora) -> tuple[str, Method]:
    """A method with just this LoRA: the study's own, where that trains on the same tiles."""
    for known, other in plan.config.loras.items():
        is_plain = not (other.file or other.trigger or other.training)
        if is_plain and plan.adapters.rows_for(other) == plan.adapters.rows_for(lora):
            return _named(plan, name, Method(lora=known))
    plan.adapters.runs(name, lora)
    return name, Method(lora=name)


def _named(plan: Plan, name: str, method: Method) -> tuple[str, Method]:
    same = (known for known, other in plan.config.methods.items() if other.unlabelled() == method)
    return next(same, name), method
