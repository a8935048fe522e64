"""Filling a wall's losses from its other cells."""

import csv

import cv2
import numpy as np
import pytest
from PIL import Image
from skimage import data
from studies import azulejo

import azulejo as api
from azulejo.files.origins import COPIED, INVENTED, MAP_COLOURS, ORIGINAL
from azulejo.files.photos import read_photo
from azulejo.geometry import quads, tolerant, warp
from azulejo.geometry.square import MOVES, move

MORTAR = (168, 158, 142)


def block(photo, lattice, left, top, columns, rows):
    outline = lattice.to_photo(quads.rectangle(columns, rows) + (left, top))
    return cv2.fillConvexPoly(np.zeros(photo.shape[:2], np.uint8), np.int32(outline.round()), 1) > 0


def broken(photo, lost):
    return np.where(lost[..., None], np.uint8(MORTAR), photo)


def error(restored, truth, lost):
    return np.abs(restored[lost].astype(int) - truth[lost]).mean()


def test_a_loss_is_filled_in_the_right_turn_and_light_and_its_tiles_are_counted(laid, painted):
    photo, lattice = laid("diag", "rotate", 8, 7)
    lost = block(photo, lattice, 2, 2, 3.3, 2)
    restored, origins, order = api.restore_wall(broken(photo, lost), lost)
    assert error(restored, photo, lost) < 7 and (restored[~lost] == photo[~lost]).all()
    assert (origins == lost * COPIED).all()
    assert order[["missing", "damaged"]].to_numpy().tolist() == [[6, 2]]
    tile, clean = tolerant.strokes(painted("scroll", "diag", 160)), tolerant.strokes(order["picture"][0])
    assert max(tolerant.agreement(tile, move(clean, name)) for name in MOVES) > 0.9


def test_a_rail_across_other_cells_is_outvoted(laid):
    photo, lattice = laid("d4", "repeat", 7, 6)
    cv2.line(photo, *np.int32(lattice.to_photo([[0, 0.2], [7, 1.9]])).tolist(), (200, 20, 20), 12)
    lost = block(photo, lattice, 2, 2.5, 2.5, 2)
    restored = api.restore(broken(photo, lost), lost)[0][lost].astype(int)
    assert (restored[:, 0] - restored[:, 2]).max() < 30


def test_what_no_other_cell_shows_is_never_called_copied(laid, painted):
    photo, lattice = laid("d4", "repeat", 9, 8)
    scene = block(photo, lattice, 3, 3, 3, 2)
    photo[scene] = warp.resize(np.tile(painted("figure", "none"), (3, 4, 1)), photo.shape[1::-1])[scene]
    lost = (
        block(photo, lattice, 0.3, 0.3, 1.5, 1.5)
        | block(photo, lattice, -0.9, 3, 0.7, 1)
        | block(photo, lattice, 4.1, 3.2, 0.8, 0.7)
    )
    origins = api.restore_wall(broken(photo, lost), lost)[1]
    assert (origins[block(photo, lattice, 0.4, 0.4, 1.3, 1.3)] == COPIED).all()
    assert (origins[lost & scene] == INVENTED).mean() > 0.9


def with_door_window_and_sign(photo, lattice):
    for place, colour in (((8, 5, 2, 4), (110, 50, 25)), ((8, 1, 2, 2), (40, 50, 65)), ((1, 1, 3, 1), (205, 200, 190))):
        photo[block(photo, lattice, *place)] = colour
    cv2.putText(photo, "RUA NOVA", np.int32(lattice.to_photo([1.15, 1.7])).tolist(), 0, 1.2, (20, 20, 20), 4)
    return photo


def test_with_no_mask_bare_cells_are_proposed_and_a_door_a_window_and_a_sign_are_not(laid, tmp_path):
    photo, lattice = laid("diag", "rotate", 11, 9)
    photo, out = with_door_window_and_sign(photo, lattice), tmp_path / "out.png"
    Image.fromarray(photo).save(tmp_path / "sound.png")
    assert "paint the losses white" in azulejo("restore", tmp_path / "sound.png", "--out", out).stdout
    assert not out.exists()
    lost = block(photo, lattice, 2, 4, 3, 2) | block(photo, lattice, 4, 6, 1, 1)
    Image.fromarray(broken(photo, lost)).save(tmp_path / "wall.png")
    assert "7 missing and 0 damaged" in azulejo("restore", tmp_path / "wall.png", "--out", out).stdout
    proposed = read_photo(tmp_path / "out.mask.png")[..., 0] > 0
    assert (proposed & lost).sum() / (proposed | lost).sum() > 0.85 and error(read_photo(out), photo, lost) < 9
    assert np.array_equal(read_photo(tmp_path / "out.map.png"), MAP_COLOURS[np.where(proposed, COPIED, ORIGINAL)])
    (line,) = csv.DictReader((tmp_path / "out.order.csv").read_text("utf-8-sig").splitlines())
    assert (line["missing"], (tmp_path / line["picture"]).exists()) == ("7", True)
    (tmp_path / "out.order.csv").write_text("my own notes")
    assert "in the way" in azulejo("restore", tmp_path / "wall.png", "--out", out, check=False).stderr


def test_a_picture_that_is_neither_wall_nor_symmetric_tile_gets_no_proposal(painted):
    with pytest.raises(api.InputError, match="paint the losses white"):
        api.restore(data.astronaut())
    with pytest.raises(api.InputError, match="no patterned wall"):
        api.restore_wall(painted(side=400))


def test_a_real_front_gets_its_plaster_tiled_and_keeps_its_door(shared):
    photo = read_photo(shared / "tiles/unannotated/000.jpg")
    _, origins, order = api.restore_wall(photo)
    assert (origins[400:560, 450:600] == COPIED).mean() > 0.95 and 55 < order["missing"].sum() < 90
    assert not origins[660:].any() and not origins[:330].any() and not origins[:, 750:].any()


def test_the_workflow_restores_the_wall_of_a_cell_with_a_mask(study, laid):
    photo, lattice = laid("d4", "repeat", 7, 6)
    lost = block(photo, lattice, 3, 2, 2, 2)
    for name, picture in (("wall", broken(photo, lost)), ("wall.mask", lost)):
        Image.fromarray(picture).save(study.path / f"data/photos/{name}.png")
    corners = " ".join(map(str, lattice.outline((1, 1)).ravel()))
    cell = {
        "id": "cell",
        "image": "photos/wall.png",
        "mask": "photos/wall.mask.png",
        "corners": corners,
        "role": "test",
    }
    study.write_rows([row | {"found": ""} for row in study.rows()] + [cell | {"found": "wall"}])
    study.run()
    assert error(read_photo(study.results / "restored/cell/photo.png"), photo, lost) < 7
    assert "Design 1: 4 missing, 0 damaged" in (study.results / "report/index.html").read_text()
