"""Folders, exports, masks and photos as people bring them."""

import io
import json
import shutil
import unicodedata

import cv2
import numpy as np
import openpyxl
import pytest
from PIL import Image, ImageCms

from azulejo.cli.given_pictures import methods_of
from azulejo.collection.check import check
from azulejo.collection.inventory import Inventory
from azulejo.errors import InputError
from azulejo.files.masks import read_mask
from azulejo.files.photos import photo_facts, read_photo
from azulejo.metrics.responses import read_answers

SQUARE = [[10, 10], [50, 10], [50, 50], [10, 50]]


@pytest.fixture
def put(tmp_path, painted):
    """Writes text, JSON or a picture; by default a photo of its own."""

    def write(name, content=None):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        content = painted(side=64, seed=len(list(tmp_path.rglob("*")))) if content is None else content
        if isinstance(content, np.ndarray):
            Image.fromarray(content).save(path)
        else:
            path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    return write


def checked(source):
    rows, problems = check(source, Inventory())
    top = (source if source.is_dir() else source.parent).resolve()
    named = {row.image.resolve().as_posix().removeprefix(f"{top}/"): row for row in rows}
    return named, "\n".join(str(one) for one in problems if "no reference" not in one.message)


def coco(*names, **more):
    images = [{"id": at, "file_name": name} for at, name in enumerate(names)]
    return {
        "images": images,
        "annotations": [{"image_id": str(at), "bbox": [10, 10, 40, 40], **more} for at in range(len(names))],
    }


def studio(address, *others, **data):
    region = {"id": "r", "original_width": 64, "original_height": 64, "value": {"points": SQUARE}}
    return {"data": {"photo": address, **data}, "annotations": [{"result": [region, *others]}]}


def labelme(**more):
    return {"imagePath": "a.png", "shapes": [{"label": "floral", "points": SQUARE, **more.pop("shape", {})}], **more}


@pytest.mark.parametrize(
    "export",
    [
        coco(
            "a.png", attributes={"Split": "Test", "caption": "blue", "author": "Ana", "glaze": "tin", "occluded": False}
        ),
        labelme(
            flags={"test": True, "train": False}, author="Ana", shape={"description": "blue", "flags": {"glaze": True}}
        ),
        [
            studio(
                "a.png",
                {"from_name": "usage", "value": {"choices": ["test"]}},
                {"id": "r", "from_name": "caption", "value": {"text": ["blue"]}},
                credit="Ana",
                glaze="tin",
            )
        ],
    ],
)
def test_what_the_user_gave_is_read_wherever_it_stands_and_the_rest_is_named(put, tmp_path, export):
    put("a.png"), put("a.JSON", export)
    rows, said = checked(tmp_path)
    assert [(row.role, row.caption, row.credit) for row in rows.values()] == [("test", "blue", "Ana")]
    assert said.endswith("not read: glaze")


def test_a_box_turns_about_its_centre(put):
    put("a.png")
    rows, _ = checked(put("x.json", coco("a.png", attributes={"rotation": 45})))
    assert sorted(np.round(rows["a.png"].corners).tolist()) == [[2, 30], [30, 2], [30, 58], [58, 30]]


def test_a_split_folder_gives_its_role_and_a_sheet_that_overrules_it_gets_a_note(put, tmp_path):
    for name in ("Train/a.png", "valid/b.png", "TEST/porto/c.png"):
        put(f"set/{name}")
    put("set/valid/_annotations.coco.json", coco("b.png"))
    assert [row.role for _, row in sorted(checked(tmp_path / "set")[0].items())] == ["test", "train", "validation"]
    assert checked(tmp_path / "set/TEST")[0]["porto/c.png"].role == "test"
    assert "'TEST' says held out" in checked(put("sheet.csv", "image\nset/TEST/porto/c.png"))[1]


HELD_OUT_BY = {
    "a folder": {"Test images/a.png": None},
    "a numbered folder": {"2_test/a.png": None, "1_train/c.png": None},
    "a folder in Chinese": {"测试集/a.png": None},
    "a flag": {"a.json": labelme(flags={"is_test": 1})},
    "one of two flags": {"a.json": labelme(shape={"flags": {"test": True, "train": True}})},
    "a label": {"a.json": labelme(shape={"label": "role:test"})},
    "a tag": {"x.json": coco("a.png", extra={"tags": ["porto", "test"]})},
    "a list of attributes": {"x.json": coco("a.png", attributes=[{"name": "split", "value": "Test set"}])},
    "the export's own field": {"x.json": coco("a.png") | {"split": "test"}},
    "a taxonomy": {"x.json": [studio("a.png", {"from_name": "role", "value": {"taxonomy": [["test"]]}})]},
    "the export's name": {"instances_testset2017.json": coco("a.png")},
    "the export's name, over the folder's": {"train/a.png": None, "instances_test.json": coco("train/a.png")},
    "the export's folder": {"test/x.json": coco("../a.png")},
    "a sheet's name": {"x.json": coco("a.png"), "test.csv": "image\na.png", "train.csv": "image\nb.png"},
    "a column": {"x.csv": "image,held out\na.png,Yes\nb.png,no"},
}


