from itertools import permutations, product

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from azulejo.geometry import laying, quads, tolerant, warp
from azulejo.geometry.registration import displace, merge_copies, register
from azulejo.geometry.shape import aspect, true_shape
from azulejo.geometry.square import GROUPS, MOVES, matrix, move
from azulejo.metrics.structure import detail, seam_mse

GRID = np.arange(36).reshape(6, 6)
outlines = st.lists(st.floats(-25, 25), min_size=8, max_size=8).map(
    lambda offsets: quads.rectangle(200, 200) + 50 + np.reshape(offsets, (4, 2))
)


def test_moves_are_the_ones_that_their_names_say():
    assert (move(GRID, "rot90") == np.rot90(GRID)).all()
    assert (move(GRID, "diag") == GRID.T).all()
    assert (move(GRID, "flip_h") == GRID[:, ::-1]).all()
    assert (move(GRID, "antidiag") == np.rot90(GRID, 2).T).all()


@pytest.mark.parametrize("name", MOVES)
def test_a_matrix_carries_a_point_where_the_move_carries_its_pixel(name):
    x, y = matrix(name) @ (np.array([1, 0]) - 2.5) + 2.5
    assert move(GRID, name)[int(y), int(x)] == GRID[0, 1]


@pytest.mark.parametrize("group", GROUPS)
def test_groups_are_closed_and_a_wedge_makes_them_exact(group):
    members = {move(GRID, name).tobytes() for name in GROUPS[group]}
    assert {move(move(GRID, a), b).tobytes() for a, b in product(GROUPS[group], repeat=2)} == members
    symmetric = laying.copy_wedge(GRID, group)
    assert {name for name in MOVES if (move(symmetric, name) == symmetric).all()} == set(GROUPS[group])


@given(outlines, st.permutations(range(4)))
def test_corners_in_any_order_give_one_outline(outline, order):
    assert np.allclose(quads.ordered(outline[list(order)]), outline)


def test_a_diamond_is_never_mirrored():
    diamond = np.array([[50, 0], [100, 50], [50, 100], [0, 50]])
    assert all(cv2.contourArea(quads.ordered(order).astype("f4"), True) > 0 for order in permutations(diamond))


@given(outlines)
def test_rectifying_undoes_a_perspective(outline):
    rows, columns = np.indices((100, 100))
    tile = np.dstack([2 * rows, 2 * columns, rows + columns]).astype(np.uint8)
    photo = cv2.warpPerspective(tile, quads.homography(quads.rectangle(100, 100) - 0.5, outline - 0.5), (300, 300))
    assert np.abs(warp.rectify(photo, outline, (100, 100)).astype(int) - tile)[2:-2, 2:-2].max() <= 1


def test_lettering_in_a_frame_is_not_symmetric_and_a_mirrored_picture_is(painted):
    signs = [painted("sign", "none", seed=seed, aspect=1.5) for seed in range(6)]
    assert {tolerant.settle(tolerant.move_scores(sign)) for sign in signs} == {"none"}
    half = painted("scroll", "diag")[:, :64]
    assert tolerant.settle(tolerant.move_scores(np.hstack([half, half[:, ::-1]]))) == "flip_h"


def test_fine_stripes_shrink_to_grey_and_not_to_moire():
    stripes = np.tile(np.arange(1500) % 2 * 255, (1500, 1)).astype(np.uint8)[..., None].repeat(3, 2)
    outline = np.array([[30, 50], [1430, 20], [1460, 1440], [60, 1400]], float)
    assert warp.rectify(stripes, outline, (64, 64)).std() < 4


@given(st.floats(0.4, 3), st.floats(-0.5, 0.5), st.floats(-0.4, 0.4))
def test_proportions_survive_a_phone_s_perspective(ratio, yaw, pitch):
    corners = np.pad(quads.rectangle(ratio, 1) - (ratio / 2, 0.5), ((0, 0), (0, 1)))
    seen = cv2.projectPoints(
        corners, np.array([pitch, yaw, 0]), np.array([0, 0, 4.0]), np.diag([3200.0, 3200, 1]), None
    )
    assert true_shape(seen[0][:, 0] + (2000, 1500), (4000, 3000))[0] == pytest.approx(ratio, rel=0.05)
    if abs(np.log(ratio)) > 0.25:
        assert aspect(seen[0][:, 0] + (2000, 1500), (4000, 3000)) == pytest.approx(ratio, rel=0.1)


