"""A collection that grows by batches, and sheets that come from R and Excel."""

import csv
import datetime
import shutil

import numpy as np
import openpyxl
import pytest
from PIL import Image
from studies import ROOT, azulejo

from azulejo.collection.motifs import propose_motifs
from azulejo.collection.sheet import read_rows


def rows_of(folder):
    return {row["id"]: row for row in csv.DictReader((folder / "annotations.csv").read_text("utf-8-sig").splitlines())}


def batch(folder, seeds, painted):
    folder.mkdir()
    for seed in seeds:
        Image.fromarray(painted(("floral", "scroll", "geometric")[seed % 3], seed=seed)).save(folder / f"{seed}.png")
    return folder


def test_a_second_batch_keeps_earlier_decisions_and_holds_out_its_share(tmp_path, painted):
    out = tmp_path / "out"
    azulejo("align", batch(tmp_path / "first", range(6), painted), "--whole", "--out", out)
    first = rows_of(out)
    azulejo("align", batch(tmp_path / "second", range(10, 22), painted), "--whole", "--out", out)
    rows = rows_of(out)
    assert {name: rows[name] for name in first} == first
    new = {row["design"]: row["role"] for row in rows.values() if row["design"] not in first}
    assert 0.2 <= list(new.values()).count("test") / len(new) <= 0.35


def test_credits_join_by_file_name_from_another_folder_now_or_later(tmp_path, painted):
    photos, out = batch(tmp_path / "photos", range(3), painted), tmp_path / "out"
    (tmp_path / "notes").mkdir()
    (credits := tmp_path / "notes/credits.csv").write_text("image,author\n0.png,Ana\nelsewhere/9.png,Rui\n")
    said = azulejo("align", photos, credits, "--whole", "--out", out).stderr
    assert [row["credit"] for row in rows_of(out).values()] == ["Ana", "", ""] and "name no photo that is here" in said
    credits.write_text("image,author,licence\n0.png,Eva,CC0\nC:\\trip\\1.PNG,Rui,\n")
    assert "2 rows got a credit" in azulejo("align", credits, "--whole", "--out", out).stdout
    assert [(row["credit"], row["license"]) for row in rows_of(out).values()] == [("Ana", "CC0"), ("Rui", ""), ("", "")]


def test_new_rows_get_captions_earlier_ones_only_on_request_and_a_person_s_text_stays(tmp_path, painted):
    photos, sheet = batch(tmp_path / "photos", (0, 3, 6), painted), tmp_path / "out/annotations.csv"
    sheet.parent.mkdir()
    sheet.write_text("id,image,corners,caption,motif\n0,../photos/0.png,whole,,floral\n3,../photos/3.png,whole,mine,\n")
    azulejo("align", photos, "--whole", "--out", sheet.parent)
    assert [row["caption"] for row in rows_of(sheet.parent).values()] == [
        "",
        "mine",
        "blue and white azulejo tile, central symmetry",
    ]
    sheet.write_text(sheet.read_text().replace("white azulejo", "white Porto", 1))
    azulejo("align", photos, "--whole", "--captions", "--out", sheet.parent)
    captions = [row["caption"] for row in rows_of(sheet.parent).values()]
    assert captions == [
        "blue and white azulejo tile, floral ornament, central symmetry",
        "mine",
        "blue and white Porto tile, central symmetry",
    ]


def test_motifs_are_proposed_only_while_the_rule_holds_for_the_user_s_own_labels():
    rng = np.random.default_rng(0)
    embeddings = np.repeat(np.eye(2), 20, axis=0) + rng.normal(0, 0.05, (40, 2))
    motifs = (["floral"] * 12 + ["pattern"] * 8) + (["sign"] * 12 + ["unknown"] * 8)
    assert propose_motifs(embeddings, motifs) == {
        at: "floral" if at < 20 else "sign" for at in (*range(12, 20), *range(32, 40))
    }
    assert not propose_motifs(rng.normal(size=(40, 16)), motifs)
    assert not propose_motifs(embeddings, [motif.replace("sign", "floral") for motif in motifs])


@pytest.fixture
def read(tmp_path):
    shutil.copy(ROOT / "data/photos/floral-09.jpg", tmp_path / "a.jpg")

    def read_as(name, lines, formats=()):
        if name.endswith(".csv"):
            (tmp_path / name).write_text("\n".join(",".join(line) for line in lines))
        else:
            book = openpyxl.Workbook()
            for line in lines:
                book.active.append(line)
            for cell, number_format in formats:
                book.active[cell].number_format = number_format
            book.save(tmp_path / name)
        rows, problems = read_rows([tmp_path / name])
        return rows, [str(problem) for problem in problems]

    return read_as


@pytest.mark.parametrize("name", ["tiles.csv", "tiles.xlsx"])
@pytest.mark.parametrize("nothing", ["NA", "NaN", "NULL"])
def test_a_word_for_no_value_is_an_empty_cell(read, name, nothing):
    header = ["id", "image", "design", "domain", "caption", "role"]
    rows, problems = read(name, [header, *([own, "a.jpg", *[nothing] * 4] for own in "xy")])
    assert [(row.design, row.domain, row.caption) for row in rows] == [("x", "azulejo", ""), ("y", "azulejo", "")]
    assert not problems


@pytest.mark.parametrize("column", ["design", "split", "is_test"])
@pytest.mark.parametrize(
    ("name", "cell", "cause"),
    [
        ("t.csv", "#N/A", "error #N/A"),
        ("t.csv", "#VALOR!", "error"),
        ("t.xlsx", "#REF!", "error"),
        ("t.xlsx", "=1=1", "no stored result"),
    ],
)
def test_a_cell_that_has_lost_its_value_is_named_where_it_decides_anything(read, column, name, cell, cause):
    problems = read(name, [["image", column, "remarks"], ["a.jpg", cell, cell]])[1]
    (fault,) = (problem for problem in problems if "note:" not in problem)
    assert f"row 2: its {column} " in fault and cause in fault


def test_accession_numbers_are_read_as_excel_shows_them_and_a_date_is_named(read):
    lines = [["id", "image"], *([own, "a.jpg"] for own in (1995.1, 1995.01, 7, datetime.datetime(2027, 8, 1)))]
    rows, problems = read("t.xlsx", lines, [("A2", "0.000"), ("A3", "0.000"), ("A4", "000")])
    assert [row.id for row in rows[:3]] == ["1995.100", "1995.010", "007"]
    assert len(problems) == 1 and "row 5: note: its id" in problems[0]
