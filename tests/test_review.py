"""`azulejo review` in Chromium, and the sheet that it shares with other editors."""

import csv
import shutil
import signal
import subprocess
import threading
import urllib.error
import urllib.request

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from studies import BIN, ROOT, azulejo

from azulejo.collection.editing import Change, SheetFile
from azulejo.errors import InputError
from azulejo.files.masks import read_mask
from azulejo.geometry import quads
from azulejo.review.server import ReviewServer

SHEET = """Tiles of Macao;;;;;;
ID;Foto;Cantos;Função;design;found;Shelf
a1;floral-09.jpg;60 30 190 30 190 160 60 160;train;a;wall;'=A1
a2;floral-09.jpg;200 30 330 30 330 160 200 160;train;a;wall;
a3;floral-09.jpg;60 170 190 170 190 300 60 300;review;x;wall;
b;scroll-02.jpg;62 32 346,2 23,8 339,4 309,4 68 302;reference;;object;7
a4;sign-08.jpg;40 60 200 60 200 220 40 220;review;a;object;
"""


@pytest.fixture
def sheet(tmp_path):
    for name in ("floral-09", "scroll-02", "sign-08"):
        shutil.copy(ROOT / f"data/photos/{name}.jpg", tmp_path)
    (tmp_path / "annotations.csv").write_bytes(SHEET.replace("\n", "\r\n").encode("utf-8-sig"))
    return tmp_path / "annotations.csv"


@pytest.fixture
def server(sheet):
    with ReviewServer(sheet, 0) as own:
        threading.Thread(target=own.serve_forever, args=[0.02], daemon=True).start()
        yield own
        own.shutdown()


@pytest.fixture
def tab(server, browser):
    context, faults = browser.new_context(viewport={"width": 1400, "height": 850}), []

    def open_tab():
        page = context.new_page()
        page.set_default_timeout(15_000)
        page.on("pageerror", faults.append)
        page.goto(server.address)
        page.locator("polygon").first.wait_for()
        return page

    yield open_tab
    context.close()
    assert not faults


def rows_in(sheet):
    return {row["ID"]: row for row in csv.DictReader(sheet.read_text("utf-8-sig").splitlines()[1:], delimiter=";")}


def saved(page, sheet, column="Função"):
    expect(page.locator("#saved")).to_have_text("Saved", timeout=15_000)
    return {name: row.get(column) for name, row in rows_in(sheet).items()}


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def on_screen(page, x, y):
    return page.evaluate(
        """([x, y]) => {
            const point = new DOMPoint(x, y).matrixTransform(document.querySelector("svg").getScreenCTM());
            return [point.x, point.y];
        }""",
        [x, y],
    )


def drag(page, start, end, release=True):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end), steps=4)
    if release:
        page.mouse.up()


def corners_in(page, sheet):
    return {
        name: np.array(text.split(), float).reshape(4, 2)
        for name, text in saved(page, sheet, "Cantos").items()
        if name[0] == "a" and name != "a4"
    }


def test_a_wall_s_grid_is_shifted_bent_halved_and_doubled_as_one_and_each_is_one_undo(tab, sheet):
    page = tab()
    before, text = corners_in(page, sheet), rows_in(sheet)
    press(page, "r")
    expect(page.locator("circle")).to_have_count(4)
    drag(page, (120, 100), (140, 90))
    shifted = corners_in(page, sheet)
    assert all(np.abs(shifted[name] - before[name] - (20, -10)).max() < 1.5 for name in before)
    handle = [float(page.locator("circle").first.get_attribute(name)) for name in ("cx", "cy")]
    drag(page, handle, np.add(handle, (-30, 10)))
    bent = corners_in(page, sheet)
    assert np.abs(bent["a1"][0] - shifted["a1"][0] - (-30, 10)).max() < 2
    assert (
        1 < np.abs(bent["a2"][0] - shifted["a2"][0]).max() < 25 and np.abs(bent["a2"][1] - shifted["a2"][1]).max() < 2
    )
    press(page, "h")
    quarters = corners_in(page, sheet)
    assert len(quarters) == 12 and quads.area(quarters["a1"]) == pytest.approx(quads.area(bent["a1"]) / 4, rel=0.15)
    assert sorted(saved(page, sheet).values()).count("train") == 8
    press(page, "Shift+H")
    expect(page.locator("polygon")).to_have_count(3)
    assert all(quads.overlap(own, bent[name]) > 0.85 for name, own in corners_in(page, sheet).items())
    for earlier in (quarters, bent, shifted, before):
        press(page, "Control+z")
        now = corners_in(page, sheet)
        assert now.keys() == earlier.keys() and all(np.allclose(now[name], earlier[name]) for name in now)
    assert rows_in(sheet)["a1"]["Shelf"] == text["a1"]["Shelf"]


