import numpy as np
import pytest
import torch
from PIL import Image
from studies import POCKET, azulejo

from azulejo.diffusion.generator import Generator, Subject
from azulejo.diffusion.latent_moves import LatentMoves
from azulejo.diffusion.models import load_controlnet
from azulejo.diffusion.settings import Control, Guides, Sampling, Shrink, Structure
from azulejo.diffusion.tensors import to_signed
from azulejo.geometry.laying import module, surround
from azulejo.geometry.square import GROUPS, MOVES, move
from azulejo.metrics.measure import measure
from azulejo.metrics.sample import Measured
from azulejo.metrics.structure import seam_ratio

SAMPLING = Sampling(steps=5, guidance=3)


def draw(backbone, subject, seeds=(0,), **switches):
    return Generator(backbone, subject, SAMPLING, Guides(structure=Structure(**switches))).draw(seeds)


@pytest.mark.parametrize("group", [group for group in GROUPS if group != "none"])
def test_every_group_is_symmetric_before_the_last_step_and_exact_after(backbone, group):
    subject = Subject("floral", (64, 64), group, "repeat")
    (raw,), (exact,) = (draw(backbone, subject, exact=switch) for switch in (False, True))
    assert measure(Measured(raw), group, "repeat")["sym"] >= 0.99
    assert {name for name in MOVES if (move(exact, name) == exact).all()} == set(GROUPS[group])


@pytest.mark.parametrize("laying", ["repeat", "rotate"])
def test_padding_closes_the_seams_of_a_tile_with_no_symmetry(backbone, laying):
    subject = Subject("scrolls, no symmetry", (96, 96), "none", laying)
    before = Generator(backbone, subject, SAMPLING, Guides()).draw(range(4))
    padded, plain = (
        np.median([seam_ratio(one, laying, "none") for one in own])
        for own in (draw(backbone, subject, range(4)), before)
    )
    assert padded < 1.3 < plain
    assert np.array_equal(Generator(backbone, subject, SAMPLING, Guides()).draw(range(4)), before)


@pytest.mark.parametrize("switch", [name for name in Structure.model_fields if name != "exact"])
def test_each_switch_changes_the_image(backbone, painted, switch):
    subject = Subject("floral", (64, 64), "c2", "repeat", np.roll(painted(side=64), 2, 0), 0.6)
    on = dict.fromkeys(("edges", "layout", "detail", "seams"), 0.5)
    assert (
        np.abs(draw(backbone, subject, **on)[0].astype(int) - draw(backbone, subject, **on | {switch: 0})[0]).max() > 2
    )


def test_structure_combines_with_shrink_and_control_on_a_rectangle(backbone, painted):
    subject = Subject("sign", (104, 72), "d2", "mirror", painted("sign", "none", 72, aspect=104 / 72), 0.6)
    guides = Guides(structure=Structure(), shrink=Shrink(), control=[Control(hint="canny")])
    (picture,) = Generator(
        backbone, subject, SAMPLING, guides, {"canny": load_controlnet(POCKET / "controlnet", backbone)}
    ).draw([0])
    assert picture.shape == (72, 104, 3) and (picture == picture[::-1]).all() and picture.std() > 20


def test_latent_neighbours_are_the_latents_of_the_true_neighbours(backbone, painted):
    tile, block = painted("landscape", "none"), module("rotate", "none")
    latents = backbone.encode(to_signed(surround(tile, block, 64)[None]))[0]
    assert torch.allclose(
        LatentMoves(backbone).surround(latents[..., 16:-16, 16:-16], block, 4), latents[..., 12:-12, 12:-12], atol=0.02
    )


def test_symmetric_noise_keeps_unit_variance_on_the_axes_too(backbone):
    noise = LatentMoves(backbone).symmetrise_noise(
        torch.randn(4000, 6, 8, 8, generator=torch.Generator().manual_seed(0)), "d4"
    )
    assert torch.allclose(noise[:, :4].var((0, 1)), torch.ones(8, 8), atol=0.06)


def test_the_command_draws_from_a_prompt_alone(tmp_path):
    azulejo(
        "generate",
        "green and white scrolls",
        "--symmetry",
        "c4",
        "--laying",
        "repeat",
        "--samples",
        1,
        "--out",
        tmp_path,
    )
    tile = np.array(Image.open(next(tmp_path.glob("*.png"))))
    assert (tile == np.rot90(tile)).all() and tile[..., 1].mean() > tile[..., 0].mean()
