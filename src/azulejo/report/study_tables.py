"""The main study's tables, as the report lists them."""

from typing import Any

import pandas as pd

from azulejo.metrics.catalog import MEASURES, shown_in
from azulejo.report import labels, tables


def study_tables(results: dict[str, pd.DataFrame]) -> dict[str, tables.Table]:
    csci, summary, claims, comparisons, real = (
        results[name] for name in ("csci", "summary", "claims", "comparisons", "real_values")
    )

    def settings(table: pd.DataFrame) -> dict[str, Any]:
        return {"Task": list(map(labels.setting, table["task"], table["strength"]))}

    keys = settings(summary) | {"Holds for": list(map(labels.scope, summary["reference"], summary["references"]))}
    sets: dict[str, Any] = {
        **settings(csci),
        "Holds for": csci["reference"].map(labels.scope),
        "Method": csci["method"],
        "n": csci["n"],
        "Invalid": csci["invalid"],
    }
    sets |= {
        "CSCI [95%]": tables.intervals(csci, "csci", "csci_low", "csci_high"),
        "To cluster": csci["d_ref"],
    }
    sets |= {
        "Diversity": csci["diversity"],
        "Cautions": csci["cautions"],
        "Note": csci["note"],
        "Prompt": csci["prompt"],
    }
    own = {labels.title(column): real[column] for column in real if column in MEASURES}
    found = [
        tables.differences(
            "claims",
            "The tests behind the claims",
            claims,
            {"Claim": claims["claim"], "Size, px": claims["size"], **settings(claims)},
        ),
        tables.shown("csci", "CSCI of every set, with the controls", sets),
        tables.means("measures", "The study's measures: means with 95% intervals", summary, keys, shown_in("measures")),
        tables.means(
            "checks", "Measures that are harder to fool: means with 95% intervals", summary, keys, shown_in("checks")
        ),
        tables.shown(
            "real",
            "The same measures on the collection's tiles",
            {"Tile": real["reference"].replace("", "median of all designs"), **own},
        ),
        tables.differences("comparisons", "Every pair of methods", comparisons, settings(comparisons)),
        tables.gaps("style_gap", "The style gap, KID and coverage", results["style_gap"]),
        _copy_rates(results["copies"]),
    ]
    if own_measures := shown_in("own"):
        found.append(tables.means("own", "Your own measures: means with 95% intervals", summary, keys, own_measures))
    return {table["name"]: table for table in found}


def _copy_rates(copies: pd.DataFrame) -> tables.Table:
    rates = copies.groupby(["task", "method"], as_index=False, sort=False).agg(
        count=("image", "size"), flagged=("flagged", "sum"), highest=("correlation", "max")
    )
    columns = {"Task": rates["task"], "Method": rates["method"], "Pictures": rates["count"]}
    columns |= {"Flagged": rates["flagged"], "Share, %": 100 * rates["flagged"] / rates["count"]}
    return tables.shown("copies", "Flagged pictures", columns | {"Highest": rates["highest"]})
