"""How quick the review page is with 5,000 tiles, as a multiple of its times with 50."""

import shutil
import tempfile
import threading
import time
from pathlib import Path
from statistics import median

from common import ROOT
from playwright.sync_api import Page, sync_playwright

from azulejo.files.spreadsheet import as_csv
from azulejo.review.server import ReviewServer

TILES_PER_PHOTO = 5
_TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def write_sheet(folder: Path, count: int) -> Path:
    photos, rows = sorted((ROOT / "data/photos").glob("*.jpg")), []
    for number in range(count):
        name, left = f"{number // TILES_PER_PHOTO}.jpg", 20 + 70 * (number % TILES_PER_PHOTO)
        shutil.copy(photos[number // TILES_PER_PHOTO % len(photos)], folder / name)
        rows.append(
            [number, name, f"{left} 90 {left + 66} 90 {left + 66} 156 {left} 156", "train" if number else "reference"]
        )
    (folder / "sheet.csv").write_text(as_csv(["id", "image", "corners", "role"], rows))
    return folder / "sheet.csv"


def times(page: Page, address: str) -> dict[str, float]:
    started = time.perf_counter()
    page.goto(address)
    page.locator("polygon").first.wait_for()
    opening, keys, saves = time.perf_counter() - started, [], []
    for _ in range(7):
        started = time.perf_counter()
        page.keyboard.press("Enter")
        page.evaluate(_TWO_FRAMES)
        keys.append(time.perf_counter() - started)
        page.get_by_text("Saved", exact=True).wait_for()
        saves.append(time.perf_counter() - started)
    return {"opening": opening, "a key, until it shows": median(keys), "a key, until it is saved": median(saves)}


def main() -> None:
    found = {}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for count in (50, 5000):
            with tempfile.TemporaryDirectory() as scratch, ReviewServer(write_sheet(Path(scratch), count), 0) as server:
                threading.Thread(target=server.serve_forever, daemon=True).start()
                found[count] = times(page := browser.new_page(), server.address)
                page.close()
                server.shutdown()
    for name, small in found[50].items():
        large = found[5000][name]
        print(f"{name}: {small:.2f} s with 50 tiles, {large:.2f} s with 5,000 ({large / small:.1f} times)")


if __name__ == "__main__":
    main()
