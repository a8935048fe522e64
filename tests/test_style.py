from itertools import combinations

import cv2
import numpy as np
import pandas as pd
import pytest

from azulejo.metrics.cautions import cautions
from azulejo.metrics.copies import COPY, nearest_copies
from azulejo.metrics.csci import csci_table
from azulejo.metrics.distances import add_distances
from azulejo.metrics.measure import measure
from azulejo.metrics.ranking import ranking
from azulejo.metrics.sample import Measured
from azulejo.metrics.space import fit_space, load_space
from azulejo.pocket.painter.palettes import PALETTES
from azulejo.pocket.painter.tile import MOTIFS


def features(picture):
    thumbnail = cv2.resize(picture, (6, 6), interpolation=cv2.INTER_AREA).ravel() - 128.0
    return measure(Measured(picture), "none", "repeat") | {"semantic": thumbnail / np.linalg.norm(thumbnail)}


@pytest.fixture(scope="module")
def draw(painted):
    return lambda seed: painted(MOTIFS[seed % 7], "none", 64, seed, list(PALETTES)[seed % 5])


@pytest.fixture(scope="module")
def tiles(draw):
    roles = ["reference"] + ["test"] * 4 + ["train"] * 7
    rows = [
        features(draw(seed)) | {"design": f"d{seed}", "domain": "azulejo", "role": role, "image": f"t{seed}"}
        for seed, role in enumerate(roles)
    ]
    return pd.DataFrame(rows, [f"t{seed}" for seed in range(12)])


def fit(tiles):
    return fit_space(tiles, [1, 1, 1], "test", "test", 64)


def scored(sets, tiles, task="text2img"):
    labels = {"task": task, "reference": "t0", "strength": np.nan, "prompt": "", "run": 0, "lora": ""}
    rows = [
        features(one) | labels | {"method": name, "seed": seed, "image": f"{name}{seed}"}
        for name, own in sets.items()
        for seed, one in enumerate(own)
    ]
    return add_distances(pd.DataFrame(rows), tiles, fit(tiles), {})


def test_csci_follows_its_definition(tiles, draw):
    samples, real = [features(draw(seed)) for seed in range(20, 24)], tiles.to_dict("records")
    deviation = np.std([tile["texture"] for tile in real], axis=0)

    def parts(one, other):
        return np.array(
            [
                np.linalg.norm((one[key] - other[key]) / scale)
                for key, scale in (("texture", deviation), ("color", 1), ("semantic", 1))
            ]
        )

    medians = np.median([parts(*pair) for pair in combinations(real, 2)], axis=0)

    def style(one, other):
        return (parts(one, other) / medians).mean()

    tau = np.median([style(*pair) for pair in combinations(real, 2)])
    d_ref = np.mean([style(sample, tile) for sample in samples for tile in real[1:5]])
    d_intra = np.mean([style(*pair) for pair in combinations(samples, 2)])
    metrics = scored({"drawn": [*map(draw, range(20, 24)), np.zeros((64, 64, 3), np.uint8)]}, tiles)
    row = csci_table(metrics, fit(tiles)).iloc[0]
    assert metrics["style_dist"][0] == pytest.approx(style(samples[0], real[0]), rel=1e-5)
    assert list(row[["n", "invalid", "tau", "d_ref", "d_intra"]]) == pytest.approx(
        [4, 1, tau, d_ref, d_intra], rel=1e-5
    )
    assert (
        row["csci_low"] < row["csci"] == pytest.approx(np.sqrt(np.exp(-d_ref / tau) * np.exp(-d_intra / tau)), rel=1e-5)
    )


def test_copies_of_a_design_count_once(tiles, draw):
    copied = pd.concat([tiles, *(tiles.loc[["t1"]].set_axis([f"copy{at}"]) for at in range(5))])
    sets = {"drawn": [draw(20), draw(21), draw(22)]}
    assert csci_table(scored(sets, copied), fit(copied))["csci"][0] == pytest.approx(
        csci_table(scored(sets, tiles), fit(tiles))["csci"][0]
    )


@pytest.mark.parametrize(
    ("kept", "count", "reason"),
    [(slice(4), 3, "style space has 4"), ([0, 1, 2, 7, 8], 3, "cluster has 2"), (slice(None), 1, "fewer than two")],
)
def test_too_little_gives_no_csci_and_says_why(tiles, draw, kept, count, reason):
    few = tiles.iloc[kept]
    row = csci_table(scored({"drawn": map(draw, range(20, 20 + count))}, few), fit(few)).iloc[0]
    assert np.isnan(row["csci"]) and reason in row["note"]


def test_each_way_of_cheating_is_exposed_and_honest_work_is_not(tiles, draw):
    fresh = [draw(seed) for seed in (48, 54, 61, 74)]
    sets = {
        "honest": fresh,
        "copy": [draw(0), *fresh],
        "collapse": [fresh[0]] * 4,
        "blur": [cv2.GaussianBlur(picture, (0, 0), 1.5) for picture in fresh],
        "memorised": [np.rot90(draw(7)[3:-5, 6:-2]).copy(), *fresh],
    }
    metrics = scored(sets, tiles)
    unseen = {"image": tiles["image"][:5], "method": "unseen_tiles"}
    copies = pd.concat([metrics[["image", "method"]], pd.DataFrame(unseen)])
    scores, _ = nearest_copies([*sum(sets.values(), []), *map(draw, range(5))], map(draw, range(5, 12)))
    assert dict(
        zip(
            sets,
            cautions(metrics, tiles, fit(tiles), copies.assign(correlation=scores, flagged=scores > COPY)),
            strict=True,
        )
    ) == {name: name.replace("honest", "") for name in sets}
    csci = csci_table(metrics, fit(tiles)).set_index("method")["csci"]
    assert csci["collapse"] > csci["honest"]


def test_the_ranking_moves_with_the_weights_but_not_with_tau(tiles, draw):
    tile = draw(0)
    sets = {
        "recoloured": [tile[..., ::-1].copy()] * 2,
        "shuffled": [np.random.default_rng(0).permutation(tile.reshape(-1, 3)).reshape(tile.shape)] * 2,
    }
    table = ranking(scored(sets, tiles, "img2img"), tiles, fit(tiles))
    winners = table[table["rank"] == 1]
    assert set(winners[winners["color"] == 1]["method"]) == {"shuffled"}
    assert set(winners[winners["texture"] == 1]["method"]) == {"recoloured"}


def test_a_saved_space_comes_back_with_its_id(tiles, tmp_path):
    assert load_space(fit(tiles).save(tmp_path / "space.json")).id == fit(tiles).id != fit(tiles[1:]).id


def test_the_shortlist_of_a_large_collection_finds_what_the_full_search_finds(draw):
    training = list(map(draw, range(100, 170)))
    copies = [np.fliplr(tile[at % 9 : 54 + at % 9, 4:58]).copy() for at, tile in enumerate(training[::5])]
    scores, places = nearest_copies([*copies, np.full((64, 64, 3), 90, np.uint8)], training)
    assert list(places[:-1]) == list(range(0, 70, 5)) and (scores[:-1] > COPY).all() and scores[-1] < 0.1
    assert scores[3] == pytest.approx(nearest_copies(copies[3:4], training[15:16])[0][0], abs=1e-5)
