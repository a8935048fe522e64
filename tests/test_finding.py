import csv
import re
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image
from skimage import data, img_as_ubyte
from studies import azulejo, save_small_encoder

from azulejo.collection.align import Photo
from azulejo.collection.duplicates import copies_between
from azulejo.collection.finding.finder import find_in, find_tiles
from azulejo.collection.finding.found import CONFIDENT
from azulejo.collection.finding.sight import Sight
from azulejo.collection.merit import is_presentable
from azulejo.errors import InputError
from azulejo.geometry import laying, quads, warp
from azulejo.pocket.exemplars import exemplars, foils
from azulejo.pocket.samples import photograph, photograph_wall


def error(found, truth):
    return (
        min(np.linalg.norm(np.roll(found, turn, 0) - truth, axis=1).mean() for turn in range(4))
        / quads.sides(truth).mean()
    )


def sheet_rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


@pytest.mark.parametrize(
    ("motif", "group", "aspect", "turn"),
    [("floral", "d4", 1, 0.1), ("scroll", "diag", 1, np.pi / 4), ("sign", "none", 1.5, 0)],
)
def test_a_tile_on_a_background_is_found_within_one_percent(sight, painted, motif, group, aspect, turn):
    photo, truth = photograph(
        painted(motif, group, 300, aspect=aspect), np.random.default_rng(1), (560, 460), turn, 0.06
    )
    (found,) = find_tiles(photo, sight)
    assert found.confidence >= CONFIDENT
    assert error(found.quad, truth) < 0.01


def test_a_wall_in_perspective_is_cut_into_copies_of_one_design(sight, painted):
    photo, cells = photograph_wall(painted("scroll", "diag"), laying.module("rotate", "diag"), np.random.default_rng(2))
    found = [one for one in find_tiles(photo, sight) if one.confidence >= CONFIDENT]
    assert len(found) >= 6
    assert len({one.design for one in found}) == 1
    assert np.median([min(error(one.quad, cell) for cell in cells) for one in found]) < 0.01


def test_a_cell_out_of_focus_is_doubtful(sight, painted):
    photo, cells = photograph_wall(painted("scroll", "diag"), laying.module("rotate", "diag"), np.random.default_rng(2))
    middle = min(cells, key=lambda cell: np.linalg.norm(cell.mean(0) - (320, 240)))
    inside = cv2.fillConvexPoly(np.zeros(photo.shape[:2], np.uint8), np.int32(middle), 1) > 0
    photo[inside] = cv2.GaussianBlur(photo, (0, 0), 3)[inside]
    (doubtful,) = (one for one in find_tiles(photo, sight) if one.confidence < CONFIDENT)
    assert error(doubtful.quad, middle) < 0.05


@pytest.mark.parametrize(
    ("motif", "group"),
    [("floral", "d4"), ("geometric", "d4"), ("scroll", "diag"), ("figure", "none"), ("sign", "none")],
)
def test_a_cropped_tile_is_taken_whole(sight, painted, motif, group):
    (found,) = find_tiles(painted(motif, group, 300), sight)
    assert (found.kind, found.confidence >= CONFIDENT) == ("whole", True)


@pytest.mark.parametrize("shape", [(300, 400), (300, 300)])
@pytest.mark.parametrize("grain", [0, 30])
def test_a_photo_without_a_tile_is_doubtful(sight, shape, grain):
    photo = np.random.default_rng(0).normal(128, grain, (*shape, 3)).clip(0, 255).astype(np.uint8)
    assert all(one.confidence < CONFIDENT for one in find_tiles(photo, sight))


@pytest.mark.parametrize("name", ["astronaut", "coffee", "chelsea", "rocket"])
def test_a_picture_of_something_else_is_no_tile_even_square_or_framed(sight, name):
    square = getattr(data, name)()[:300, 100:400].copy()
    framed = photograph(square, np.random.default_rng(0), (560, 460))[0]
    assert all(one.confidence < CONFIDENT for photo in (square, framed) for one in find_tiles(photo, sight))


@pytest.mark.parametrize("name", ["colorwheel", "shepp_logan_phantom", "checkerboard"])
def test_a_graphic_is_no_tile(sight, name):
    picture = np.asarray(Image.fromarray(img_as_ubyte(getattr(data, name)())).convert("RGB"))
    assert all(one.confidence < CONFIDENT for one in find_tiles(picture, sight))


@pytest.mark.parametrize(("drawn", "motif"), [("sign", "sign"), ("landscape", "panel")])
def test_a_picture_across_tiles_that_fills_the_photo_is_one_panel(sight, painted, drawn, motif):
    photo = painted(drawn, "none", 400, seed=3, aspect=1.5)
    photo[::80] = photo[:, ::80] = 120
    (found,) = find_tiles(photo, sight)
    assert found.confidence >= CONFIDENT and found.motif == motif
    assert quads.overlap(found.quad, quads.rectangle(600, 400)) > 0.9


