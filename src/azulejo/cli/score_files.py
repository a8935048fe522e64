"""The table that `azulejo score` writes, and the files beside it."""

from pathlib import Path

import pandas as pd

from azulejo.cli import options
from azulejo.errors import InputError
from azulejo.files.tables import read_parquet, write_csv, write_parquet
from azulejo.metrics.csci import csci_against, csci_table
from azulejo.metrics.gap import style_gap
from azulejo.metrics.space import Space
from azulejo.metrics.summary import summarise
from azulejo.report import labels, study_figures
from azulejo.report.gap_figure import gap_panels
from azulejo.report.style import Look

# In the backbone column, which tells the command's tables from a study's.
_NO_BACKBONE = "unknown"
_ALWAYS = (".parquet", "_csci.csv", "_figure3.pdf", "_figure3.png", "_figure4.pdf", "_figure4.png")
_OF_THE_GAP = ("_gap.csv", "_gap.pdf", "_gap.png")


class ScoreFiles:
    def __init__(self, out: Path, with_gap: bool) -> None:
        """Refuses at once if any of them is someone else's."""
        if out.suffix != ".parquet":
            raise InputError("give an --out that ends in .parquet")
        self.out, self.with_gap = out, with_gap
        self.earlier = self._written_before()
        wanted = (*_ALWAYS, *_OF_THE_GAP * with_gap)
        options.refuse_to_overwrite([self._beside(ending) for ending in wanted if ending not in self.earlier], False)

    def write(self, metrics: pd.DataFrame, tiles: pd.DataFrame, space: Space, encoder: str) -> None:
        for ending in set(self.earlier) & set(_OF_THE_GAP):
            self._beside(ending).unlink(missing_ok=True)
        stamp, look = _stamp(space, encoder), _look(metrics, space, encoder)
        write_parquet(self.out, metrics.assign(**stamp, has_gap=self.with_gap))
        csci, summary = csci_table(metrics, space).assign(**stamp), summarise(metrics, space.tau)
        write_csv(self._beside("_csci.csv"), csci)
        look.save(study_figures.csci_bars(summary, csci, look), self._beside("_figure3"))
        look.save(study_figures.measure_panels(summary, tiles, metrics["task"].iloc[0], look), self._beside("_figure4"))

    def write_gaps(self, images: pd.DataFrame, designs: pd.DataFrame, space: Space, encoder: str) -> list[str]:
        """Returns a line for each method."""
        rows = []
        for method, samples in images.groupby("method", sort=False):
            csci = csci_against(samples, "text2img", designs, space)
            beside = {name: csci[name] for name in ("csci", "csci_low", "csci_high", "diversity")}
            rows.append({"method": method, **style_gap(samples, designs, space), **beside})
        gaps, look = pd.DataFrame(rows), _look(images, space, encoder)
        first = ["method", "gap", "gap_low", "gap_high", "p", "verdict", "csci"]
        write_csv(self._beside("_gap.csv"), gaps[[*first, *gaps.columns.drop(first)]].assign(**_stamp(space, encoder)))
        look.save(gap_panels(gaps.assign(domain="", prompt=""), look), self._beside("_gap"))
        return [
            f"{row['method']}: style gap {labels.with_interval(row['gap'], row['gap_low'], row['gap_high'])},"
            f" {labels.gap_verdict(row['verdict'], row['differs_in'])}" + f" ({row['note']})" * bool(row["note"])
            for row in rows
        ]

    def _beside(self, ending: str) -> Path:
        return self.out.with_name(self.out.stem + ending)

    def _written_before(self) -> tuple[str, ...]:
        try:
            table = read_parquet(self.out)
            ours = set(table["backbone"]) == {_NO_BACKBONE}
        except (OSError, ValueError, KeyError, TypeError):
            return ()
        return (*_ALWAYS, *_OF_THE_GAP * bool("has_gap" in table and table["has_gap"].any())) * ours


def _stamp(space: Space, encoder: str) -> dict[str, str]:
    return {"backbone": _NO_BACKBONE, "encoder": encoder, "space": space.id if space.usable else "none"}


def _look(images: pd.DataFrame, space: Space, encoder: str) -> Look:
    stamp = _stamp(space, encoder)
    return Look.of([{"name": name} for name in images["method"].unique()], stamp, stamp["space"])
