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
            trained = results / paths.lora_folder(name, 0) / paths.ADAPTER_FILES[0]
            pinned = read_json(found)["pins"] if (found := results / "store/record.json").exists() else {}
            version = next(
                (results / kept for shown, kept in pinned.items() if (own["file"] or "").endswith(shown)), None
            )
            lora, trigger = (
                version or (Path(_found(own["file"], results, {})) if own["file"] else trained),
                own["trigger"],
            )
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


def _found(text: str, results: Path, commits: dict[str, str]) -> str:
    """A config's path is from the folder that the study ran in, which is most often above its results."""
    for folder in (*results.resolve().parents, Path(), TEMPLATE):
        if (path := folder / Path(text).expanduser()).exists():
            return str(path)
    repository = text.partition("@")[0]
    if len(commits.get(repository, "")) != 40:
        raise InputError(f"the study's {text} is not found from here; run this in the study's own folder")
    return f"{repository}@{commits[repository]}"
