"""The model, LoRA and sampling that a command draws with: given one by one, or a study's."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from azulejo.cli import options
from azulejo.cli.init import TEMPLATE
from azulejo.diffusion.settings import Sampling
from azulejo.errors import InputError
from azulejo.files import paths
from azulejo.files.atomic import read_json
from azulejo.study.record import read_record

if TYPE_CHECKING:
    import torch

    from azulejo.diffusion.models import Backbone

# As in the default config, which suits SD1.5 less well but does not break it.
_GUIDANCE = 3.0


@dataclass(frozen=True)
class Drawing:
    model: str | None = None
    vae: str | None = None
    lora: Path | None = None
    lora_scale: float = 1
    layout: str | None = None
    trigger: str = ""
    size: int | None = None
    sampling: Sampling = field(default_factory=lambda: Sampling(guidance=_GUIDANCE))

    def with_study(self, results: Path | None) -> "Drawing":
        """What is not given comes from these results. `lora` may then be the name of one of theirs."""
        if results is None:
            return self
        if self.model:
            raise InputError("give --study or --model, not both")
        if not (results / paths.PROVENANCE).is_file():
            raise InputError(f"{results} is no finished study, as it has no {paths.PROVENANCE}")
        record = read_json(results / paths.PROVENANCE)
        config, backbone = record["config"], record["config"]["backbone"]
        used = [method["lora"] for method in config["methods"].values() if method["lora"]]
        name = str(self.lora) if self.lora else next(iter(used), "")
        lora, trigger = self.lora, ""
        if own := config["loras"].get(name):
            lora, trigger = _adapter_of(name, own["file"], results), own["trigger"]
        model, vae = (
            text and _found(text, results, record["models"]) for text in (backbone["model"], backbone.get("vae"))
        )
        layout = _found(backbone["layout"], results, record["models"]) if Path(model).is_file() else None
        taken: dict[str, Any] = {
            "model": model,
            "vae": self.vae or vae,
            "lora": lora,
            "layout": layout,
            "trigger": trigger,
        }
        return replace(self, **taken, size=self.size or backbone["size"], sampling=Sampling(**config["sampling"]))

    def backbone_on(self, device: "torch.device") -> "Backbone":
        from azulejo.compute import working_dtype
        from azulejo.diffusion.lora.merge import merge_adapter
        from azulejo.diffusion.models import load_backbone

        named = {"backbone": self.model or str(TEMPLATE / "data/pocket"), "layout": self.layout, "vae": self.vae}
        model, layout, vae = (options.model_folder(name, kind) if name else None for kind, name in named.items())
        assert model is not None
        backbone = load_backbone(model, layout, vae)
        if self.lora:
            merge_adapter(backbone, self.lora, self.lora_scale)
        return backbone.place(device, working_dtype(device, half_precision=True))


def _adapter_of(name: str, pin: str | None, results: Path) -> Path:
    """A pin within the results means the version that it first found."""
    if pin is None:
        return results / paths.lora_folder(name, 0) / paths.ADAPTER_FILES[0]
    kept = [version for shown, version in read_record(results).pins.items() if _is_at(pin, results, shown)]
    return results / kept[0] if kept else Path(_found(pin, results, {}))


def _is_at(text: str, results: Path, name: str) -> bool:
    return any(
        (folder / Path(text).expanduser()).resolve() == (results / name).resolve() for folder in _folders(results)
    )


def _folders(results: Path) -> list[Path]:
    """A config's path is from the folder that the study ran in, which is most often above its results."""
    return [*results.resolve().parents, Path(), TEMPLATE]


def _found(text: str, results: Path, commits: dict[str, str]) -> str:
    for folder in _folders(results):
        if (path := folder / Path(text).expanduser()).exists():
            return str(path)
    repository = text.partition("@")[0]
    if len(commits.get(repository, "")) != 40:
        raise InputError(f"the study's {text} is not found from here; run this in the study's own folder")
    return f"{repository}@{commits[repository]}"
