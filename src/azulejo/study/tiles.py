"""The jobs that turn the sheet into aligned tiles."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from azulejo.collection.check import must_be_square
from azulejo.collection.row import COLUMNS, HELD_OUT, UNUSED, Row, sides_of_designs
from azulejo.files.paths import slug
from azulejo.geometry.shape import corrected_aspect
from azulejo.steps.align import REFERENCE, TILES, Alignment, Outline
from azulejo.steps.contract import Step
from azulejo.study.config import Config
from azulejo.study.job import Job, identities
from azulejo.study.sources import Sources
from azulejo.versions import result_version

SHARDS = 4


def caption_of(row: Row) -> str:
    return row.caption or ", ".join(filter(None, [f"{row.domain} tile", motif_of(row)]))


def motif_of(row: Row) -> str:
    """Empty if it is not known."""
    return "" if row.motif == "unknown" else row.motif


class Tiles:
    def __init__(self, config: Config, rows: list[Row], sources: Sources) -> None:
        self.size, self.sources, self.inventory = config.backbone.size, sources, sources.inventory
        self.all_rows = sorted((row for row in rows if row.role not in UNUSED), key=lambda row: row.id)
        self.sides = sides_of_designs(rows)
        if config.references == "held_out":
            promoted = {row.id for row in one_per_design([row for row in self.all_rows if row.role in HELD_OUT])}
            self.all_rows = [replace(row, role="reference") if row.id in promoted else row for row in self.all_rows]
        self.rows = [row for row in self.all_rows if row.role != "review"]
        self.references = [row for row in self.rows if row.role == "reference"]
        self.trainable, self.validating = (
            [row for row in self.rows if self.sides[row.design] == side] for side in ("train", "validation")
        )
        self.separate_jobs = {row.id: self._align(REFERENCE, slug(row.id), [row]) for row in self.references}
        self.job_of = self._shards() | self.separate_jobs

    def jobs_of(self, rows: list[Row]) -> list[Job]:
        return sorted({self.job_of[row.id] for row in rows}, key=lambda job: job.label)

    def separate_job(self, row: Row) -> Job:
        """A job for this tile alone, so that what is drawn from it does not depend on its shard."""
        if row.id not in self.separate_jobs:
            self.separate_jobs[row.id] = self._align(
                REFERENCE, f"experiments/{slug(row.id)}", [row], "experiments/tiles"
            )
        return self.separate_jobs[row.id]

    def records(self) -> list[dict[str, Any]]:
        """The collection's rows, with nothing that depends on where the folder lies."""
        records = []
        for row in self.all_rows:
            cells = {column: getattr(row, column) for column in COLUMNS}
            role = self.sides[row.design] if row.role in ("train", "validation") else row.role
            cells |= {"image": row.image.name, "mask": row.mask.name if row.mask else "", "caption": caption_of(row)}
            records.append(cells | {"role": role, "photo_hash": self.inventory.hash(row.image), "extra": row.extra})
        return records

    def _shards(self) -> dict[str, Job]:
        """Training tiles shard by domain and apart from the rest, so that no other row can touch a LoRA."""
        shards = defaultdict(list)
        for row in self.rows:
            if row.role != "reference":
                side = self.sides[row.design]
                pool = f"train-{slug(row.domain)}" if side == "train" else side.replace("test", "held-out")
                shards[f"{pool}-{int(self.inventory.hash(row.image)[:8], 16) % SHARDS}"].append(row)
        jobs = {name: self._align(TILES, name, rows) for name, rows in shards.items()}
        return {row.id: jobs[name] for name, rows in shards.items() for row in rows}

    def _align(self, step: Step, name: str, rows: list[Row], folder: str = "tiles") -> Job:
        tiles = {
            row.id: Outline(
                photo=self.inventory.hash(row.image),
                corners=row.corners,
                square=must_be_square(row),
                symmetry=row.symmetry,
                corrected_aspect=self._corrected_aspect(row),
            )
            for row in rows
        }
        models = self.sources.finder() if any(row.corners is None for row in rows) else {}
        settings = Alignment(size=self.size, folder=folder, required=step is REFERENCE, tiles=tiles)
        if models:
            version = result_version("azulejo.collection.finding.finder")
            settings = settings.model_copy(update={"models": identities(models), "finder_version": version})
        photos, files = {row.id: row.image for row in rows}, [f"{folder}/{row.id}.png" for row in rows]
        return Job(step, name, settings, sources={"photos": photos}, models=models, files=files, load=len(rows))

    def _corrected_aspect(self, row: Row) -> float | None:
        if not isinstance(row.corners, list) or must_be_square(row):
            return None
        return corrected_aspect(np.array(row.corners), tuple(self.inventory.photo(row.image)["size"]))


def one_per_design(rows: list[Row]) -> list[Row]:
    """A reference where the design has one, and else its first tile."""
    chosen: dict[str, Row] = {}
    for row in sorted(rows, key=lambda row: (row.role != "reference", row.id)):
        chosen.setdefault(row.design, row)
    return list(chosen.values())
