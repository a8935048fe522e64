"""A generator's output folder, taken as it is."""

import numpy as np
import pytest
from PIL import Image
from studies import azulejo

from azulejo.files.folders import photos_in
from azulejo.files.generated import sort_out
from azulejo.files.tables import read_parquet

SAMPLES = [f"0000{seed}-100{seed}.png" for seed in range(4)]


@pytest.fixture
def outputs(tmp_path, painted):
    """Four samples. Returns their folder, and a function that saves another picture there."""
    pictures = [painted(motif, side=64, seed=seed) for seed, motif in enumerate(["floral", "scroll", "geometric"] * 2)]

    def save(name, picture):
        (path := tmp_path / "outputs" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(path)

    for name, picture in zip(SAMPLES, pictures, strict=False):
        save(name, picture)
    return tmp_path / "outputs", save, pictures


def kept(folder):
    return [path.relative_to(folder).as_posix() for path in sort_out(photos_in(folder), folder, lambda _: "")[0]]


def test_what_lies_beside_the_samples_is_left_out(outputs):
    folder, save, pictures = outputs
    sheet = np.vstack([np.hstack(pictures[:2]), np.hstack(pictures[2:4])])
    save("batch.png", np.pad(sheet, ((3, 3), (3, 3), (0, 0))))
    save("grid-0000.jpg", sheet[::2, ::2])
    for name in (
        "00000-1000.jpg",
        "00000-1000 (1).png",
        "walls/00000-1000.png",
        "00000-1000-mask.png",
        "jpg/00000-1000.jpg",
    ):
        save(name, pictures[0])
    save("00001-1001-before-highres-fix.png", np.array(Image.fromarray(pictures[1]).reduce(2)))
    assert kept(folder) == SAMPLES


def test_samples_that_only_look_like_extras_stay(outputs):
    folder, save, pictures = outputs
    more = {
        "00004-1004-a grid of blue tiles.png": pictures[4],
        # A generator that has collapsed must not pass for a varied one.
        "00005-1005.png": pictures[0],
        "00000-1000.jpg": pictures[5],
        "wide.png": np.hstack([pictures[1], pictures[2][:, :32]]),
    }
    for name, picture in more.items():
        save(name, picture)
    assert kept(folder) == sorted([*SAMPLES, *more])


def test_the_command_and_a_folder_method_name_the_extras_and_take_any_shape(outputs, least):
    folder, save, pictures = outputs
    save("grid-0000.png", np.hstack(pictures[:4]))
    save("wide.png", np.hstack([pictures[4], pictures[5][:, :32]]))
    options = ["--reference", least.results / "tiles/scroll-02.png", "--text2img", "--encoder", least.path / "encoder"]
    said = azulejo("score", folder, *options, "--out", least.path / "scores.parquet").stderr
    least.configure(methods={"comfy": {"folder": str(folder), "tasks": ["text2img"]}})
    for output in (said, least.snakemake("-c1")):
        assert "grid-0000.png is left out, as it is a contact sheet" in output
    for table in (read_parquet(least.path / "scores.parquet"), least.table("metrics").query("method == 'comfy'")):
        assert len(table) == 5 and table["seam_laid"].isna().sum() == 1
    assert "No method was taught" not in (least.results / "report/index.html").read_text()
