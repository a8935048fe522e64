"""A finished run: a results folder of any format, or a state in its history."""

from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from azulejo.diffusion.lora.header import training_record
from azulejo.errors import InputError
from azulejo.files import digest, paths
from azulejo.files.atomic import read_json
from azulejo.files.png import Picture, read_png
from azulejo.files.tables import read_parquet
from azulejo.files.weights import KINDS
from azulejo.metrics.space import load_space

_NEEDED = ("metrics.parquet", "tiles.parquet", "style_space.json", paths.PROVENANCE)


class Run:
    def __init__(self, folder: Path) -> None:
        if missing := [name for name in _NEEDED if not (folder / name).is_file()]:
            states = [str(path.parent) for path in sorted(folder.glob(f"{paths.HISTORY}/[0-9]*/{paths.PROVENANCE}"))]
            others = f"; its history has {', '.join(states[-3:])}" if states else ""
            raise InputError(f"{folder} is no finished run, as it has no {missing[0]}{others}")
        self.folder, self.space = folder, load_space(folder / "style_space.json")
        self.provenance: dict[str, Any] = read_json(folder / paths.PROVENANCE)
        self.config: dict[str, Any] = self.provenance["config"]
        self.tiles = read_parquet(folder / "tiles.parquet").query("role != 'review'").set_index("id")
        metrics = read_parquet(folder / "metrics.parquet")
        self.images = metrics[metrics["method"].isin(self.config["methods"])]

    @cached_property
    def trained_on(self) -> dict[str, set[str]]:
        """The `tiles` and `designs` that any of its LoRAs and networks saw, a pinned one too."""
        training = self.tiles[self.tiles["role"] == "train"]
        files: list[Path] = []
        for kind in KINDS:
            pinned = [Path(entry["file"]) for entry in self.config.get(kind.section, {}).values() if entry["file"]]
            files += [*self.folder.glob(f"{kind.top_folder}/**/{kind.files[0]}"), *filter(Path.is_file, pinned)]
        records = [{"tiles": training.index, "designs": training["design"]}, *filter(None, map(training_record, files))]
        return {key: {name for record in records for name in record.get(key, ())} for key in ("tiles", "designs")}

    def picture(self, image: str) -> Picture:
        try:
            picture = read_png(self.folder / image)
        except OSError:
            raise InputError(f"{self.folder / image} is missing or damaged; run snakemake to bring it back") from None
        if (found := digest.of_picture(picture)) != self._digests.get(image, found):
            raise InputError(f"{self.folder / image} has been edited; run snakemake to bring it back")
        return picture

    def stored(self, kind: str) -> pd.DataFrame:
        """Its tables of `measures` or `features`, as one."""
        tables = [table for table in map(read_parquet, sorted(self.folder.glob(f"{kind}/**/*.parquet"))) if len(table)]
        return (
            pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["image", "picture", "semantic"])
        )

    @cached_property
    def _digests(self) -> dict[str, str]:
        return dict(zip(self.images["image"], self.images["picture"], strict=True))