def test_a_cell_that_is_shifted_out_of_the_photo_is_dropped_and_spares_stay_spare(tab, sheet):
    sheet.write_bytes(sheet.read_bytes().replace(b"60 300;review", b"60 300;spare"))
    page = tab()
    press(page, "w")
    assert saved(page, sheet)["a3"] == "spare"
    press(page, "Shift+W", "w")
    assert list(saved(page, sheet).values())[:3] == ["train", "train", "spare"]
    press(page, "r")
    expect(page.locator("circle")).to_have_count(4)
    drag(page, (120, 100), (220, 100))
    assert list(saved(page, sheet).values())[:3] == ["train", "dropped", "spare"]


def test_one_key_decides_a_photo_a_wall_or_a_design_and_undo_brings_all_back(tab, sheet):
    page, before = tab(), {name: row["Função"] for name, row in rows_in(sheet).items()}
    press(page, "Enter", "d", "a")
    assert list(saved(page, sheet).values()) == ["train", "train", "dropped", "dropped", "train"]
    press(page, "ArrowUp", "a", "Shift+G")
    assert list(saved(page, sheet).values()) == ["dropped", "dropped", "dropped", "reference", "dropped"]
    press(page, "ArrowUp", "ArrowUp", "w")
    assert list(saved(page, sheet).values()) == ["train", "train", "train", "reference", "dropped"]
    press(page, *["Control+z"] * 6)
    assert saved(page, sheet) == before
    press(page, "Control+Shift+Z")
    assert saved(page, sheet) == before | {"a3": "dropped"}
    text = sheet.read_bytes()
    assert (
        text.startswith("Tiles of Macao;".encode("utf-8-sig"))
        and b"346,2 23,8" in text
        and b";'=A1;" in text
        and b"\r\n" in text
    )


def test_holding_out_a_tile_holds_out_its_design_and_shows_the_copies(tab, sheet):
    page = tab()
    press(page, "ArrowRight", "3")
    assert list(saved(page, sheet).values()) == ["test", "test", "review", "reference", "review"]
    expect(page.locator("#design")).to_have_text("This design: 3 tiles in 2 photos")
    page.locator("#copies .crop").first.click()
    press(page, "a")
    assert saved(page, sheet)["a4"] == "test"


def test_cells_of_several_tiles_are_edited_at_once_and_stay_text(tab, sheet):
    page, text = tab(), '=<img src=x onerror=alert(1)>; "é"'
    page.keyboard.down("Shift")
    drag(page, (20, 10), (350, 150))
    page.keyboard.up("Shift")
    for label in ("Caption", "Credit", "Label"):
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_label("Domain").fill("Macao")
    page.locator("#tiles .crop").last.click()
    for column, cell in (("caption", f"'{text}"), ("credit", f"'{text}"), ("label", f"'{text}"), ("domain", "macao")):
        assert list(saved(page, sheet, column).values()) == [cell, cell, "", "", ""]


def test_a_corner_moves_by_as_much_as_the_pointer_under_a_loupe_and_cannot_fold(tab, sheet):
    page = tab()
    press(page, "ArrowRight", "+")
    page.wait_for_timeout(300)
    drag(page, (191, 161), (181, 151), release=False)
    expect(page.locator("#loupe")).to_be_visible()
    page.mouse.up()
    assert np.array(saved(page, sheet, "Cantos")["a1"].split(), float) == pytest.approx(
        [60, 30, 190, 30, 180, 150, 60, 160], abs=0.6
    )
    press(page, "0")
    drag(page, (120, 100), (110, 110))
    moved = saved(page, sheet, "Cantos")["a1"]
    assert np.array(moved.split(), float)[:2] == pytest.approx([50, 40], abs=0.6)
    drag(page, (170, 160), (20, 20))
    expect(page.locator("#alert")).to_contain_text("fold")
    assert saved(page, sheet, "Cantos")["a1"] == moved