@pytest.mark.parametrize("files", HELD_OUT_BY.values(), ids=HELD_OUT_BY)
def test_a_tile_is_held_out_however_that_is_said(put, tmp_path, files):
    put("b.png")
    for name, content in (files if None in files.values() else {"a.png": None} | files).items():
        put(name, content)
    roles = {row.id: row.role for row in checked(tmp_path)[0].values()}
    assert (roles["a"], roles["b"]) == ("test", "train")


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"10_test/a.png": None}, "'10_test' says held out"),
        ({"porto test/a.png": None}, "'porto test' says held out"),
        ({"test_1.png": None}, "'test_1.png' says held out"),
        ({"a.png": None, "a.json": labelme(shape={"label": "floral_test"})}, "'floral_test' says held out"),
        ({"a.png": None, "holdout.csv": "image\na.png"}, "'holdout.csv' says held out"),
        ({"a.png": None, "x.csv": "image,role,split\na.png,train,Test"}, "'test' says held out"),
        ({"a.png": None, "x.csv": "image,split\na.png,fold 3"}, "not read: split"),
        ({"a.png": None, "x.csv": "image,reference,review\na.png,1,yes"}, "not read: reference, review"),
    ],
)
def test_what_may_mean_held_out_is_named(put, tmp_path, files, named):
    for name, content in files.items():
        put(name, content)
    rows, said = checked(tmp_path)
    assert [row.role for row in rows.values()] == ["train"] and named in said


def test_an_export_of_captions_describes_the_tiles_of_another(put, tmp_path):
    put("a.png"), put("instances.json", coco("a.png"))
    put("captions.json", coco("a.png", bbox=None, caption="blue"))
    (row,), _ = check(tmp_path, Inventory())
    assert (row.caption, row.corners) == ("blue", SQUARE)


def test_a_folder_s_masks_thumbnails_and_regularisation_pictures_are_no_tiles(put, tmp_path):
    photo = np.array(Image.open(put("set/img/a.png")))
    put("set/img/a_2.png"), put("set/img/A.TXT", "blue"), put("set/img/a_2.txt", "0 0.5 0.5 0.2 0.2"), put("far/b.png")
    put("set/img/a-32x32.png", cv2.resize(photo, (32, 32), interpolation=cv2.INTER_AREA))
    put("set/img/a_thumb.png", photo[:20, :30])
    put("set/labels/a.png", np.pad(np.ones((9, 9), np.uint8), (5, 50)))
    for name in ("reg/1_tile/c.png", "class_data/f.png", "@eaDir/a.png/d.png", "~$e.png"):
        put(f"set/{name}")
    for name, target in (("linked", "../far"), ("loop", "."), ("gone", "nowhere")):
        (tmp_path / "set" / name).symlink_to(target)
    rows, said = checked(tmp_path / "set")
    assert {row.id: row.caption for row in rows.values()} == {"a": "blue", "a_2": "", "b": ""}
    for words in ("a_thumb.png: thumbnails", "labels/a.png: masks", "c.png: regularisation", "gone: broken", "YOLO"):
        assert words in said


def test_an_export_finds_its_photo_by_the_longest_path_and_never_by_a_guess(put):
    for name in ("1.png", "macau/1.png", "x/2.png", "y/2.png", "3.png", unicodedata.normalize("NFD", "Sé (4).png")):
        put(f"images/{name}")
    addresses = ["/data/local-files/?d=t/1.png", "https://host/t/macau/1.png?key=1", "2.png", "a/3.png", "b/3.png"]
    rows, said = checked(
        put("export.json", [studio(own) for own in (*addresses, "/data/upload/1/0a1b2c3d-S%C3%A9_4.png")])
    )
    assert [row.where.split(", ")[1] for _, row in sorted(rows.items())] == ["task 1", "task 6", "task 2"]
    assert "2.png could be" in said and "a/3.png and b/3.png both come to" in said


def test_a_renamed_labelme_pair_is_refused(put, tmp_path):
    put("a.png"), put("b.png"), put("b.json", labelme())
    assert "names a.png, but the photo beside it is b.png" in checked(tmp_path)[1]


def test_merged_cells_hold_for_each_of_their_rows(put, tmp_path):
    book = openpyxl.Workbook()
    for cells in (["image", "role"], [put("a.png").name, "test"], [put("b.png").name]):
        book.active.append(cells)
    book.active.merge_cells("B2:B3")
    book.save(tmp_path / "sheet.xlsx")
    assert [row.role for row in checked(tmp_path / "sheet.xlsx")[0].values()] == ["test", "test"]


