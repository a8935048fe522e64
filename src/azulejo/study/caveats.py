"""What limits every number of a study, as far as its plan can tell."""

from pathlib import Path

from azulejo.diffusion.prompts import cut_prompts
from azulejo.study.job import Job
from azulejo.study.sources import Sources
from azulejo.study.tiles import Tiles

# SD1.5's UNet has 1,700 MB in half precision.
_TOY_MB = 100
_NAMED_TEXTS = 3


def caveats(tiles: Tiles, sources: Sources) -> dict[str, str]:
    """A sentence for the report, by the few words that go on every table and figure."""
    found = {}
    folder = sources.backbone()["backbone"].path
    if folder and 0 < (megabytes := sum(path.stat().st_size for path in folder.glob("unet/*")) / 1e6) < _TOY_MB:
        found["toy backbone"] = (
            f"The backbone is a toy: its UNet has {megabytes:.0f} MB, where Stable Diffusion's has thousands. Its"
            " numbers say little about a real model."
        )
    if count := sum(row.credit.lower().startswith("synthetic") for row in tiles.rows):
        share = "All" if count == len(tiles.rows) else f"{count} of the"
        found["synthetic tiles"] = (
            f"{share} {len(tiles.rows)} tiles are synthetic, drawn by a program. They say nothing about real tiles."
        )
    return found


def cut_texts(jobs: list[Job], backbone: Path | None) -> list[str]:
    """A sentence for each of the first few captions and prompts that the text encoder does not read to the end."""
    texts = {text: name for job in jobs for text, name in job.step.prompts(job.settings).items()}
    lines = [f"{texts[text]} is cut: {where}." for text, where in cut_prompts(texts, backbone).items()]
    if len(lines) > _NAMED_TEXTS:
        lines[_NAMED_TEXTS:] = [f"So are {len(lines) - _NAMED_TEXTS} more. Shorten them, or put what matters first."]
    return lines
