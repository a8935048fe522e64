import numpy as np
import pytest

from azulejo.geometry.laying import copy_wedge
from azulejo.geometry.warp import luma
from azulejo.metrics import colour, structure, texture
from azulejo.metrics.measure import measure
from azulejo.metrics.sample import Measured


def grey(rows):
    return np.array(rows, np.uint8)[..., None].repeat(3, 2)


def test_fidelity_by_hand():
    # For flat pictures SSIM is its luminance term alone. In Lab, white and black are 100 apart.
    dim, bright, white = (Measured(np.full((16, 16, 3), level, np.uint8)) for level in (0, 51, 255))
    found = measure(bright, "none", "none", dim)
    assert (found["ssim"], found["psnr"]) == pytest.approx((2.55**2 / (51**2 + 2.55**2), 20 * np.log10(5)))
    assert measure(white, "none", "none", dim)["delta_e"] == pytest.approx(100, abs=1e-3)


def test_texture_by_hand():
    # Upright stripes of the darkest and the lightest level: at distance 1, three of four directions cross them.
    contrast, dissimilarity = texture.features(np.tile([0.0, 255.0], (256, 128))).reshape(5, 3)[:2, 0]
    assert (contrast, dissimilarity) == pytest.approx((0.75 * 31**2, 0.75 * 31))


def test_a_rectangle_has_no_diagonal_symmetry(painted):
    assert np.isnan(measure(Measured(painted("sign", "none", aspect=1.5)), "none", "none")["sym_diag"])


def test_a_colour_is_shared_linearly_among_its_bins():
    # A quarter of the way from L's bin 2 to 3, halfway from a's bin 4 to 5, and beyond b's last bin.
    counts = colour.histogram(np.array([[[34.375, 80 / 9, 200]]], np.float32)).reshape(8, 9, 9)
    assert counts[2:4, 4:6, 8] == pytest.approx(np.array([[0.375, 0.375], [0.125, 0.125]]), abs=1e-5)
    assert counts.sum() == pytest.approx(1)


def test_symmetry_by_hand():
    # The variance is 125, and the transpose differs by 10 in two of the four pixels.
    indices = structure.symmetry_indices(luma(grey([[0, 10], [20, 30]])))
    assert (indices["diag"], indices["flip_h"], indices["rot180"]) == pytest.approx((0.6, 0.2, -3))


def test_the_border_does_not_count_for_symmetry(painted):
    tile = copy_wedge(painted(), "d4")
    tile[:4] = 0
    assert measure(Measured(tile), "d4", "repeat")["sym"] == pytest.approx(1)


def test_seams_by_hand():
    ramp = grey([[0, 10, 20, 30]] * 4)
    assert structure.seam_mse(ramp) == 900 / 2
    assert structure.seam_cross(ramp) == pytest.approx(100 / 2)
    assert structure.seam_ratio(ramp, "repeat", "none") == pytest.approx(9)
    assert structure.seam_mse(ramp, "rotate") == pytest.approx((900 + 400 + 100 + 0) / 4)
    assert structure.detail(luma(ramp)) == pytest.approx(100)
    assert np.isnan(structure.seam_ratio(ramp, "mirror", "none"))


def test_text2img_takes_the_better_diagonal_and_has_no_fidelity(painted):
    tile = Measured(copy_wedge(painted("scroll", "antidiag"), "antidiag"))
    free, bound = measure(tile, "diag", "rotate", any_axis=True), measure(tile, "diag", "rotate", tile)
    assert (free["sym"], free["seam_ratio"]) == pytest.approx((1, 0))
    assert bound["sym"] < 0 and bound["psnr"] == np.inf and np.isnan(free["psnr"])


@pytest.mark.parametrize("level", [0, 180])
def test_a_flat_picture_is_invalid_and_has_no_symmetry(level):
    found = measure(Measured(np.full((64, 64, 3), level, np.uint8)), "d4", "repeat")
    assert not found["valid"] and np.isnan([found["sym"], found["seam_ratio"]]).all()


def test_repetition_tells_wallpaper_from_one_motif(painted):
    tile = painted("scroll", "diag", 42)
    assert structure.repetition(np.tile(tile, (3, 3, 1))) > 0.6 > structure.repetition(painted("scroll", "diag"))