LOST = np.pad(np.ones((16, 16), bool), (16, 32))


@pytest.mark.parametrize(
    ("ground", "mark", "suffix"),
    [
        ((0, 0, 0), (255, 255, 255), "jpg"),
        ((0, 0, 0), (128, 0, 0), "png"),
        ((0, 0, 0), (1, 1, 1), "png"),
        ((255, 255, 255), (255, 0, 0), "png"),
        ((0, 0, 0, 0), (0, 0, 0, 255), "png"),
        ((255, 255, 255, 0), (255, 0, 0, 100), "png"),
        ((0, 0, 0, 255), (0, 0, 0, 0), "png"),
    ],
)
def test_a_mask_means_its_marks(put, ground, mark, suffix):
    assert np.array_equal(
        read_mask(put(f"mask.{suffix}", np.where(LOST[..., None], mark, ground).astype(np.uint8)), (64, 64)), LOST
    )


def test_a_photo_with_its_loss_erased_is_a_mask_but_one_painted_over_or_inverted_is_none(put, painted):
    tile = painted(side=64)
    assert np.array_equal(read_mask(put("mask.png", np.dstack([tile, ~LOST * np.uint8(255)])), (64, 64)), LOST)
    sheet = put("sheet.csv", f"image,mask,role\n{put('a.png').name},mask.png,reference")
    for mask, words in (
        (np.where(LOST[..., None], np.uint8(255), tile), "is a picture"),
        (~LOST * np.uint8(255), "inverted"),
    ):
        with pytest.raises(InputError, match=words):
            read_mask(put("mask.png", mask), (64, 64))
        assert words in checked(sheet)[1]


@pytest.mark.parametrize("ending", [b"", b"a video" * 40])
def test_a_jpeg_with_all_its_pixels_needs_no_end_marker(put, ending):
    whole = read_photo(path := put("a.jpg"))
    path.write_bytes(path.read_bytes()[:-2] + ending)
    assert np.array_equal(read_photo(path), whole)


def test_a_profile_for_other_pixels_is_passed_over_with_a_note(put, tmp_path):
    image = Image.open(io.BytesIO(put("a.png").read_bytes()))
    image.save(tmp_path / "b.png", icc_profile=ImageCms.ImageCmsProfile(ImageCms.createProfile("LAB")).tobytes())
    assert (
        np.array_equal(read_photo(tmp_path / "b.png"), image)
        and "sRGB" in photo_facts(tmp_path / "b.png")["remarks"][0]
    )


def test_a_wide_gamut_without_a_profile_is_converted(shared):
    assert np.median(
        read_photo(shared / "cases/wide-gamut-heic-nclx/a.heic")[160:180, 190:210], (0, 1)
    ) == pytest.approx((240, 190, 20), abs=8)


def test_a_method_is_the_folder_that_was_named(put, tmp_path):
    put("base/2026/a.png"), put("lora/2026/a.png")
    for sources in ([tmp_path / "base", tmp_path / "lora"], [tmp_path]):
        assert list(methods_of(sources).values()) == ["base", "lora"]


def test_a_lock_file_is_no_rating_and_an_empty_rating_is_named(put, tmp_path):
    put("~$ratings.xlsx", "locked"), put("ratings.csv", "rater,reference,image,rating\nana,a,b,\n")
    with pytest.raises(InputError, match="row 2: 'rating' is empty"):
        read_answers(tmp_path)


def test_a_rater_is_one_person_however_their_name_is_typed(put, tmp_path):
    names = ["João", unicodedata.normalize("NFD", "JOÃO"), "ｊｏãｏ"]
    put("ratings.csv", "rater,reference,image,rating\n" + "".join(f"{name},a,{name},3\n" for name in names))
    assert [answer.rater for answer in read_answers(tmp_path)] == ["joão"] * 3


def test_a_dry_run_names_what_is_not_read(least):
    (least.path / "answers/late").mkdir(parents=True)
    for name in ("ana.csv", "late/rui.csv"):
        (least.path / "answers" / name).write_text("rater,reference,image,rating\nana,scroll-02,sign-08,3\n")
    least.configure(user_study={"responses": "answers"})
    least.edit("sign-08", usage="test")
    said = least.snakemake("-n", "user_study")
    assert "folder itself: late/rui.csv\n" in said and "not read: usage" in said


def test_outside_images_in_dated_folders_are_loose_but_a_misspelt_reference_is_refused(study, painted):
    (folder := study.path / "comfy/2026-03-02").mkdir(parents=True)
    Image.fromarray(painted()).save(folder / "a.png")
    study.configure(methods={"comfy": {"folder": "comfy", "tasks": ["text2img"]}})
    assert {"import_images/comfy/floral-01", "import_images/comfy/scroll-02"} < study.planned()
    shutil.move(folder, folder.with_name("scrol-02"))
    assert "named after their references" in study.snakemake("-n", check=False)
