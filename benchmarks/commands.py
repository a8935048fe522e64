"""Every command, and the reruns that users wait for, from a cold start on a small and on a large input.

python benchmarks/commands.py results/pocket      after `make run`; it works on a copy
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from common import ROOT, command, real_tiles, shared, snakemake
from PIL import Image
from playwright.sync_api import sync_playwright

from azulejo.files.png import write_png


def commands(folder: Path) -> dict[str, list[str]]:
    """By command, its arguments for the small and the large input."""
    tiles = real_tiles(512)
    for row, tile in tiles:
        write_png(folder / f"real/{row.id}.png", tile)
    for name in ("field", "tiles"):
        (folder / name).symlink_to(shared(name))
    central = next(f"real/{row.id}.png" for row, _ in tiles if row.symmetry == "central")
    photos = [path.relative_to(folder).as_posix() for path in sorted((folder / "field").rglob("*.jpg"))]
    chip, drawn = "results/restored/floral-01", "results/images/text2img"
    return {
        "--version": [""],
        "check": ["data/annotations.csv", "tiles/annotations.csv"],
        "align": [f"{photos[0]} --whole --out a1", f"{' '.join(photos[:30])} --out a2"],
        "score": [f"{central} --reference {central} --out s1.parquet", f"{drawn}/lora --real real --out s2.parquet"],
        "restore": [f"{chip}/before.png --out r1.png", f"{central} --mask mask.png --out r2.png"],
        "generate": ["scrolls --samples 1 --out g1", "scrolls --samples 32 --study results --out g2"],
        "wall": [f"{chip}/after.png --out w1.png", f"{central} --rows 12 --columns 20 --out w2.pdf"],
        "export": ["results --out study.zip"],
        "clean": ["results"],
        "compare": ["results results --out compared"],
    }


def report_opens_in(page: Path) -> float:
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"]).new_page()
        started = time.perf_counter()
        tab.goto(page.as_uri())
        return time.perf_counter() - started


def main(results: Path, folder: Path) -> None:
    shutil.copytree(results, folder / "results")
    shutil.copytree(ROOT / "data", folder / "data")
    config, sheet = {"results": "results"}, folder / "data/annotations.csv"
    snakemake(folder, config, "-c2")
    print(f"snakemake -n: {snakemake(folder, config, '-n')}")
    sheet.write_text(sheet.read_text().replace("drawn by", "painted by", 1))
    print(f"A rerun after a credit changed: {snakemake(folder, config, '-c2')}")
    weighted = config | {"style": {"weights": {"color": 2}}}
    print(f"A rerun after the style weights changed: {snakemake(folder, weighted, '-c2')}")
    print(f"The report opens in {report_opens_in(folder / 'results/report/index.html'):.1f} s", flush=True)
    Image.open(folder / "results/restored/floral-01/mask.png").resize((512, 512)).save(folder / "mask.png")
    for name, inputs in commands(folder).items():
        print(f"{name}:", "; ".join(str(command(folder, "azulejo", name, *own.split())) for own in inputs), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
