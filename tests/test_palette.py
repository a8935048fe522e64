import numpy as np
import pytest

from azulejo.files.png import read_png
from azulejo.palette import palette_of


@pytest.mark.parametrize("colour", ["blue", "green", "brown", "red", "purple"])
def test_a_painted_tile_is_named_after_its_main_glaze_and_its_ground(painted, colour):
    name = palette_of(painted(palette=f"{colour} and white"))
    assert name.startswith(colour) and name.endswith(" and white")


def test_hues_come_by_their_share_and_a_trace_is_not_named():
    picture = np.full((100, 100, 3), (235, 228, 205), np.uint8)
    picture[:30], picture[30:45], picture[45:47] = (230, 190, 50), (40, 120, 70), (190, 40, 40)
    assert palette_of(picture) == "yellow, green and white"
    assert palette_of(picture * 0) == "black"


def test_a_text2img_prompt_names_its_reference_s_palette(finished):
    drawn = finished.table("metrics").query("task == 'text2img'")
    for reference, prompts in drawn.groupby("reference")["prompt"]:
        assert palette_of(read_png(finished.results / f"tiles/{reference}.png")) == "blue and white"
        assert prompts.str.startswith("blue and white azulejo tile").all()
    assert len(drawn)
