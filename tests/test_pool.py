"""Held-out designs that join the marked references, and the comparison of two runs."""

import json
import shutil

import pandas as pd
import pytest
from studies import LEAST, Folder, azulejo, rules

DESIGN = {
    "references": "pooled",
    "pool": {"designs": 9},
    "methods": LEAST["methods"] | {"base": {}},
    "controls": [],
}
LATER = ("floral-18", "floral-19", "figure-22", "sign-26")


@pytest.fixture(scope="module")
def finished_pool(tmp_path_factory):
    """Run twice, the second time with four more training tiles and one more held-out tile, which was a training one."""
    folder = Folder.new(tmp_path_factory.mktemp("pool") / "study", DESIGN)
    rows = folder.rows()
    folder.write_rows([row for row in rows if row["id"] not in LATER])
    folder.run()
    folder.write_rows([row | {"id": "renamed", "role": "test"} if row["id"] == "scroll-12" else row for row in rows])
    folder.run()
    return folder


@pytest.fixture
def pool(finished_pool, tmp_path):
    return finished_pool.copy(tmp_path / "study")


pytestmark = pytest.mark.xdist_group("pool")


def test_other_designs_join_with_a_few_seeds_for_the_pooled_rows_only(finished_pool):
    images, tiles = finished_pool.table("metrics"), finished_pool.table("tiles").set_index("id")
    counts = images.groupby(["task", "method", "joined", "reference"]).size()["text2img"]["lora"]
    assert (counts[False].to_list(), counts[True].to_list()) == ([3, 3], [2] * 7)
    assert set(tiles.loc[counts[True].index, ["role", "domain"]].itertuples(index=False)) == {("test", "azulejo")}
    free = images[images["task"] == "text2img"]
    assert all(
        tiles["motif"][reference] in prompt for reference, prompt in zip(free["reference"], free["prompt"], strict=True)
    )
    for name in ("summary", "comparisons", "csci"):
        assert set(finished_pool.table(name)["reference"]) - {""} == {"floral-01", "scroll-02"}
    assert set(finished_pool.table("comparisons").query("reference == '' and measure == 'detail'")["references"]) == {9}
    assert (finished_pool.results / "report/index.html").read_text().count('class="gallery"') == 4


def test_the_style_claim_rests_on_the_gap_between_matched_sets(finished_pool):
    gaps = finished_pool.table("style_gap").set_index("method")
    assert gaps.loc[["base", "lora"], ["n", "designs", "matched"]].to_numpy().tolist() == [[18, 9, True]] * 2
    assert gaps["gap"]["real_tiles"] < gaps["gap"][["base", "lora", "other_domain"]].min()
    claim = finished_pool.table("claims").query("claim == 'LoRA gives style'")
    assert claim[["task", "measure"]].to_numpy().tolist() == [["text2img", "style_gap"]]
    assert claim["difference"].item() == pytest.approx(gaps["gap"]["lora"] - gaps["gap"]["base"])


def test_a_dry_run_says_how_many_more_to_hold_out(pool):
    assert "too few references" not in pool.snakemake("-n")
    pool.configure(references="marked")
    assert "2 of the 8 designs that those need. For more, set `references: pooled`." in pool.snakemake("-n")
    pool.configure(references="pooled")
    pool.write_rows(pool.rows()[:5] + pool.rows()[8:10])
    assert "too few references" in (output := pool.snakemake("-n")) and "hold out 3 more designs of 'azulejo'" in output


def test_marking_a_joined_design_draws_only_its_further_seeds(pool):
    pool.edit(pool.table("metrics").query("joined")["reference"].iloc[0], role="reference")
    before = set(pool.results.glob("store/images/*"))
    assert "train_lora" not in rules(pool.run())
    assert len(set(pool.results.glob("store/images/*")) - before) == 4


def test_the_protocol_gives_a_gap_for_each_prompt_that_names_the_motif(pool):
    pool.configure(protocol={"prompts": ["green scrolls", "green {motif}"]})
    pool.run("protocol")
    gaps = pool.table("experiments/protocol/style_gap").query("method == 'lora'").set_index("prompt")["gap"]
    assert (
        len(gaps) == 2
        and gaps.drop("green {motif}").item() == pool.table("style_gap").query("method == 'lora'")["gap"].item()
    )


def compare(pool, a, **options):
    done = azulejo("compare", a, "results", "--out", "out", cwd=pool.path, **options)
    return done.stdout + done.stderr


def test_two_runs_are_compared_in_pairs_on_what_neither_trained_on(pool, open_page):
    state, before = max(pool.results.glob("history/*")), pool.stamps("**/*")
    said = compare(pool, state)
    assert pool.stamps("**/*") == before
    assert "role 'train' only in B: 4" in said and "trained on, or whose design it did: 1 (renamed)" in said
    metrics, differences = (pd.read_parquet(pool.path / f"out/{name}.parquet") for name in ("metrics", "differences"))
    assert "renamed" not in set(metrics["reference"]) and set(metrics["space"]) == set(pool.table("metrics")["space"])
    assert set(differences.query("method == 'base'")["verdict"]) == {"same images"}
    earlier, later = (
        table.query("task == 'img2img' and method == 'lora' and reference == 'floral-01'")["ssim"].mean()
        for table in (pd.read_parquet(state / "metrics.parquet"), pool.table("metrics"))
    )
    ssim = differences.query("method == 'lora' and measure == 'ssim' and reference == 'floral-01'")
    assert ssim["difference"].item() == pytest.approx(later - earlier) != 0
    assert differences.query("method == 'lora' and measure == 'style_gap'")["p"].notna().all()
    shutil.rmtree(pool.results)
    page = open_page(pool.path / "out/index.html")
    assert page.evaluate("Promise.all([...document.images].map(one => (one.loading = 'eager', one.decode())))")


def test_measuring_afresh_gives_what_the_stored_tables_do(pool):
    state = max(pool.results.glob("history/*"))
    compare(pool, state)
    stored = pd.read_parquet(pool.path / "out/differences.parquet")
    for name in ("measures", "features"):
        shutil.rmtree(state / name)
    compare(pool, state)
    fresh = pd.read_parquet(pool.path / "out/differences.parquet")
    assert list(fresh["difference"]) == pytest.approx(list(stored["difference"]), abs=2e-3, nan_ok=True)


def test_a_comparison_refuses_what_is_no_run_and_keeps_other_files(pool):
    assert "no finished run" in compare(pool, "data", check=False)
    (pool.path / "out").mkdir()
    (pool.path / "out/differences.csv").write_text("mine")
    assert "in the way" in compare(pool, "results", check=False)
    assert [path.read_text() for path in (pool.path / "out").iterdir()] == ["mine"]
    (pool.path / "out/differences.csv").unlink()
    compare(pool, "results")
    assert json.loads((pool.path / "out/comparison.json").read_text())["changes"][0].startswith("Nothing")
