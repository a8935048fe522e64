import csv
import io
import json
import unicodedata

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from studies import azulejo

from azulejo.collection.cells import parse_corners
from azulejo.collection.sheet import read_rows, to_csv
from azulejo.errors import InputError
from azulejo.files.spreadsheet import as_csv, read_table

CORNERS = [[10.5, 10], [90, 12], [88, 70], [12, 68]]
CLEAN = 'id,image,corners,role,caption\n007,São 澳門.png,10.5 10 90 12 88 70 12 68,reference,"blue, white"\n'


@pytest.fixture
def folder(tmp_path):
    Image.new("RGB", (100, 80), "blue").save(tmp_path / "São 澳門.png")
    return tmp_path


def read(path):
    rows, problems = read_rows([path])
    assert not [problem for problem in problems if problem.fatal]
    return rows


def essence(path):
    return [(row.id, row.image.name, row.corners, row.role, row.caption) for row in read(path)]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        "Tiles of Macao;;\n\nID;Image;Corners;Role;Caption\n;;;;\n007;São 澳門.png;10,5 10 90 12 88 70 12"
        " 68;Reference;blue, white\n".encode(),
        (
            "id\timage\tcorners\trole\tcaption\n007\tSão 澳門.png\t10.5,10 90,12 88,70 12,68\treference\tblue, white\n"
        ).encode("utf-16"),
        (
            "id;Imagem;Cantos;Função;Legenda\n"
            "007;.\\são 澳門.PNG;12 68 88 70 90 12 10.5 10 12 68;Referência;blue, white\n"
        ).encode(),
        (
            "編號;圖片;角點;用途;說明\n007;São 澳門.png;[[88, 70], [10.5, 10], [90, 12], [12, 68]];參考;blue, white\n"
        ).encode(),
        unicodedata.normalize("NFD", CLEAN).encode(),
    ],
)
def test_a_sheet_as_people_save_it_reads_like_a_clean_one(folder, content):
    (folder / "sheet.csv").write_bytes(content)
    assert essence(folder / "sheet.csv") == [("007", "São 澳門.png", CORNERS, "reference", "blue, white")]


def test_a_workbook_keeps_its_leading_zeros(folder):
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    sheet = book.create_sheet()
    for row in (["My tiles"], [], ["Id", "IMAGE", "corners"], [7, "São 澳門.png", "10,5 10 90 12 88 70 12 68"]):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(folder / "sheet.xlsx")
    assert essence(folder / "sheet.xlsx") == [("007", "São 澳門.png", CORNERS, "train", "")]


def test_an_encoding_that_would_be_a_guess_is_named(folder):
    (folder / "sheet.csv").write_bytes("image\nSão.png\n".encode("cp1252"))
    with pytest.raises(InputError, match=r"line 2.*UTF-8"):
        read_rows([folder / "sheet.csv"])


@given(
    st.lists(
        st.text(st.characters(exclude_categories=["Cs", "Cc"])).map(str.strip).filter(bool), min_size=1, max_size=4
    )
)
def test_any_text_survives_a_sheet_and_is_never_a_formula(tmp_path_factory, cells):
    cells += ["=1+1", "'=2", "@x", "-3"]
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(text := as_csv(["image"] * len(cells), [cells]), newline="")
    assert read_table(path, lambda header: "image" in header)[1][1] == cells
    assert not any(cell[0] in "=+-@" for cell in list(csv.reader(io.StringIO(text)))[1])


@given(st.text("0123456789 ,.;[]-einf", max_size=40))
def test_corners_are_read_or_refused_but_never_crash(text):
    try:
        corners = parse_corners(text)
    except ValueError as error:
        assert "corners" in str(error)
    else:
        assert corners is None or len(corners) == 4


def test_ids_come_from_the_file_and_corners_and_not_from_the_row_order(folder):
    lines = ["São 澳門.png,0 0 40 0 40 40 0 40", "São 澳門.png,40 0 80 0 80 40 40 40"]
    for order in (lines, lines[::-1]):
        (folder / "sheet.csv").write_text("\n".join(["image,corners", *order]))
        assert {row.id: row.corners[0][0] for row in read(folder / "sheet.csv")} == {
            "São 澳門-20-20": 0,
            "São 澳門-60-20": 40,
        }