@pytest.mark.parametrize(
    ("name", "kinds"), [("field/photos/f154", []), ("tiles/photos/045", ["whole"]), ("tiles/photos/324", ["whole"])]
)
def test_a_museum_label_is_nothing_and_a_street_sign_is_not_its_letters(sight, shared, name, kinds):
    assert [one.kind for one in find_in(Photo(shared / f"{name}.jpg"), sight) if one.confidence >= CONFIDENT] == kinds


def test_the_stored_exemplars_are_the_painter_s_and_need_their_own_encoder(sight, tmp_path):
    assert sight.encode(next(exemplars())[1])[0] @ sight.wholes[0] > 0.99
    assert sight.encode(list(foils())[-1])[0] @ sight.foils[-1] > 0.99
    save_small_encoder(tmp_path)
    with pytest.raises(InputError, match="holds another model"):
        Sight(tmp_path)


def test_only_a_sharp_photographed_ornamented_tile_is_proposed_as_a_reference(painted):
    tile = painted()
    sparse = np.where(np.arange(128)[:, None, None] < 24, tile, np.random.default_rng(0).integers(225, 229, tile.shape))
    unfit = [
        np.dstack([tile[..., 0]] * 3),
        tile // 128 * 200,
        cv2.GaussianBlur(tile, (0, 0), 3),
        sparse.astype(np.uint8),
    ]
    assert list(map(is_presentable, [tile, *unfit])) == [True, False, False, False, False]


def test_copies_are_known_when_turned_recropped_or_inside_a_module(painted):
    tile = painted("scroll", "diag", 256)
    pictures = {
        "held": warp.resize(tile, (128, 128)),
        "turned": np.rot90(warp.rectify(tile, quads.rectangle(250, 250) + (5, 2), (128, 128))),
        "module": warp.resize(laying.wall(tile, laying.module("rotate", "diag")), (128, 128)),
        "other": painted("scroll", "diag", seed=5),
    }
    assert {first for first, _, _ in copies_between(["turned", "module", "other"], ["held"], pictures.get)} == {
        "turned",
        "module",
    }


@pytest.fixture(scope="module")
def photos(tmp_path_factory, painted):
    folder = tmp_path_factory.mktemp("photos")
    designs = [
        ("floral", "d4"),
        ("scroll", "diag"),
        ("figure", "none"),
        ("geometric", "d4"),
        ("landscape", "none"),
        ("scroll", "d4"),
    ]
    exif = Image.Exif()
    exif[0x010F] = "SecretPhone"
    exif.get_ifd(0x8825)[2] = (22.0, 11.0, 37.0)
    for name, design in enumerate([*designs, designs[0]]):
        Image.fromarray(photograph(painted(*design, 200), np.random.default_rng(name))[0]).save(
            folder / f"{name}.jpg", exif=exif
        )
    Image.new("RGB", (400, 300), "grey").save(folder / "sky.jpg")
    return folder


def test_align_proposes_a_sheet_that_runs_as_it_is_and_leaks_no_metadata(photos, tmp_path):
    assert "sky.jpg: tile not found" in azulejo("align", photos, "--out", tmp_path).stderr
    rows = {row["id"]: row for row in sheet_rows(tmp_path / "annotations.csv")}
    assert rows["sky"]["role"] == "review"
    assert rows["0"]["design"] == rows["6"]["design"] != rows["5"]["design"]
    assert sorted(row["symmetry"] for row in rows.values() if row["role"] == "reference") == ["d4", "diag"]
    assert (rows["0"]["motif"], rows["4"]["motif"]) == ("pattern", "panel")
    assert "0 problems" in azulejo("check", tmp_path / "annotations.csv").stderr
    assert {path.stem for path in (tmp_path / "tiles").iterdir()} == rows.keys()
    assert not any(
        b"SecretPhone" in path.read_bytes() or b"Exif\0" in path.read_bytes() for path in tmp_path.rglob("*.*")
    )


def test_align_adds_to_an_edited_sheet_and_a_deleted_photo_stays_out_until_it_is_named(photos, tmp_path):
    sheet, folder = tmp_path / "out/annotations.csv", tmp_path / "photos"
    folder.mkdir()

    def align(*names, source=folder):
        for name in names:
            shutil.copy(photos / f"{name}.jpg", folder)
        said = azulejo("align", source, "--whole", "--out", sheet.parent).stderr
        return said, [(row["id"], row["motif"], row["role"]) for row in sheet_rows(sheet)]

    align(0, 2, 4)
    header, first, second, _ = sheet.read_text().splitlines()
    sheet.write_text("\n".join([header, first.replace("unknown", "mine"), re.sub("train|test", "review", second), ""]))
    (folder / "credits.csv").write_text("image,author,page_url\n6.jpg,Ana,https://example.org/6\n")
    said, rows = align(6)
    assert rows == [("0", "mine", "reference"), ("2", "unknown", "review"), ("6", "unknown", "test")]
    assert (sheet_rows(sheet)[2]["credit"], sheet_rows(sheet)[2]["source"]) == ("Ana", "https://example.org/6")
    assert "4.jpg: note: left out" in said and "not found" not in said
    assert align(source=folder / "4.jpg")[1][:-1] == rows and [path.name for path in sheet.parent.glob("*.csv")] == [
        sheet.name
    ]