def test_a_drawn_panel_waits_to_be_accepted_hides_no_outline_and_shows_its_problem(tab, sheet):
    page = tab()
    press(page, "n")
    drag(page, (20, 20), (380, 200))
    *_, new = saved(page, sheet)
    assert saved(page, sheet)[new] == "review"
    page.wait_for_function(
        "document.getElementById('crop').naturalWidth / document.getElementById('crop').naturalHeight > 1.9"
    )
    page.select_option("[name=symmetry]", "diagonal")
    expect(page.locator("#problems .fatal")).to_contain_text("needs a square", timeout=15_000)
    page.mouse.click(*on_screen(page, 120, 100))
    expect(page.locator("#chosen")).to_have_text("a1")
    press(page, "Control+z", "Control+z")
    assert new not in saved(page, sheet)


def test_keeping_a_photo_keeps_what_the_user_drew_and_drops_the_finder_s_doubts(tab, sheet):
    page = tab()
    press(page, "f", "Enter")
    roles = saved(page, sheet)
    assert (roles["a3"], list(roles.values())[5:]) == ("dropped", ["train"])


def test_a_painted_mask_is_one_that_restore_reads(tab, sheet):
    page = tab()
    press(page, "ArrowDown", "m")
    page.locator("polygon[data-id=b]").wait_for()
    for y in (100, 200):
        with page.expect_request("**/edit"):
            drag(page, (100, y), (200, y))
    lost = read_mask(sheet.parent / saved(page, sheet, "mask")["b"], (340, 400))
    assert lost[100, 150] and lost[200, 150] and not lost[150, 150]
    press(page, "Control+z")
    assert not read_mask(sheet.parent / saved(page, sheet, "mask")["b"], (340, 400))[200, 150]


def test_two_tabs_a_spreadsheet_and_align_lose_nothing_of_each_other(tab, sheet):
    first, second = tab(), tab()
    second.route("**/state?*", lambda route: route.abort())
    for page, field, text in ((first, "Caption", "mine"), (second, "Credit", "Ana")):
        press(page, "ArrowRight")
        with page.expect_response("**/edit"):
            page.get_by_label(field).fill(text)
            press(page, "Enter")
    second.get_by_label("Caption").fill("theirs")
    press(second, "Enter")
    expect(second.locator("#alert")).to_contain_text("the caption of 'a1' was changed elsewhere")
    (lock := sheet.with_name(".~lock.annotations.csv#")).touch()
    press(first, "d")
    expect(first.locator("#saved")).to_contain_text("1 not saved yet: annotations.csv is open in a spreadsheet")
    sheet.write_bytes(sheet.read_bytes().replace(b";7", b";8"))
    lock.unlink()
    assert saved(first, sheet)["a1"] == "dropped"
    azulejo("align", ROOT / "data/photos/figure-05.jpg", "--whole", "--out", sheet.parent)
    expect(first.locator(".photo")).to_have_count(4)
    press(first, "2")
    rows = saved(first, sheet) and rows_in(sheet)
    assert [rows["a1"][column] for column in ("caption", "credit", "Função")] == ["mine", "Ana", "validation"]
    assert rows["b"]["Shelf"] == "8" and "figure-05" in rows


def test_typing_and_strokes_outlast_a_reload_and_undo_takes_back_only_the_last_stroke(tab, sheet):
    page = tab()
    press(page, "ArrowDown", "m")
    page.locator("polygon[data-id=b]").wait_for()
    held = []
    page.route("**/stroke", lambda route: held.append(route))
    for y in (100, 200):
        drag(page, (100, y), (200, y))
    expect(page.locator("#saved")).to_have_text("Saving…")
    page.reload()
    page.unroute("**/stroke")
    for route in held[1:]:
        route.continue_()
    expect(page.locator("[data-act=undo]")).to_be_enabled(timeout=15_000)
    assert read_mask(sheet.parent / saved(page, sheet, "mask")["b"], (340, 400))[[100, 200], 150].all()
    press(page, "ArrowDown", "m")
    page.locator("polygon[data-id=b]").wait_for()
    drag(page, (100, 250), (200, 250))
    press(page, "Control+z")
    expect(page.locator("[data-act=redo]")).to_be_enabled()
    assert read_mask(sheet.parent / saved(page, sheet, "mask")["b"], (340, 400))[[200, 250], 150].tolist() == [1, 0]
    page.get_by_label("Caption").press_sequentially("half a thou")
    expect(page.locator("#saved")).to_have_text("Typing…")
    page.reload()
    page.wait_for_function("() => !Object.keys(localStorage).length")
    assert saved(page, sheet, "caption")["b"] == "half a thou"