def test_the_normalised_sheet_reads_back_with_its_other_columns(folder):
    (folder / "sheet.csv").write_text("Foto;Shelf\nSão 澳門.png;=B2\n")
    (folder / "again.csv").write_text(to_csv(read(folder / "sheet.csv"), folder))
    assert read(folder / "again.csv")[0].extra == {"Shelf": "=B2"}


def test_check_lists_every_problem_with_its_row_and_a_remedy(folder):
    (folder / "cut.png").write_bytes((folder / "São 澳門.png").read_bytes()[:70])
    bad = {
        "a,gone.png,,": "No such file",
        "b,cut.png,,": "truncated",
        "A,São 澳門.png,,": "duplicate id",
        "c,São 澳門.png,0 0 500 0 500 500 0 500,": "outside",
        "d,São 澳門.png,0 0 20 20 40 40 60 60,": "degenerate",
        "../e,São 澳門.png,,": "cannot name a file",
        "f,São 澳門.png,,radial": "symmetry 'radial'",
        "g,São 澳門.png,,none,stray": "more cells",
        "h,,,": "image is empty",
    }
    (folder / "sheet.csv").write_text(
        "\n".join(
            ["id,image,corners,symmetry,rol", *(f"{line}," if "stray" not in line else f"{line},x" for line in bad)]
        )
    )
    lines = azulejo("check", folder / "sheet.csv", check=False).stderr.splitlines()
    for number, words in enumerate(["looks like 'role'", *bad.values()], 1):
        assert any(f"sheet.csv, row {number}:" in line and words in line and ";" in line for line in lines), words
    assert any("no reference" in line for line in lines)


PERCENT = [[x, y * 1.25] for x, y in CORNERS]
REGION = {"original_width": 100, "original_height": 80, "value": {"points": PERCENT[::-1], "polygonlabels": ["Floral"]}}
EXPORTS = {
    "label studio": [
        {
            "data": {"image": "/data/upload/1/0a1b2c3d-S%C3%A3o%20%E6%BE%B3%E9%96%80.png"},
            "annotations": [{"result": [REGION]}],
            "predictions": [{"result": [REGION]}],
        }
    ],
    "coco": {
        "images": [{"id": 3, "file_name": "São 澳門.png", "width": 100, "height": 80}],
        "categories": [{"id": 1, "name": "floral"}],
        "annotations": [{"id": 1, "image_id": 3, "category_id": 1, "segmentation": [sum(CORNERS + CORNERS[:1], [])]}],
    },
    "labelme": {"imagePath": "C:\\photos\\São 澳門.png", "shapes": [{"label": "floral", "points": CORNERS}]},
}


@pytest.mark.parametrize("tool", EXPORTS)
def test_exports_give_the_same_tile(folder, tool):
    (folder / "export.json").write_text(json.dumps(EXPORTS[tool]))
    assert [(row.image, row.corners, row.motif) for row in read(folder / "export.json")] == [
        (folder / "São 澳門.png", CORNERS, "floral")
    ]


def test_a_run_length_mask_is_reported_and_a_box_is_read(folder):
    entries = [
        {"id": 1, "image_id": 3, "segmentation": {"counts": "x"}},
        {"id": 2, "image_id": 3, "bbox": [10, 20, 30, 40]},
    ]
    (folder / "export.json").write_text(json.dumps(EXPORTS["coco"] | {"annotations": entries}))
    rows, (problem,) = read_rows([folder / "export.json"])
    assert rows[1].corners == [[10, 20], [40, 20], [40, 60], [10, 60]]
    assert "annotation 1: a run-length mask" in str(problem)


def test_a_folder_gives_captions_outlines_and_a_note_for_the_rest(tmp_path):
    for name in ("10_blue tile/a.png", "set/b.png", "c.png", "d.JPG", ".thumbnails/e.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("RGB", (100, 80)).save(tmp_path / name)
    (tmp_path / "10_blue tile/a.txt").write_text("a rosette\n")
    (tmp_path / "set/metadata.jsonl").write_text('{"file_name": "b.png", "text": "a star"}\n')
    (tmp_path / "c.json").write_text(json.dumps(EXPORTS["labelme"] | {"imagePath": "c.png"}))
    (tmp_path / "f.cr2").write_text("")
    rows, (note,) = read_rows([tmp_path])
    assert {row.id: (row.caption, row.corners) for row in rows} == {
        "a": ("a rosette", "whole"),
        "b": ("a star", "whole"),
        "c": ("", CORNERS),
        "d": ("", None),
    }
    assert "note: skipped f.cr2" in str(note)
