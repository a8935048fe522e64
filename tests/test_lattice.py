"""A wall as one lattice: on its joints, with its designs, and without the cells that are not sound."""

import csv
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from studies import azulejo

import azulejo as api
from azulejo.collection.align import Photo
from azulejo.collection.finding.finder import find_in, find_tiles
from azulejo.collection.finding.found import CONFIDENT, Found
from azulejo.collection.intake import outlined
from azulejo.collection.row import Row
from azulejo.geometry import quads
from azulejo.geometry.lattice import Lattice
from azulejo.pocket.painter.tiling import ornament, wall_with_joints
from azulejo.walls.joints import joint_marks
from azulejo.walls.views import View


def confident(found):
    return [one for one in found if one.confidence >= CONFIDENT]


def place_of(one, lattice):
    place = np.floor(lattice.to_wall(one.quad.mean(axis=0)))
    assert quads.overlap(one.quad, lattice.outline(place)) > 0.85
    return tuple(place.astype(int).tolist())


@pytest.mark.parametrize(("group", "laying", "repeat"), [("d4", "repeat", (1, 1)), ("diag", "rotate", (2, 2))])
@pytest.mark.parametrize("count", [4, 16])
def test_cells_lie_on_the_joints_and_know_the_pattern_s_repeat(sight, laid, group, laying, repeat, count):
    photo, lattice = laid(group, laying, count, count)
    found = confident(find_tiles(photo, sight))
    assert len({place_of(one, lattice) for one in found}) >= 0.8 * count**2
    assert {(one.design, one.repeat, one.square) for one in found} == {(0, repeat, True)}


def test_a_cell_under_a_rail_in_glare_or_with_a_hole_is_not_confident(sight, laid):
    photo, lattice = laid("d4", "repeat", 7, 6)
    cv2.line(photo, *np.int32(lattice.to_photo([[1.1, 1.3], [3.9, 1.7]])).tolist(), (190, 30, 30), 9)
    cv2.circle(photo, np.int32(lattice.to_photo([5.5, 3.5])).tolist(), 28, (255, 255, 255), -1)
    cv2.fillConvexPoly(photo, np.int32(lattice.to_photo(quads.rectangle(0.35, 1) + (2, 4))), (150, 150, 160))
    places = {place_of(one, lattice) for one in confident(find_tiles(photo, sight))}
    assert len(places) >= 33 and not places & {(1, 1), (2, 1), (3, 1), (5, 3), (2, 4)}


def test_cells_that_are_too_small_to_learn_from_are_doubtful(sight, laid):
    found = find_tiles(
        cv2.resize(laid("d4", "repeat", 16, 16)[0], None, fx=0.38, fy=0.38, interpolation=cv2.INTER_AREA), sight
    )
    assert any(one.kind == "wall" for one in found) and not any(one.kind == "wall" for one in confident(found))


def test_align_uses_a_few_cells_of_a_printed_wall_and_cuts_them_square(tmp_path, painted):
    Image.fromarray(painted(side=200)).save(tmp_path / "tile.png")
    (tmp_path / "photos").mkdir()
    azulejo(
        "wall", tmp_path / "tile.png", "--out", tmp_path / "photos/wall.png", "--rows", 4, "--columns", 6, "--dpi", 40
    )
    azulejo("align", tmp_path / "photos", "--out", tmp_path / "out")
    rows = list(csv.DictReader((tmp_path / "out/annotations.csv").read_text("utf-8-sig").splitlines()))
    assert len(rows) == 24 and sum(row["role"] != "spare" for row in rows) == 4
    assert {(row["design"], row["repeat"], row["cell"]) for row in rows} == {(rows[0]["design"], "1x1", "square")}
    assert {tile.shape for tile in api.align(tmp_path / "photos/wall.png", size=64)} == {(64, 64, 3)}


def test_one_cell_carries_a_wall_s_mask_and_a_held_out_wall_s_spares_remember_their_side():
    cells = [Found(quads.rectangle(50, 50) + (50 * at, 0), 1, "wall", 0) for at in range(6)]
    rows = list(outlined(Row("", "wall", Path("wall.jpg"), role="test", mask=Path("mask.png")), cells))
    assert [bool(row.mask) for row in rows] == [True] + [False] * 5
    assert [(row.role, row.extra.get("was")) for row in rows] == [("test", None)] * 4 + [("spare", "test")] * 2


def test_the_lattice_through_rough_cells_is_the_one_that_they_were_cut_from():
    lattice = Lattice(
        quads.homography(quads.rectangle(14, 9), np.array([[40, 90], [1500, 10], [1560, 1150], [90, 800.0]]))
    )
    rng = np.random.default_rng(0)
    cells = lattice.outline(rng.permutation(list(np.ndindex(14, 9)))[:70])
    fitted = Lattice.through(list(cells + rng.normal(0, 1.5, cells.shape)))
    assert np.abs(fitted.to_wall(cells) - np.rint(fitted.to_wall(cells))).max() < 0.03


def test_the_shipped_network_sees_the_joints_of_the_walls_that_it_is_trained_on():
    rng, near, total = np.random.default_rng(99), 0, 0
    ornaments = [ornament(rng) for _ in range(8)]
    for _ in range(12):
        photo, distances = wall_with_joints(ornaments, rng, 160)
        for axis, marks in enumerate(joint_marks(photo, View(np.eye(3), (160, 160)))):
            near += marks.weights @ (distances[*marks.points.astype(int).T[::-1], axis] < 3)
            total += marks.weights.sum()
    assert near > 0.8 * total > 1000


@pytest.mark.parametrize(("name", "least", "designs", "side"), [("circles", 80, 1, 107), ("museum", 30, 8, 98)])
def test_real_walls_give_a_few_designs_of_whole_tiles(sight, shared, name, least, designs, side):
    found = confident(find_in(Photo(shared / f"walls/{name}.jpg"), sight))
    assert len(found) >= least and len({one.design for one in found}) <= designs
    assert np.median([quads.sides(one.quad) for one in found]) == pytest.approx(side, rel=0.1)