def test_edits_made_while_the_server_is_down_are_saved_by_the_next(sheet, browser):
    def serve():
        process = subprocess.Popen([BIN / "azulejo", "review", sheet], stdout=subprocess.PIPE, text=True)
        return process, process.stdout.readline().split()[1]

    context, (process, address) = browser.new_context(), serve()
    try:
        old = context.new_page()
        old.goto(address)
        old.locator("polygon").first.wait_for()
        process.terminate()
        process.wait()
        press(old, "d")
        expect(old.locator("#saved")).to_contain_text("1 not saved yet: azulejo review does not answer")
        process, address = serve()
        expect(old.locator("#saved")).to_contain_text("was started again")
        new = context.new_page()
        new.goto(address)
        expect(new.locator("#counts")).to_contain_text("3 dropped", timeout=15_000)
        assert list(saved(new, sheet).values())[:3] == ["dropped"] * 3
    finally:
        process.terminate()
        context.close()


def test_a_double_click_or_a_stray_key_decides_nothing_unseen(tab, sheet):
    page = tab()
    page.locator("[data-act=whole]").dblclick()
    assert len(saved(page, sheet)) == 6
    press(page, "Control+z", "Escape")
    page.locator("[data-act=keep]").dblclick()
    assert [cell for cell in saved(page, sheet, "reviewed").values() if cell] == ["yes"] * 3
    press(page, "ArrowRight")
    page.locator("[name=role]").focus()
    press(page, "d", "4", "Escape")
    assert saved(page, sheet)["b"] == "reference"
    press(page, "ArrowUp", "ArrowRight", "4", "ArrowRight", "1")
    expect(page.locator("#alert")).to_contain_text("'a1' of this design is a reference")
    assert list(saved(page, sheet).values())[:2] == ["reference", "test"]


def test_a_corrected_outline_is_kept_a_dropped_one_stays_out_and_a_held_out_photo_trains_nothing(tab, sheet):
    page = tab()
    press(page, "ArrowRight", "3", "d", "ArrowLeft", "ArrowRight", "ArrowLeft")
    expect(page.locator("#chosen")).to_have_text("a3")
    drag(page, (120, 230), (150, 230), release=False)
    press(page, "Escape")
    page.mouse.up()
    press(page, "Shift+ArrowRight", "Shift+ArrowDown", "Escape", "a")
    assert saved(page, sheet, "Cantos")["a3"].startswith("61 171 191 171")
    assert list(saved(page, sheet).values())[:3] == ["dropped", "test", "test"]


def test_designs_are_joined_and_split_by_one_key_and_keep_their_side(tab, sheet):
    page = tab()
    press(page, "ArrowLeft", "3", "Control+a", "j")
    assert list(saved(page, sheet, "design").values()) == ["a", "a", "a", "", "a"]
    assert list(saved(page, sheet).values())[:3] == ["test"] * 3
    press(page, "Escape", "ArrowRight")
    page.get_by_label("Design").fill("")
    press(page, "Enter")
    assert (saved(page, sheet, "design")["a1"], saved(page, sheet)["a1"]) == ("a1", "test")


