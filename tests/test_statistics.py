"""Intervals are checked by simulation: each should hold the truth about 95 times in 100."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from azulejo.metrics.catalog import MEASURES
from azulejo.metrics.claims import judge_claims
from azulejo.metrics.comparisons import TOO_FEW, UNCLEAR, compare
from azulejo.metrics.csci import with_log_csci
from azulejo.metrics.intervals import by_unit, difference, estimate, holm
from azulejo.metrics.summary import summarise

COMPARED = [name for name, measure in MEASURES.items() if measure.compared]

LABELS = {"task": "img2img", "strength": 0.35, "prompt": "", "run": 0, "valid": True}


def covered(estimates, truth):
    return np.mean([low <= truth <= high for low, high in (one.interval for one in estimates)])


def test_the_csci_interval_covers_the_true_value():
    rng, trials, count = np.random.default_rng(0), 600, 8

    def draw(count):
        return rng.normal(size=(count, 6)) * rng.gamma(6, 1 / 6, (count, 1)) + 1

    truth = (
        -(np.linalg.norm(draw(200_000), axis=1).mean() + np.linalg.norm(draw(200_000) - draw(200_000), axis=1).mean())
        / 6
    )
    sets = [draw(count) for _ in range(trials)]
    images = pd.DataFrame(
        {
            "cluster_dist": np.linalg.norm(sets, axis=2).ravel(),
            "intra_dist": np.ravel([cdist(one, one).sum(1) / (count - 1) for one in sets]),
        }
    )
    values = with_log_csci(images.assign(**LABELS, method="m", reference=np.repeat(range(trials), count)), 3)[
        "log_csci"
    ]
    assert (
        0.92
        <= covered([estimate(pd.DataFrame(row)) for row in values.to_numpy().reshape(trials, count)], truth)
        <= 0.98
    )


def test_pooled_intervals_take_references_as_the_unit():
    rng, pooled, naive = np.random.default_rng(1), [], []
    for _ in range(400):
        values = (rng.normal(size=(5, 1)) + 0.5 * rng.normal(size=(5, 8))).ravel()
        images = pd.DataFrame({"ssim": values, "reference": np.repeat(range(5), 8), "seed": range(40), "run": 0})
        pooled.append(estimate(by_unit(images, "ssim", pooled=True)))
        naive.append(estimate(pd.DataFrame(values)))
    assert covered(naive, 0) < 0.7 < 0.92 <= covered(pooled, 0) <= 0.98


@pytest.mark.parametrize("between_runs", [0, 1])
def test_intervals_take_in_the_spread_between_training_runs(between_runs):
    rng = np.random.default_rng(2)
    tables = [
        rng.normal(size=(8, 1)) + between_runs * rng.normal(size=4) + 0.5 * rng.normal(size=(8, 4)) for _ in range(800)
    ]
    assert 0.92 <= covered([estimate(pd.DataFrame(table)) for table in tables], 0) <= 0.98


def test_differences_match_scipy():
    one, other = (pd.DataFrame(np.random.default_rng(seed).normal(seed, 1 + seed, 9)) for seed in (0, 1))
    assert difference(one, other, paired=True).p == pytest.approx(stats.ttest_rel(one[0], other[0]).pvalue)
    assert difference(one, other, paired=False).p == pytest.approx(
        stats.ttest_ind(one[0], other[0], equal_var=False).pvalue
    )


def test_holm_by_hand():
    assert holm(np.array([0.04, np.nan, 0.01, 0.03])) == pytest.approx([0.06, np.nan, 0.03, 0.06], nan_ok=True)


def two_methods(gain):
    rng = np.random.default_rng(3)
    shared = rng.normal(5, 1, 12)
    parts = [
        pd.DataFrame(
            dict.fromkeys(COMPARED[2:], 1.0)
            | {"cluster_dist": shared - shift + rng.normal(0, 0.02, 12), "method": name, "seed": range(12)}
        )
        for name, shift in (("base", 0), ("lora", gain))
    ]
    return pd.concat(parts, ignore_index=True).assign(**LABELS, reference="r", intra_dist=1.0)


@pytest.mark.parametrize(("gain", "outcome"), [(0.1, "supported"), (-0.1, "contradicted"), (0, UNCLEAR)])
def test_a_claim_is_judged_from_paired_differences(gain, outcome):
    plain = dict.fromkeys(("lora", "network", "shrink", "control", "structure", "lora_scale", "checkpoint", "folder"))
    claims = judge_claims({128: compare(two_methods(gain), 1)}, {"base": plain, "lora": plain | {"lora": "azulejo"}})
    assert claims[["claim", "verdict"]].to_numpy().tolist() == [["LoRA keeps nearer to the input", outcome]]


def test_infinite_and_invalid_values_break_no_mean():
    images = two_methods(0).assign(psnr=[np.inf, 0, *[30] * 10, *[np.inf] * 12], valid=[True, False, *[True] * 22])
    summary = summarise(images, 1, measures=["psnr"])
    assert summary[["mean", "n", "infinite"]].to_numpy().tolist() == [[30, 10, 1], [np.inf, 0, 12]]


def verdict_on(measure, images):
    return compare(images, 1).query("measure == @measure")["verdict"].iloc[-1]


def test_a_csci_that_rises_by_sameness_alone_is_not_called_better():
    alike = two_methods(0).assign(intra_dist=np.repeat([1.0, 0.2], 12))
    assert verdict_on("csci", alike) == "higher from lower diversity alone"
    assert verdict_on("csci", two_methods(0.1)) == "better"
    free = two_methods(0.1).assign(task="text2img")
    assert (verdict_on("csci", free), verdict_on("cluster_dist", free)) == ("higher", "lower")


@pytest.mark.parametrize(("references", "outcome"), [(4, TOO_FEW), (12, UNCLEAR)])
def test_an_undecided_pooled_test_says_whether_references_were_lacking(references, outcome):
    images = two_methods(0).assign(
        reference=[str(at % references) for at in range(24)], cluster_dist=[0, 1] * 6 + [1, 0] * 6
    )
    assert verdict_on("cluster_dist", images) == outcome


def test_no_interval_leaves_its_measure_s_range():
    rng = np.random.default_rng(4)
    images = two_methods(0).assign(reference=["a", "b"] * 12, seam_mse=[10, 5000] * 12, ssim=[0.1, 0.9] * 12)
    summary = summarise(images.assign(sym=1 - rng.exponential(1, 24) * np.tile([0.01, 1], 12)), 1)
    lowest, highest = np.array([MEASURES[name].range for name in summary["measure"]]).T
    assert ((summary["low"] >= lowest) & (summary["high"] <= highest)).all()
    assert summary.query("measure == 'seam_mse' and reference == ''")["low"].to_list() == [0, 0]
