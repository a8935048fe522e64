"""Nothing costly, and nothing of the user's, is lost."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock
from PIL import Image
from studies import azulejo, jobs_in, rules

from azulejo.diffusion.lora.train import Trainer
from azulejo.files.png import read_png, stored_settings, write_png

ADAPTER = "lora/azulejo/adapter.safetensors"
NO_WORK = "0 LoRAs train and 0 images are drawn; 3 are kept"


def contents(folder, *patterns):
    return {path: path.read_bytes() for pattern in patterns for path in folder.glob(pattern) if path.is_file()}


def costly(study):
    return contents(study.results, ADAPTER, "images/**/*.png")


def worked(study):
    """Whether the last jobs trained or drew."""
    logs = [
        path.read_text() for rule in ("train_lora", "generate") for path in study.results.glob(f"logs/{rule}/**/*.log")
    ]
    return any(re.search("Trained|Drew", log) for log in logs)


@pytest.mark.parametrize("change", ["steps", "tiles"])
def test_going_back_costs_no_training_and_no_drawing(least, change):
    before, rows, scores = costly(least), least.rows(), least.table("metrics")
    least.configure(training={"steps": 4}) if change == "steps" else least.keep("scroll-02", "floral-09", "sign-08")
    assert "1 LoRA trains and 3 images are drawn; 0 are kept" in least.snakemake("-c1")
    assert worked(least) and not set(before.values()) & set(costly(least).values())
    least.configure(training={"steps": 3})
    least.write_rows(rows)
    assert NO_WORK in least.snakemake("-c1")
    assert not worked(least) and costly(least) == before and least.table("metrics").equals(scores)


def test_the_documented_paths_show_only_what_is_current(least):
    least.configure(samples=2)
    least.run()
    shown = {path.relative_to(least.results).as_posix() for path in least.results.glob("images/**/*.png")}
    assert shown == set(least.table("metrics")["image"]) and len(shown) == 2


def test_a_pin_stays_on_its_version_when_a_run_without_it_trains_again(least):
    pin, before = {"azulejo": {"file": f"results/{ADAPTER}"}}, costly(least)
    least.configure(loras=pin)
    assert not rules(least.run()) & {"train_lora", "generate"}
    least.configure(loras={"azulejo": {"file": None}}, training={"steps": 4})
    least.run()
    least.configure(loras=pin)
    output = least.snakemake("-c1")
    assert NO_WORK in output and "stays on the version that was pinned" in output
    del before[least.results / ADAPTER]
    assert contents(least.results, "images/**/*.png") == before
    azulejo("clean", least.results, "--delete")
    assert not least.planned()
    (version,) = least.results.glob("store/adapters/*/adapter.safetensors")
    version.write_bytes(version.read_bytes()[:-4] + b"\1\1\1\1")
    assert "is damaged or gone" in least.refusal()


def test_outdated_results_move_whole_into_the_history(least, open_page):
    before = contents(least.results, "*.csv", "report/index.html", "images/**/*.png", "tiles/*")
    least.configure(sampling={"guidance": 2})
    least.run("--until", "generate")
    (state,) = least.results.glob("history/*")
    assert re.fullmatch(r"\d{4}-\d\d-\d\d_\d{6}", state.name)
    assert all((state / path.relative_to(least.results)).read_bytes() == own for path, own in before.items())
    assert not [*least.results.glob("*.csv"), *least.results.glob("report/*"), *least.results.glob("figures/*")]
    page = open_page(state / "report/index.html")
    links = page.eval_on_selector_all(
        "img[src], a", "all => all.map(one => one.getAttribute('src') ?? one.getAttribute('href'))"
    )
    assert links and not [link for link in links if link[0] != "#" and not (state / "report" / link).exists()]


@pytest.mark.parametrize("name", [ADAPTER, "csci.csv", "image", "tiles/floral-09.png"])
def test_damage_that_keeps_a_file_s_size_is_noticed_and_mended(least, name):
    path = least.results / (least.table("metrics")["image"][0] if name == "image" else name)
    shutil.rmtree(least.results / "store")
    content, pixels = path.read_bytes(), read_png(path) if name == "image" else None
    path.write_bytes(content[: -len(content) // 3].ljust(len(content), b"\0"))
    assert f"1 result is missing or edited, such as {path.relative_to(least.results)}" in least.snakemake("-c1")
    # An image that is drawn by itself can differ by a level from the same in a batch.
    assert path.read_bytes() == content if pixels is None else np.abs(read_png(path) - pixels.astype(int)).max() <= 1


def test_an_image_that_was_retouched_and_kept_its_settings_is_noticed(least):
    path = least.results / least.table("metrics")["image"][0]
    content = path.read_bytes()
    write_png(path, read_png(path) // 2, stored_settings(path))
    assert "generate" in rules(least.run()) and path.read_bytes() == content


def test_clean_lists_and_then_removes_only_what_is_unused(least):
    old = {path.read_bytes() for path in costly(least)}
    least.configure(training={"steps": 4})
    least.run()
    before = contents(least.results, "**/*")
    listed = azulejo("clean", least.results).stdout
    assert "(2 tiles, 3 steps)" in listed and "Images of lora: 3 in all" in listed and "4 steps" not in listed
    assert contents(least.results, "**/*") == before
    azulejo("clean", least.results, "--delete", "--history")
    gone = before.keys() - contents(least.results, "**/*").keys()
    assert old < {before[path] for path in gone} and all("/store/" in path.as_posix() for path in gone)
    assert not least.planned() and "Nothing is unused" in azulejo("clean", least.results).stdout


def test_the_history_has_a_retouched_picture_as_it_was_drawn_and_the_retouch_beside_it(least):
    least.run("--forceall")
    names = [least.table("metrics")["image"][0], "tiles/scroll-02.png"]
    before = {name: (least.results / name).read_bytes() for name in names}
    for name in names:
        Image.fromarray(read_png(least.results / name) // 2).save(least.results / name)
    retouched = {name: (least.results / name).read_bytes() for name in names}
    assert NO_WORK in least.snakemake("-c1")
    (state,) = least.results.glob("history/*")
    for folder, expected in ((state, before), (state / "edited", retouched), (least.results, before)):
        assert {name: (folder / name).read_bytes() for name in names} == expected


@pytest.mark.parametrize("pinned_by", ["a config that never ran", "a dry run"])
@pytest.mark.parametrize("place", ["history/*/lora/azulejo", "store/adapters/*"])
def test_clean_keeps_whatever_a_pin_names(least, pinned_by, place):
    first = (least.results / ADAPTER).read_bytes()
    for steps in (4, 5):
        least.configure(training={"steps": steps})
        least.run()
    (pin,) = (path for path in least.results.glob(f"{place}/adapter.safetensors") if path.read_bytes() == first)
    if pinned_by == "a dry run":
        least.snakemake("-n", "--config", "results=other", f"loras={{azulejo: {{file: {pin}}}}}")
    else:
        (least.path / "second.yaml").write_text(f"loras: {{azulejo: {{file: {pin.relative_to(least.path)}}}}}")
    size = sum(
        {path.stat().st_ino: path.stat().st_size for path in least.results.rglob("*.*") if path.is_file()}.values()
    )
    said = azulejo("clean", least.results, "--delete", "--history", cwd=least.path.parent.parent).stdout
    assert pin.read_bytes() == first and "Kept, as a config pins it" in said
    size -= sum(
        {path.stat().st_ino: path.stat().st_size for path in least.results.rglob("*.*") if path.is_file()}.values()
    )
    assert f"freed {size / 1e6:.1f} MB" in said


def stop_training_at_its_fourth_step():
    step = Trainer.step
    Trainer.step = lambda trainer, number, *given: 1 / 0 if number == 3 else step(trainer, number, *given)


def test_clean_keeps_the_work_of_an_unfinished_run_and_the_record_has_both_jobs(least):
    least.configure(training={"steps": 8}, compute={"checkpoint_seconds": 0})
    before = set(least.results.glob("store/adapters/*/*.*"))
    least.snakemake("-c1", check=False, prepare=stop_training_at_its_fourth_step)
    made = set(least.results.glob("store/adapters/*/*.*")) - before
    azulejo("clean", least.results, "--delete")
    assert {"checkpoint.pt", "adapter.safetensors"} < {path.name for path in made} and all(map(Path.exists, made))
    least.run()
    assert (
        len(json.loads((least.results / "provenance.json").read_text())["jobs"]["train_lora/azulejo-run0"]["made_by"])
        == 2
    )


def test_a_results_folder_takes_one_run_at_a_time_and_any_dry_run(least):
    least.configure(samples=4)
    with FileLock(least.results / ".lock"):
        assert "another run is at work" in least.snakemake("-c1", check=False, cold=True)
        assert "another run is at work" in azulejo("clean", least.results, "--delete", check=False).stderr
        assert least.planned() and (least.results / "report/index.html").exists()


def test_a_folder_with_someone_s_files_is_refused_untouched(least):
    (thesis := least.path / "thesis").mkdir()
    (thesis / "summary.csv").write_text("mine")
    assert "did not make, such as summary.csv" in least.refusal("--config", "results=thesis")
    assert list(thesis.iterdir()) == [thesis / "summary.csv"]


def test_a_file_that_the_user_puts_among_the_results_stays(least):
    (mine := least.results / "report/tables/chapter3.xlsx").write_text("mine")
    least.edit("floral-09", credit="Someone else")
    assert "report" in rules(least.run()) and mine.read_text() == "mine"


def test_a_sheet_with_no_tile_in_common_is_refused(least):
    before = contents(least.results, "**/*")
    shutil.copy(least.sheet, least.path / "data/first.csv")
    rows = [
        row | {"id": f"new {row['id']}", "image": f"photos/scroll-1{at + 1}.jpg"}
        for at, row in enumerate(least.rows()[1:], 1)
    ]
    least.write_rows(
        [
            row | {"corners": "whole", "symmetry": "none", "role": role}
            for row, role in zip(rows, ("reference", "train"), strict=False)
        ]
    )
    assert "no photo in common" in least.refusal() and contents(least.results, "**/*") == before


def test_score_overwrites_only_its_own_files(least):
    command = ["score", least.results / "images", "--reference", least.results / "tiles/scroll-02.png"]
    command += ["--encoder", least.path / "encoder", "--out"]
    (least.path / "new_figure3.pdf").write_text("mine")
    for out in (least.results / "metrics.parquet", least.path / "new.parquet"):
        assert "did not make it" in azulejo(*command, out, check=False).stderr
    assert not least.planned() and (least.path / "new_figure3.pdf").read_text() == "mine"


def test_align_and_restore_overwrite_only_their_own_files(tmp_path, painted):
    (tmp_path / "out/tiles").mkdir(parents=True)
    Image.fromarray(painted()).save(tile := tmp_path / "tile.png")
    Image.fromarray(np.pad(np.full((9, 9), 255, np.uint8), (20, 99))).save(mask := tmp_path / "mask.png")
    align = ["align", tile, "--whole", "--out", tmp_path / "out"]
    restore = ["restore", tile, "--mask", mask, "--out", tmp_path / "out/mended.png"]
    for command, name in ((align, "tiles/tile.png"), (restore, "mended.map.png")):
        shutil.copy(tile, mine := tmp_path / "out" / name)
        before = contents(tmp_path, "out/**/*")
        assert "did not make it" in azulejo(*command, check=False).stderr and contents(tmp_path, "out/**/*") == before
        mine.unlink()
        for _ in ("first", "again"):
            azulejo(*command)
    Image.fromarray(painted()).save(tmp_path / "out/mended.png")
    assert "did not make it" in azulejo(*restore, check=False).stderr


def test_the_dry_run_says_why_and_how_much_and_writes_no_result(least):
    least.edit("sign-08", role="train")
    least.edit("floral-09", caption="new words")
    least.write_rows([row for row in least.rows() if row["id"] != "floral-10"])
    least.configure(samples=5)
    before = contents(least.results, "**/*")
    output = least.snakemake("-n")
    why, work, cost = output[output.index("Why: ") :].splitlines()[:3]
    causes = ["with another caption", "removed", "that had another role"]
    assert why == f"Why: {'; '.join(f'1 training tile {cause}' for cause in causes)}; samples changed from 3 to 5."
    assert work == "So: 1 LoRA trains and 5 images are drawn; 0 are kept."
    assert re.fullmatch(
        rf"Cost: about \d+ CPU \w+ in {len(jobs_in(output))} jobs, by this folder's own timings\.", cost
    )
    assert contents(least.results, "**/*") == before
