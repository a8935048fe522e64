"""Train one LoRA. A finished adapter of the same tiles and settings is kept."""

from pathlib import Path
from typing import Any

from azulejo.diffusion.lora.header import training_record
from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.files.atomic import read_json, write_json
from azulejo.steps.work import Done, Work


def run(work: Work) -> Done:
    folder = work.results / work.settings["folder"]
    rows = {name: row for name, row in sorted(work.settings["examples"].items()) if not work.tiles[name]["set_aside"]}
    if not rows:
        raise InputError(
            "every training tile was set aside as doubtful; give corners, for instance with `azulejo align`"
        )
    pictures = {name: (work.tiles[name]["picture"], work.tiles[name]["group"]) for name in rows}
    stamp = digest.of_data(
        [
            rows,
            pictures,
            work.settings["training"],
            work.settings["half_precision"],
            work.model_identity("backbone"),
            work.code,
            *([work.model_identity("vae")] if "vae" in work.settings["models"] else []),
        ]
    )
    record = {"stamp": stamp, "tiles": list(rows), "designs": sorted({row["design"] for row in rows.values()})}
    record |= {"backbone": work.model_identity("backbone"), "training": work.settings["training"]}
    files = [folder / name for name in ("adapter.safetensors", "adapter.kohya.safetensors", "loss.json")]
    if not _finished(files, stamp):
        _train(work, rows, record, folder)
    names = [file.relative_to(work.results).as_posix() for file in files]
    return files, {"adapter": names[0], "losses": names[2]}


def _finished(files: list[Path], stamp: str) -> bool:
    try:
        return all(
            found and found["stamp"] == stamp for found in (*map(training_record, files[:2]), read_json(files[2]))
        )
    except (InputError, OSError, ValueError):
        return False


def _train(work: Work, rows: dict[str, Any], record: dict[str, Any], folder: Path) -> None:
    # Importing these takes seconds, which a job with nothing to do is spared.
    from azulejo.diffusion.checkpoint import Checkpoint
    from azulejo.diffusion.lora.examples import Example
    from azulejo.diffusion.lora.save import save_adapter
    from azulejo.diffusion.lora.settings import Training
    from azulejo.diffusion.lora.train import train
    from azulejo.diffusion.models import load_backbone
    from azulejo.steps.device import device_of

    tiles = work.tiles
    examples = [
        Example(work.verified(tiles[name]["image"]), **row, group=tiles[name]["group"], size=tiles[name]["size"])
        for name, row in rows.items()
    ]
    checkpoint = Checkpoint(folder / "checkpoint.pt", record["stamp"], work.context["compute"]["checkpoint_seconds"])
    with device_of(work) as device:
        backbone = load_backbone(*work.backbone_paths()).place(device)
        factors, losses = train(
            backbone, examples, Training(**work.settings["training"]), checkpoint, work.settings["half_precision"]
        )
    save_adapter(factors, folder, record)
    write_json(folder / "loss.json", {"stamp": record["stamp"], "losses": losses})
    checkpoint.path.unlink(missing_ok=True)
