"""The report and the rating page in Firefox, which Mozilla's own driver runs."""

import json
import os
import shutil
import socket

import pytest
from marionette_driver import By, Keys, Wait
from marionette_driver.marionette import Marionette

from azulejo.metrics.responses import read_answers


@pytest.fixture
def firefox(tmp_path):
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        assert not os.environ.get("CI"), "CI must test the pages"
        pytest.skip("no Firefox on PATH")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    saving = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path / "answers")}
    log = str(tmp_path / "firefox.log")
    driver = Marionette(bin=path, app="fxdesktop", port=port, headless=True, gecko_log=log, prefs=saving)
    driver.start_session()
    yield driver
    profile = driver.instance.profile
    driver.cleanup()
    profile.cleanup()


def show(firefox, page, width, folder):
    """In a frame, as no window of Firefox gets as narrow as a phone."""
    frame = f'<body style="margin: 0"><iframe src="{page.as_uri()}" width="{width}" height="760" frameborder="0">'
    (folder / "frame.html").write_text(frame)
    firefox.set_window_rect(width=1400, height=900)
    firefox.navigate((folder / "frame.html").as_uri())
    firefox.switch_to_frame(0)


def value(firefox, expression):
    return firefox.execute_script(f"return {expression}", sandbox=None)


def fits(firefox, width):
    return value(firefox, "document.documentElement.scrollWidth") <= value(firefox, "innerWidth") == width


@pytest.mark.parametrize("width", [1280, 375])
def test_the_report_answers_on_its_first_screen_and_its_lightbox_opens(finished, firefox, width, tmp_path):
    show(firefox, finished.results / "report/index.html", width, tmp_path)
    assert fits(firefox, width) and value(firefox, "document.querySelector('.tile img').naturalWidth") == 64
    answer = firefox.find_element(By.CSS_SELECTOR, ".answer")
    assert "Faithfulness. " in answer.text and answer.rect["y"] < 600
    firefox.find_element(By.CSS_SELECTOR, ".gallery .tile").click()
    firefox.actions.sequence("key", "keyboard").send_keys(Keys.ARROW_RIGHT * 2).perform()
    row = finished.table("metrics").query("method == 'lora'").iloc[0]
    assert firefox.find_element(By.CSS_SELECTOR, ".stage img").get_attribute("src").endswith(row["image"])


@pytest.mark.parametrize("width", [1280, 375])
def test_a_rater_keeps_their_place_and_saves_their_answers(everything, firefox, width, tmp_path):
    show(firefox, page := everything.results / "experiments/user_study/rate.html", width, tmp_path)
    firefox.find_element(By.ID, "start").click()
    count, buttons = (
        value(firefox, "document.querySelector('progress').max"),
        "#options button, #scale:not([hidden]) button",
    )
    for at in range(int(count)):
        if at == 3:
            show(firefox, page, width, tmp_path)
            assert value(firefox, "document.querySelector('progress').value") == 3 and fits(firefox, width)
        value(firefox, f"document.querySelector({json.dumps(buttons)}).click()")
    firefox.find_element(By.ID, "save").click()
    Wait(firefox, 20).until(lambda _: [path for path in tmp_path.glob("answers/*.json") if path.stat().st_size])
    assert len(read_answers(tmp_path / "answers")) == count
