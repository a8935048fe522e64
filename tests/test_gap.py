"""The style gap against its definition, KID and coverage against other people's code, and the command."""

import re
from itertools import combinations, product

import numpy as np
import pandas as pd
import prdc
import pytest
import torch
from PIL import Image
from studies import azulejo, save_small_encoder
from torchmetrics.image.kid import poly_mmd

from azulejo.metrics.embeddings import coverage, kid
from azulejo.metrics.gap import gap_by_design, style_gap
from azulejo.metrics.intervals import estimate
from azulejo.metrics.space import Space

SPACE = Space("", "", 64, 20, [0] * 4, [1, 2, 3, 4], [1, 1, 1], [1 / 3] * 3, 1)


def drawn(count, rng, shift=0.0):
    vectors = {"texture": rng.normal(size=(count, 4)) + shift, "color": rng.dirichlet(np.ones(6), count)}
    vectors["semantic"] = rng.normal(size=(count, 8))
    return pd.DataFrame({name: list(own) for name, own in vectors.items()}).assign(valid=True)


def test_the_gap_follows_its_definition():
    rng = np.random.default_rng(0)
    samples, designs, parts = drawn(7, rng, 1), drawn(6, rng), []
    for name, view in (("texture", lambda own: own / [1, 2, 3, 4]), ("color", np.sqrt), ("semantic", np.asarray)):
        ours, theirs = (list(map(view, table[name])) for table in (samples, designs))
        across, within, real = (
            [np.linalg.norm(one - other) for one, other in pairs]
            for pairs in (product(ours, theirs), combinations(ours, 2), combinations(theirs, 2))
        )
        parts.append((2 * np.mean(across) - np.mean(within) - np.mean(real)) / np.median(real))
    row = style_gap(pd.concat([samples, drawn(1, rng, 99).assign(valid=False)]), designs, SPACE)
    assert [row[key] for key in ("gap_texture", "gap_color", "gap_semantic", "gap")] == pytest.approx(
        [*parts, np.mean(parts)]
    )
    assert (row["n"], row["invalid"]) == (7, 1)


def test_one_distribution_is_seldom_called_different_and_a_shifted_one_is_with_its_part():
    rng = np.random.default_rng(1)
    same = pd.DataFrame([style_gap(drawn(16, rng), drawn(15, rng), SPACE) for _ in range(200)])
    assert (same["verdict"] == "differs").mean() <= 0.08 and (same["verdict"] == "close").mean() > 0.3
    assert ((same["gap_low"] <= 0) & (same["gap_high"] >= 0)).mean() >= 0.93
    shifted = style_gap(drawn(16, rng, 3), drawn(15, rng), SPACE)
    assert (shifted["verdict"], shifted["differs_in"]) == ("differs", "texture")


def test_both_intervals_cover_a_true_gap():
    rng = np.random.default_rng(2)
    truth, covered = np.mean([style_gap(drawn(300, rng, 1.5), drawn(300, rng), SPACE)["gap"] for _ in range(4)]), []
    for _ in range(200):
        samples, designs = drawn(32, rng, 1.5).assign(reference=[*range(16)] * 2), drawn(16, rng)
        row, (low, high) = (
            style_gap(samples, designs, SPACE),
            estimate(gap_by_design(samples, designs, SPACE).to_frame()).interval,
        )
        covered.append([row["gap_low"] <= truth <= row["gap_high"], low <= truth <= high])
    assert (np.mean(covered, axis=0) >= 0.9).all()


def test_one_image_repeated_differs_and_few_designs_are_never_close():
    rng = np.random.default_rng(3)
    designs = drawn(15, rng)
    assert style_gap(designs.iloc[[0] * 16], designs, SPACE)["verdict"] == "differs"
    few = style_gap(drawn(200, rng), designs[:7], SPACE)
    assert few["verdict"] == "undecided" and few["note"].startswith("too few references")
    assert np.isnan(style_gap(drawn(9, rng), designs[:2], SPACE)["gap"])


def test_kid_and_coverage_match_the_reference_implementations():
    rng = np.random.default_rng(4)
    samples, real = rng.normal(0.6, 0.5, (40, 12)), rng.normal(size=(40, 12))
    assert kid(samples, real) == pytest.approx(poly_mmd(torch.tensor(real), torch.tensor(samples)).item())
    assert 0 < coverage(samples[:9], real) == prdc.compute_prdc(real, samples[:9], 5)["coverage"] < 1


def test_the_command_scores_folders_against_real_tiles_with_no_study(tmp_path, painted):
    save_small_encoder(tmp_path / "encoder")
    motifs = ["floral", "figure", "landscape", "architecture"]
    tiles = [painted(motifs[seed % 4], "none", 64, seed) for seed in range(32)]
    folders = {
        "real": [*tiles[:16], np.rot90(tiles[0])],
        "a/out": tiles[16:],
        "b/out": [tile[..., ::-1] for tile in tiles[16:]],
        "same": [tiles[20]] * 8,
    }
    for name, own in folders.items():
        (tmp_path / name).mkdir(parents=True)
        for number, tile in enumerate(own):
            Image.fromarray(tile).save(tmp_path / name / f"{number}.png")
    arguments = ["score", "a/out", "b/out", "same", "--encoder", "encoder", "--out", "scores.parquet"]
    assert "--real" in azulejo(*arguments, cwd=tmp_path, check=False).stderr
    (tmp_path / "scores_gap.csv").write_text("mine")
    assert "in the way" in azulejo(*arguments, "--real", "real", cwd=tmp_path, check=False).stderr
    (tmp_path / "scores_gap.csv").unlink()
    assert re.search("17 real tiles are 1[56] designs", azulejo(*arguments, "--real", "real", cwd=tmp_path).stdout)
    gaps = pd.read_csv(tmp_path / "scores_gap.csv").set_index("method")
    assert (gaps["verdict"] == "differs").to_dict() == {"a/out": False, "b/out": True, "same": True}
    assert (gaps["gap_low"] < gaps["gap"]).all() and (gaps["gap"] < gaps["gap_high"]).all()
    assert (
        gaps["csci"].idxmax() == "same" and gaps["gap"].idxmin() == "a/out" and "color" in gaps["differs_in"]["b/out"]
    )
    assert gaps["csci"].to_list() == pytest.approx(pd.read_csv(tmp_path / "scores_csci.csv")["csci"].to_list())
    azulejo(*arguments, "--reference", "real/0.png", cwd=tmp_path)
    assert not list(tmp_path.glob("scores_gap.*"))
