"""95% intervals and tests that respect the design of the study.

Seeds are nested in references and paired across methods; training runs are crossed with both. So
the unit is the reference where there are several, and else the seed.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

LEVEL = 0.05


@dataclass(frozen=True)
class Estimate:
    mean: float
    variance: float = np.nan
    freedom: float = np.nan

    @property
    def interval(self) -> tuple[float, float]:
        half = float(special.stdtrit(self.freedom, 1 - LEVEL / 2) * np.sqrt(self.variance))
        return self.mean - half, self.mean + half

    def interval_within(self, limits: tuple[float, float]) -> tuple[float, float]:
        """The truth lies within the limits, so cutting the interval there costs no coverage."""
        low, high = np.clip(self.interval, *limits)
        return float(low), float(high)

    @property
    def p(self) -> float:
        """Two-sided, against a mean of 0."""
        if self.variance == 0:
            return float(abs(self.mean) < 1e-12)
        return float(2 * special.stdtr(self.freedom, -abs(self.mean) / np.sqrt(self.variance)))


def by_unit(images: pd.DataFrame, column: str, pooled: bool) -> pd.DataFrame:
    """Means of the finite values, with a row per unit and a column per training run."""
    values = images[column].to_numpy(float)
    known = np.isfinite(values)
    unit = "reference" if pooled else "image" if images["seed"].isna().to_numpy()[known].any() else "seed"
    # A study has a thousand of these small tables, on which grouping in pandas takes seconds.
    (units, rows), (runs, columns) = (
        np.unique(images[name].array[known].to_numpy(), return_inverse=True) for name in (unit, "run")
    )
    sums, counts = np.zeros((2, len(units), len(runs)))
    np.add.at(sums, (rows, columns), values[known])
    np.add.at(counts, (rows, columns), 1)
    return pd.DataFrame(sums / np.where(counts, counts, np.nan), units, runs)


def estimate(units: pd.DataFrame) -> Estimate:
    """The mean of a units-by-runs table, with both as random effects (Satterthwaite 1946)."""
    cells = units.to_numpy(float)
    values, partly_known = cells[~np.isnan(cells).any(1)], cells[~np.isnan(cells).all(1)]
    rows, runs = values.shape
    mean = float(np.nanmean(partly_known, axis=1).mean()) if len(partly_known) else np.nan
    if rows < 2:
        return Estimate(mean)
    between_units = float(values.mean(1).var(ddof=1) / rows)
    if runs == 1:
        return Estimate(mean, between_units, rows - 1)
    residuals = values - values.mean(0) - values.mean(1, keepdims=True) + values.mean()
    shared = np.square(residuals).sum() / ((rows - 1) * (runs - 1) * rows * runs)
    between_runs = float(values.mean(0).var(ddof=1) / runs)
    smaller = min(between_units, between_runs)
    variance = between_units + between_runs - min(shared, smaller)
    return Estimate(mean, variance, _freedom((between_units, rows - 1), (between_runs, runs - 1), total=variance))


def difference(first: pd.DataFrame, second: pd.DataFrame, paired: bool) -> Estimate:
    """`first` minus `second`: unit by unit if they are paired, and else as Welch does."""
    if not paired or first.empty or second.empty:
        one, other = estimate(first), estimate(second)
        return independent_sum(one.mean - other.mean, [one, other])
    if not first.index.equals(second.index):
        first, second = first.align(second, "inner", axis=0)
    if 1 not in (first.shape[1], second.shape[1]):
        first, second = first.align(second, "inner", axis=1)
    return estimate(pd.DataFrame(first.to_numpy() - second.to_numpy()))


def independent_sum(mean: float, terms: list[Estimate]) -> Estimate:
    """An estimate whose error is the sum of these terms' errors, with Welch's degrees of freedom."""
    variance = sum(term.variance for term in terms)
    return Estimate(mean, variance, _freedom(*((term.variance, term.freedom) for term in terms), total=variance))


def holm(p_values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Adjusted so that the chance of any false finding among them stays at the level (Holm 1979)."""
    order = np.argsort(p_values)[: np.isfinite(p_values).sum()]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def _freedom(*terms: tuple[float, float], total: float) -> float:
    if not total > 0:
        return 1.0
    return float(
        max(total**2 / sum(variance**2 / freedom for variance, freedom in terms), min(freedom for _, freedom in terms))
    )
