"""The jobs that turn the sheet into aligned tiles."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from azulejo.collection.check import must_be_square
from azulejo.collection.row import COLUMNS, HELD_OUT, Row, sides_of_designs
from azulejo.files.paths import slug
from azulejo.steps.settings.sources import Alignment, Outline
from azulejo.study.config import Config
from azulejo.study.job import Job, identities
from azulejo.study.sources import Sources

SHARDS = 4
# Raise it when the finder gives other outlines. Tiles that have corners are not touched by it.
_FINDER_VERSION = 2


def caption_of(row: Row) -> str:
    return row.caption or ", ".join([f"{row.domain} tile", *[row.motif] * (row.motif != "unknown")])


def motif_of(row: Row) -> str:
    """Empty if it is not known."""
    return "" if row.motif == "unknown" else row.motif


class Tiles:
    def __init__(self, config: Config, rows: list[Row], sources: Sources) -> None:
        self.size, self.sources, self.inventory = config.backbone.size, sources, sources.inventory
        self.all_rows = sorted((row for row in rows if row.role != "dropped"), key=lambda row: row.id)
        self.sides = sides_of_designs(rows)
        if config.references == "held_out":
            promoted = {row.id for row in one_per_design([row for row in self.all_rows if row.role in HELD_OUT])}
            self.all_rows = [replace(row, role="reference") if row.id in promoted else row for row in self.all_rows]
        self.rows = [row for row in self.all_rows if row.role != "review"]
        self.references = [row for row in self.rows if row.role == "reference"]
        self.trainable, self.validating = (
            [row for row in self.rows if self.sides[row.design] == side] for side in ("train", "validation")
        )
        self.job_of = self._shards() | {
            row.id: self._align("align_reference", slug(row.id), [row]) for row in self.references
        }
        self.own_jobs = {row.id: self.job_of[row.id] for row in self.references}

    def jobs_of(self, rows: list[Row]) -> list[Job]:
        return sorted({self.job_of[row.id] for row in rows}, key=lambda job: job.label)

    def own_job(self, row: Row) -> Job:
        """A job for this tile alone, so that what is drawn from it does not depend on its shard."""
        if row.id not in self.own_jobs:
            self.own_jobs[row.id] = self._align(
                "align_reference", f"experiments/{slug(row.id)}", [row], "experiments/tiles"
            )
        return self.own_jobs[row.id]

    def records(self) -> list[dict[str, Any]]:
        """The collection's rows, with nothing that depends on where the folder lies."""
        records = []
        for row in self.all_rows:
            cells = {column: getattr(row, column) for column in COLUMNS}
            role = self.sides[row.design] if row.role in ("train", "validation") else row.role
            own = {
                "image": row.image.name,
                "mask": row.mask.name if row.mask else "",
                "caption": caption_of(row),
                "role": role,
            }
            records.append(cells | own | {"photo_hash": self.inventory.hash(row.image), "extra": row.extra})
        return records

    def _shards(self) -> dict[str, Job]:
        """Training tiles shard by domain and apart from the rest, so that no other row can touch a LoRA."""
        shards = defaultdict(list)
        for row in self.rows:
            if row.role != "reference":
                side = self.sides[row.design]
                pool = f"train-{slug(row.domain)}" if side == "train" else side.replace("test", "held-out")
                shards[f"{pool}-{int(self.inventory.hash(row.image)[:8], 16) % SHARDS}"].append(row)
        jobs = {name: self._align("align_tiles", name, rows) for name, rows in shards.items()}
        return {row.id: jobs[name] for name, rows in shards.items() for row in rows}

    def _align(self, rule: str, name: str, rows: list[Row], folder: str = "tiles") -> Job:
        tiles = {
            row.id: Outline(
                photo=self.inventory.hash(row.image),
                corners=row.corners,
                square=must_be_square(row),
                symmetry=row.symmetry,
            )
            for row in rows
        }
        models = self.sources.finder() if any(row.corners is None for row in rows) else {}
        finding: dict[str, Any] = {"models": identities(models), "finder_version": _FINDER_VERSION} if models else {}
        return Job(
            rule,
            name,
            Alignment(size=self.size, folder=folder, required=rule == "align_reference", tiles=tiles, **finding),
            models=models,
            sources={"photos": {row.id: row.image for row in rows}},
            files=[f"{folder}/{row.id}.png" for row in rows],
            load=len(rows),
        )


def one_per_design(rows: list[Row]) -> list[Row]:
    """A reference where the design has one, and else its first tile."""
    chosen: dict[str, Row] = {}
    for row in sorted(rows, key=lambda row: (row.role != "reference", row.id)):
        chosen.setdefault(row.design, row)
    return list(chosen.values())
