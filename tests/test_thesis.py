"""What goes into a thesis, and to an examiner."""

import re
import shutil
import subprocess
import zipfile

import pandas as pd
import pytest
from PIL import Image
from studies import ROOT, azulejo, rules

from azulejo.report.latex import as_latex
from azulejo.report.plates import chosen_row
from azulejo.report.tables import shown


def test_a_plate_is_as_wide_as_the_text_and_shows_the_median_seed(finished):
    assert Image.open(finished.results / "figures/plate_img2img.png").width == pytest.approx(160 / 25.4 * 300, abs=1)
    metrics = finished.table("metrics").query("task == 'img2img' and reference == 'scroll-02' and seed.notna()")
    means = metrics.groupby("seed")["style_dist"].mean()
    assert set(chosen_row(metrics, "img2img", "scroll-02", None)["seed"]) == {means.sub(means.median()).abs().idxmin()}
    assert set(chosen_row(metrics, "img2img", "scroll-02", means.idxmax())["seed"]) == {means.idxmax()}


def test_labels_change_without_redrawing(least):
    method = next(iter(least.table("metrics")["method"]))
    least.configure(methods={method: {"label": "Nosso método"}})
    least.edit("scroll-02", label="Friso de Évora")
    assert not rules(least.run()) & {"train_lora", "generate", "features", "tile_features", "measures"}
    table = pd.read_csv(least.results / "report/tables/measures.csv")
    assert "Nosso método" in set(table["Method"]) and table["Holds for"].str.startswith("Friso de Évora").all()


def test_the_report_s_csv_files_hold_plain_numbers(finished):
    table = pd.read_csv(finished.results / "report/tables/comparisons.csv")
    numbers = table.filter(like="Difference")
    assert list(numbers.dtypes) == [float] * 3 and (numbers < 0).any().all()


def test_no_word_of_the_report_s_own_tables_is_broken(everything):
    tables = [path.read_text() for path in everything.results.glob("report/tables/*.tex")]
    broken = {word for table in tables for word in re.findall(r"\S*allowbreak\S*", table.partition("endfirsthead")[2])}
    assert len(tables) > 10 and not {word for word in broken if word.count("allowbreak") < 13}


def test_the_export_opens_whole_with_no_path_and_no_key(everything, open_page, tmp_path):
    azulejo("export", everything.results, "--out", out := tmp_path / "thesis.zip")
    with zipfile.ZipFile(out) as archive:
        names = archive.namelist()
        assert {"thesis/config.yaml", "thesis/provenance.json", "thesis/figures/plate_img2img.pdf"} < set(names)
        assert not [name for name in names if name.endswith(("key.csv", "rate.html"))]
        private = [str(folder).encode() for folder in (everything.path.parent, ROOT)]
        assert not [name for name in names for path in private if path in archive.read(name)]
        archive.extractall(tmp_path)
    page = open_page(report := tmp_path / "thesis/report/index.html")
    links = page.evaluate(
        "[...document.querySelectorAll('img, a')].map(e => e.getAttribute('src') ?? e.getAttribute('href'))"
    )
    assert not [link for link in links if link[0] != "#" and not (report.parent / link).exists()]
    out.write_text("mine")
    assert "did not make it" in azulejo("export", everything.results, "--out", out, check=False).stderr


@pytest.mark.slow
def test_every_table_and_the_methods_compile_within_the_page(everything, tmp_path):
    shutil.copytree(everything.results / "report", tmp_path, dirs_exist_ok=True)
    odd = ["[a] *b $\\x{0} & 50% #_^~ <|>", "São João, Évora", "澳門", "W" * 150, "word " * 400]
    table = shown("odd", "Odd & text", {"Tile": odd, "Prompt": odd, "Mean": [-1.5] * 5})
    (tmp_path / "tables/odd.tex").write_text(as_latex(table, odd[0]))
    inputs = "".join(rf"\input{{tables/{path.name}}}" for path in tmp_path.glob("tables/*.tex"))
    (tmp_path / "thesis.tex").write_text(
        r"\documentclass[12pt]{article}\usepackage[a4paper,margin=25mm]{geometry}\usepackage{booktabs,longtable}"
        rf"\begin{{document}}{{\sloppy\input{{methods}}\par}}{inputs}"
        r"\bibliographystyle{plain}\bibliography{references}\end{document}"
    )
    latex = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "thesis"]
    for command in (latex, ["bibtex", "thesis"], latex, latex):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False)
        assert done.returncode == 0, done.stdout[-2000:]
    assert inputs.count("input") > 10 and not re.findall(r"Overfull .*|Citation .* undefined", done.stdout)
