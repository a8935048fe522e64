import csv

import cv2
import numpy as np
import pytest
from PIL import Image
from studies import azulejo

from azulejo.collection.duplicates import copies_between
from azulejo.collection.finding.finder import CONFIDENT, find_tiles
from azulejo.geometry import laying, quads, warp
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
def test_a_tile_on_a_background_is_found_within_one_percent(painted, motif, group, aspect, turn):
    photo, truth = photograph(
        painted(motif, group, 300, aspect=aspect), np.random.default_rng(1), (560, 460), turn, 0.06
    )
    (found,) = find_tiles(photo)
    assert found.confidence >= CONFIDENT
    assert error(found.quad, truth) < 0.01


def test_a_wall_in_perspective_is_cut_into_copies_of_one_design(painted):
    photo, cells = photograph_wall(painted("scroll", "diag"), laying.module("rotate", "diag"), np.random.default_rng(2))
    found = [one for one in find_tiles(photo) if one.confidence >= CONFIDENT]
    assert len(found) >= 6
    assert len({one.design for one in found}) == 1
    assert np.median([min(error(one.quad, cell) for cell in cells) for one in found]) < 0.01


def test_a_cell_out_of_focus_is_doubtful(painted):
    photo, cells = photograph_wall(painted("scroll", "diag"), laying.module("rotate", "diag"), np.random.default_rng(2))
    middle = min(cells, key=lambda cell: np.linalg.norm(cell.mean(0) - (320, 240)))
    inside = cv2.fillConvexPoly(np.zeros(photo.shape[:2], np.uint8), np.int32(middle), 1) > 0
    photo[inside] = cv2.GaussianBlur(photo, (0, 0), 3)[inside]
    (doubtful,) = (one for one in find_tiles(photo) if one.confidence < CONFIDENT)
    assert error(doubtful.quad, middle) < 0.05


@pytest.mark.parametrize(
    ("motif", "group"),
    [("floral", "d4"), ("geometric", "d4"), ("scroll", "diag"), ("figure", "none"), ("sign", "none")],
)
def test_a_cropped_tile_is_taken_whole(painted, motif, group):
    (found,) = find_tiles(painted(motif, group, 300))
    assert (found.kind, found.confidence >= CONFIDENT) == ("whole", True)


@pytest.mark.parametrize("shape", [(300, 400), (300, 300)])
@pytest.mark.parametrize("grain", [0, 30])
def test_a_photo_without_a_tile_is_doubtful(shape, grain):
    photo = np.random.default_rng(0).normal(128, grain, (*shape, 3)).clip(0, 255).astype(np.uint8)
    assert all(one.confidence < CONFIDENT for one in find_tiles(photo))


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
    assert "0 problems" in azulejo("check", tmp_path / "annotations.csv").stderr
    assert {path.stem for path in (tmp_path / "tiles").iterdir()} == rows.keys()
    assert not any(
        b"SecretPhone" in path.read_bytes() or b"Exif\0" in path.read_bytes() for path in tmp_path.rglob("*.*")
    )


def test_align_adds_new_photos_and_never_writes_to_an_edited_sheet(photos, tmp_path):
    sheet = tmp_path / "annotations.csv"
    azulejo("align", photos / "0.jpg", photos / "2.jpg", "--out", tmp_path)
    sheet.write_text(edited := sheet.read_text().replace("unknown", "mine"))
    azulejo("align", photos / "0.jpg", photos / "6.jpg", "--out", tmp_path)
    assert sheet.read_text() == edited
    merged = [
        (row["id"], row["motif"], row["design"], row["role"]) for row in sheet_rows(tmp_path / "annotations-2.csv")
    ]
    assert merged == [("0", "mine", "0", "reference"), ("2", "mine", "2", "train"), ("6", "unknown", "0", "test")]


def test_the_review_page_keeps_edits_over_a_reload_and_saves_a_valid_sheet(photos, tmp_path, open_page):
    azulejo("align", photos / "0.jpg", photos / "1.jpg", photos / "2.jpg", photos / "sky.jpg", "--out", tmp_path)
    before = {row["id"]: row for row in sheet_rows(tmp_path / "annotations.csv")}
    page = open_page(tmp_path / "review.html")
    doubtful, first, second = (page.locator(".photo").nth(at) for at in range(3))
    assert doubtful.locator("h2").inner_text().endswith("sky.jpg")
    doubtful.get_by_text("Drop it").click()
    handle = first.locator("circle").first
    handle.hover()
    box = handle.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2 + 20, box["y"] + box["height"] / 2 + 20)
    page.mouse.up()
    first.get_by_label("Symmetry").select_option("c2")
    first.get_by_label("Design").fill('=<b>"x"</b>')
    second.get_by_text("Add a tile").click()
    second.get_by_label("Role").select_option("test")
    page.reload()
    with page.expect_download() as download:
        page.get_by_text("Save the sheet").click()
    download.value.save_as(tmp_path / "saved.csv")
    after = {
        row["id"]: row
        for row in csv.DictReader(azulejo("check", "--quick", tmp_path / "saved.csv").stdout.splitlines())
    }
    assert list(after) == ["0", "1", "2", "1-added-1"]
    assert (after["0"]["symmetry"], after["0"]["design"], after["1-added-1"]["role"]) == ("c2", '\'=<b>"x"</b>', "test")
    moved = np.subtract(*(np.array(rows["0"]["corners"].split(), float) for rows in (after, before)))
    assert (moved[:2] > 5).all() and not moved[2:].any()
    assert after["2"] == before["2"]
