import json

import pytest
from studies import LEAST

from azulejo.metrics.responses import read_answers
from azulejo.report.labels import CONTROLS, number


def fits_its_width(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("width", [1280, 375])
def test_the_report_opens_with_pictures_and_every_link_works(everything, open_page, width):
    page = open_page(everything.results / "report/index.html", width)
    assert page.locator(".tile").first.bounding_box()["y"] < 600 and fits_its_width(page)
    names = page.locator(".gallery").first.locator(".names > *").all_inner_texts()
    assert names[:3] == ["Input", "Base model", "LoRA"] and len(names) == 7
    answer = page.locator(".answer").inner_text()
    assert all(f"{question}. " in answer for question in ("Style", "Faithfulness", "Structure", "Limits"))
    ssim = everything.table("summary").query("task == 'img2img' and measure == 'ssim' and reference == ''")
    best = ssim.loc[~ssim["method"].isin(CONTROLS), "mean"].max()
    assert f"keeps most of a tile that it redraws: {number(best)}" in answer
    links = page.evaluate(
        "[...document.querySelectorAll('img, a')].map(e => e.getAttribute('src') ?? e.getAttribute('href'))"
    )
    assert not [link for link in links if link[0] != "#" and not (everything.results / "report" / link).exists()]


def test_the_lightbox_works_from_the_keyboard_and_shows_true_scores(finished, open_page):
    page = open_page(finished.results / "report/index.html")
    page.locator(".gallery .tile").first.focus()
    for key in ("Enter", "ArrowRight", "ArrowRight", "ArrowDown", "v"):
        page.keyboard.press(key)
    row = finished.table("metrics").query("method == 'lora'").iloc[1]
    shown = dict(zip(*(page.locator(f"dialog {part}").all_inner_texts() for part in ("dt", "dd")), strict=True))
    assert (shown["Seed"], shown["SSIM ↑"]) == (str(row["seed"]), number(row["ssim"]))
    assert page.locator(f".stage img[src$='{row['image']}']").count() == 4
    assert "Synthetic" in page.locator("#shown-credit").inner_text()
    page.keyboard.press("Escape")
    assert page.locator("dialog").is_hidden()


def test_filters_and_the_wall_view(finished, open_page):
    page = open_page(finished.results / "report/index.html")
    page.select_option("[name=task]", "text2img")
    page.select_option("[name=reference]", "scroll-02")
    page.select_option("[name=view]", "wall")
    page.uncheck("[value=base]")
    page.reload()
    page.locator(".more:visible").click()
    assert page.locator(".gallery .tile:visible").count() == 3 * 6
    turns = (
        page.locator(".gallery .tile:visible")
        .first.locator("img")
        .evaluate_all("all => all.map(e => e.style.transform)")
    )
    assert (len(turns), len(set(turns))) == (16, 4)


def test_users_text_stays_text(study, open_page):
    text = "</script><img src=x onerror=alert(1)> $\\x{0} & 50%"
    study.edit("scroll-02", id="=a #1 'b' $x$", caption=text, credit=text, source="javascript:alert(1)")
    study.configure(**LEAST)
    study.run()
    page = open_page(study.results / "report/index.html")
    gallery = page.locator(".gallery").first
    assert gallery.inner_text().count(text) == 2 and gallery.locator("a").count() == 0
    page.wait_for_function("document.querySelector('.tile img').naturalWidth > 0")
    assert "'=a #1" in (study.results / "csci.csv").read_text()
    latex = (study.results / "report/tables/csci.tex").read_text().replace(r"\allowbreak{}", "")
    assert r"\$\textbackslash{}x\{0\} \& 50\%" in latex


def test_the_rating_page_is_blind_survives_a_reload_and_feeds_the_analysis(everything, open_page, tmp_path):
    study = everything.copy(tmp_path / "study")
    alone = (study.results / "experiments/user_study/rate.html").rename(tmp_path / "rate.html")
    assert not [word for word in ("lora_", "structured", "img2img", "floral-") if word in alone.read_text()]
    (study.path / "answers").mkdir()
    orders = []
    for attentive in (True, False):
        page = open_page(alone, 375)
        page.click("#start")
        questions = page.evaluate("state.questions")
        orders.append(questions)
        for at, question in enumerate(questions):
            if at == 5:
                page.reload()
                assert page.evaluate("state.answers.length") == 5 and fits_its_width(page)
            itself = question["options"][-1] == question["reference"]
            choice = f"#options button >> nth={int(itself == attentive)}"
            page.locator(choice if len(question["options"]) == 2 else f"#scale [value='{at % 5 + 1}']").dispatch_event(
                "click"
            )
        with page.expect_download() as download:
            page.click("#save")
        download.value.save_as(path := study.path / "answers" / download.value.suggested_filename)
        path.write_text(json.dumps(json.loads(path.read_text()) | {"simulated": True}))
    assert orders[0] != orders[1]
    assert sum(answer.check for answer in read_answers(study.path / "answers")) == 6
    study.configure(user_study={"responses": "answers"})
    study.run("user_study")
    assert "missed attention check: 1." in (study.results / "report/index.html").read_text()


def test_a_rater_corrects_answers_and_an_older_tab_overwrites_none(everything, open_page):
    page = open_page(path := everything.results / "experiments/user_study/rate.html", 375)
    page.click("#start")
    (older := page.context.new_page()).goto(path.as_uri())
    for _ in range(2):
        page.click("#unsure")
    page.dblclick("#back")
    assert page.evaluate("[state.at, state.answers.length]") == [0, 2]
    assert page.get_attribute("#unsure", "aria-pressed") == "true"
    page.locator("#options button:visible, #scale button:visible").first.click()
    older.click("#forward")
    answers = older.evaluate("state.answers")
    assert [bool(answer.get("unsure")) for answer in answers] == [False, True]