@pytest.mark.parametrize(("ratio", "tilt", "share"), [(1, 0, 0.99), (1, 0.5, 0.99), (2, 0, 0.99), (0.5, 0, 0.99)])
def test_a_small_tile_keeps_its_shape_when_its_corners_are_a_percent_off(ratio, tilt, share):
    rng, kept = np.random.default_rng(5), []
    for _ in range(300):
        side, place = rng.uniform(80, 300), [*rng.uniform(-1, 1, 2) * (1700, 1200), 3200]
        corners = np.pad(quads.rectangle(ratio, 1) - (ratio / 2, 0.5), ((0, 0), (0, 1))) * side / min(ratio, 1)
        turn = np.array([*rng.uniform(-tilt, tilt, 2) / 2**0.5, rng.normal(0, 0.1)])
        seen = cv2.projectPoints(corners, turn, np.array(place), np.diag([3200.0, 3200, 1]), None)[0][:, 0]
        found = aspect(seen + (2000, 1500) + rng.uniform(-0.01, 0.01, (4, 2)) * side, (4000, 3000))
        kept.append(abs(found / ratio - 1) < 0.1)
    assert np.mean(kept) >= share


@given(st.floats(0.2, 5), st.sampled_from([128, 512]))
def test_buckets_keep_proportions_and_area(ratio, size):
    width, height = quads.bucket(ratio, size)
    assert width % 8 == height % 8 == 0
    assert width / height == pytest.approx(ratio, rel=0.04)
    assert width * height == pytest.approx(size**2, rel=0.25)


@pytest.mark.parametrize(("group", "name"), list(product(GROUPS, ("repeat", "rotate", "mirror"))))
def test_symmetry_closes_exactly_the_seams_that_it_is_said_to(group, name):
    tile = laying.copy_wedge(np.random.default_rng(0).integers(256, size=(16, 16, 3), dtype=np.uint8), group)
    assert (seam_mse(tile, name, group) == 0) == laying.closed_by_symmetry(laying.module(name, group), group)


@pytest.mark.parametrize(
    ("motif", "group"), [("floral", "d4"), ("scroll", "diag"), ("floral", "antidiag"), ("landscape", "none")]
)
def test_the_group_is_found_despite_loose_corners(painted, motif, group):
    loose = quads.rectangle(256, 256) + [[5, 2], [3, -2], [-2, 1], [4, -3]]
    scores = tolerant.move_scores(warp.rectify(painted(motif, group, 256), loose, (128, 128)))
    assert tolerant.settle(scores) == group
    assert not tolerant.contradiction(scores, group)
    assert tolerant.contradiction(scores, "diagonal" if group in ("d4", "none") else "central")


def test_registration_recovers_a_smooth_displacement(painted):
    tile = painted().astype(np.float32)
    flow = np.dstack([2 + 2 * np.sin(np.indices((128, 128))[0] / 30), np.full((128, 128), -3)]).astype(np.float32)
    assert np.abs(register(tile, displace(tile, flow)) - flow)[12:-12, 12:-12].mean() < 0.3


def test_merging_copies_does_not_double_strokes(painted):
    tile = warp.rectify(painted(side=256), quads.rectangle(256, 256) + [[6, 3], [4, -3], [-3, 2], [5, -4]], (128, 128))
    merged = merge_copies(tile, "d4")
    ghosted = np.mean([move(tile, name) for name in MOVES], axis=0).astype(np.uint8)
    assert all((move(merged, name) == merged).all() for name in MOVES)
    assert detail(warp.luma(merged)) > 0.8 * detail(warp.luma(tile)) > 1.5 * detail(warp.luma(ghosted))
