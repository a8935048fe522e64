import re

import numpy as np
import pytest
from PIL import Image
from studies import azulejo

from azulejo.files.photos import read_photo


def test_a_wall_has_its_physical_size_grout_and_laying(painted, tmp_path):
    Image.fromarray(tile := painted(group="diag")).save(path := tmp_path / "tile.png")
    sizes = ["--rows", 2, "--columns", 3, "--tile-mm", 12.8, "--grout-mm", 0.4, "--dpi", 254]
    done = azulejo(
        "wall", path, "--out", out := tmp_path / "wall.png", *sizes, "--laying", "rotate", "--grout-colour", "red"
    )
    wall = read_photo(out)
    assert wall.shape == (260, 392, 3) and Image.open(out).info["dpi"] == pytest.approx((254, 254)) and not done.stderr
    assert (wall[128:132] == (255, 0, 0)).all() and (wall[:, 128:132] == (255, 0, 0)).all()
    assert np.array_equal(wall[:128, :128], tile) and np.array_equal(wall[132:, 132:260], np.rot90(tile, 2))


def test_a_pdf_is_a_page_of_that_size_and_a_coarse_tile_is_named(painted, tmp_path):
    Image.fromarray(painted()).save(path := tmp_path / "tile.png")
    command = ["wall", path, "--out", out := tmp_path / "wall.pdf", "--rows", 1, "--columns", 2]
    for _ in ("first", "again"):
        assert "too few pixels" in azulejo(*command).stderr
    box = re.search(rb"MediaBox \[ ?0 0 (\S+) (\S+) ?]", out.read_bytes())
    assert [float(side) / 72 * 25.4 for side in box.groups()] == pytest.approx([282, 140], abs=0.01)
    out.write_text("mine")
    assert "did not make it" in azulejo(*command, check=False).stderr