def test_the_grid_labels_a_range_proposes_the_rest_and_undoes_each_step(tab, sheet, painted):
    names = [f"{motif}{seed:x}" for seed in range(16) for motif in ("floral", "sign")]
    for name in names:
        Image.fromarray(painted(name[:-1], "d4" if "floral" in name else "none", seed=int(name[-1], 16))).save(
            sheet.with_name(f"{name}.png")
        )
    caption = "blue azulejo tile, no symmetry"
    sheet.write_text(
        "Tiles\nID;Foto;Cantos;Função;caption;proposed_caption\n"
        + "".join(
            f"{name};{name}.png;whole;train;{'mine' if name == 'sign0' else caption};{caption}\n" for name in names
        )
    )
    page = tab()
    press(page, "v")
    expect(page.locator("#designs-hint")).to_contain_text("32 designs, sorted by likeness", timeout=90_000)
    order = page.locator(".design").evaluate_all("(all) => all.map((one) => one.title)")
    assert sum(one[:-1] != other[:-1] for one, other in zip(order, order[1:], strict=False)) <= 2, order
    for motif in ("floral", "sign"):
        start = next(at for at in range(20) if all(motif in name for name in order[at : at + 13]))
        page.locator(".design").nth(start).click()
        press(page, *["Shift+ArrowRight"] * 12)
        page.get_by_role("button", name=motif, exact=True).click()
    expect(page.locator(".design .proposed")).to_have_count(6)
    press(page, "Control+a", "p")
    assert saved(page, sheet, "motif") == {name: name[:-1] for name in names}
    captions = saved(page, sheet, "caption")
    assert (captions["floral0"], captions["sign0"]) == ("blue azulejo tile, floral ornament, no symmetry", "mine")
    page.select_option("#by-motif", "sign")
    expect(page.locator(".design")).to_have_count(16)
    page.locator(".design[title=sign5]").click()
    press(page, "s")
    expect(page.locator(".design").first).to_have_attribute("title", "sign5")
    press(page, "Control+a", "j")
    expect(page.locator(".design")).to_have_count(1)
    press(page, "Shift+J")
    expect(page.locator(".design")).to_have_count(16)
    press(page, "Control+a", "d", "Enter")
    assert list(saved(page, sheet).values()).count("dropped") == 16
    press(page, *["Control+z"] * 4)
    assert (
        list(saved(page, sheet, "motif").values()).count("unknown") == 6
        and "dropped" not in saved(page, sheet).values()
    )


def test_edits_at_the_same_moment_all_land_and_ids_stay_when_corners_move(sheet):
    sheet.write_text(
        "image,corners\n" + "".join(f"sign-08.jpg,{x} 0 {x + 20} 0 {x + 20} 20 {x} 20\n" for x in range(0, 160, 20))
    )
    changes = [
        Change(f"sign-08-{x + 10}-10", {"caption": ""}, {"caption": str(x), "corners": "0 0 90 0 90 90 0 90"})
        for x in range(0, 160, 20)
    ]
    threads = [threading.Thread(target=SheetFile(sheet).apply, args=[[change]]) for change in changes]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    rows, before = csv.DictReader(sheet.read_text().splitlines()), sheet.read_bytes()
    assert [(row["id"], row["caption"]) for row in rows] == [(change.id, change.after["caption"]) for change in changes]
    with pytest.raises(InputError, match="role 'tset' is unknown"):
        SheetFile(sheet).apply(
            [Change(changes[0].id, {}, {"caption": "x"}), Change(changes[1].id, {}, {"role": "tset"})]
        )
    assert sheet.read_bytes() == before


def test_the_command_serves_on_loopback_only_to_who_has_its_address(sheet):
    def status(address, **options):
        try:
            return (
                urllib.request.build_opener(urllib.request.ProxyHandler({}))
                .open(urllib.request.Request(address, **options))
                .status
            )
        except urllib.error.HTTPError as error:
            return error.code

    with subprocess.Popen([BIN / "azulejo", "review", sheet.parent], stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().split()[1]
            top = address.rsplit("/", 2)[0]
            # As through a tunnel, whose port is another.
            assert address.startswith("http://127.0.0.1:") and status(address, headers={"Host": "localhost:9"}) == 200
            assert status(f"{top}/state") == status(f"{top}/x/edit", data=b"[]") == 403
            shutil.copy(sheet.with_name("sign-08.jpg"), sheet.with_name("private.jpg"))
            assert (status(f"{address}photo?file=sign-08.jpg"), status(f"{address}photo?file=private.jpg")) == (
                200,
                409,
            )
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0
