"""No model is scored on a tile that it was trained on."""

import shutil

import numpy as np
import pytest
from PIL import Image
from studies import azulejo, jobs_in, rules

from azulejo.collection.fingerprints import fingerprint, recognised
from azulejo.geometry.warp import resize

ADAPTER = "lora/azulejo/adapter.safetensors"


def photograph_again(study, name, **cells):
    """A darker copy of a tile's photo, as a new row."""
    row = next(row for row in study.rows() if row["id"] == name)
    Image.open(study.path / "data" / row["image"]).point(lambda value: 0.8 * value).save(study.path / "data/again.jpg")
    return row | {"id": "again", "image": "again.jpg", "design": ""} | cells


def test_a_leak_ends_the_run_before_any_training_or_drawing_even_with_keep_going(least):
    least.write_rows([*least.rows(), photograph_again(least, "scroll-02", role="train")])
    least.configure(methods={"base": {}})
    output = least.snakemake("-c1", "--keep-going", check=False)
    assert "'again' looks like held-out tile 'scroll-02'" in output and "set its design to 'scroll-02'" in output
    assert not rules(jobs_in(output)) & {"train_lora", "generate"}
    assert not (least.results / "report/index.html").exists()
    least.configure(distinct_designs=[["again", "scroll-02"]])
    assert "train_lora" in rules(least.run())
    assert "distinct_designs says that they differ" in (least.results / "report/index.html").read_text()


def test_a_new_held_out_tile_is_checked_and_reruns_no_training_after_a_real_run(least, painted):
    least.configure(training={"steps": 4})
    least.run()
    Image.fromarray(painted("geometric", seed=9)).save(least.path / "data/new.png")
    least.write_rows([*least.rows(), {"image": "new.png", "corners": "whole", "role": "test"}])
    ran = rules(least.run())
    assert "leak_check" in ran and not ran & {"train_lora", "generate"}


@pytest.mark.parametrize("photo", ["the same", "saved again"])
def test_a_pinned_adapter_s_training_tile_is_known_under_a_new_id(least, photo):
    shutil.copy(least.results / ADAPTER, least.path / "mine.safetensors")
    least.configure(loras={"azulejo": {"file": "mine.safetensors"}})
    again = photograph_again(least, "floral-09", role="reference")
    if photo == "the same":
        again["image"] = "photos/floral-09.jpg"
    least.write_rows([*(row for row in least.rows() if row["id"] != "floral-09"), again])
    output = least.refusal()
    assert "'again'" in output and "the pinned LoRA mine.safetensors was trained on" in output


def test_an_id_that_has_gone_to_another_picture_is_no_leak(least, painted):
    least.configure(loras={"azulejo": {"file": f"results/{ADAPTER}"}})
    Image.fromarray(painted("geometric", seed=9)).save(least.path / "data/new.png")
    least.edit("floral-09", image="new.png", corners="whole", role="test", design="", symmetry="")
    assert "leak_check" in rules(least.run("--until", "leak_check"))


def test_a_fingerprint_knows_its_tile_turned_resized_and_cut_again_and_no_other(painted):
    tiles = {
        f"{motif} {seed}": painted(motif, "diag", seed=seed) for motif in ("floral", "scroll") for seed in range(4)
    }
    known = {name: fingerprint(tile) for name, tile in list(tiles.items())[::2]}
    again = ((name, np.rot90(resize(tile[1:, :-1], (96, 96)))) for name, tile in tiles.items())
    assert dict(recognised(again, known)) == {name: name for name in known}


def test_align_warns_of_a_leak_that_it_may_not_mend(least):
    least.edit("scroll-02", design="theirs")
    least.write_rows([*least.rows(), photograph_again(least, "scroll-02", role="train", design="mine")])
    said = azulejo("align", least.sheet, "--out", least.path / "aligned").stderr
    assert "Training tile 'again' looks like held-out tile 'scroll-02'" in said
