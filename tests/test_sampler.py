import gc
import weakref

import numpy as np
import pytest
import stock
import torch
from diffusers import DPMSolverMultistepScheduler
from studies import POCKET

from azulejo.diffusion.generator import Generator, Subject
from azulejo.diffusion.lora.merge import merge_adapter
from azulejo.diffusion.models import load_backbone, load_controlnet
from azulejo.diffusion.settings import Control, Guides, Sampling, Shrink, Structure
from azulejo.diffusion.tensors import to_pictures

SAMPLING = Sampling(steps=6, guidance=3)
PROMPT = "blue and white floral"


@pytest.mark.parametrize("strength", [None, 0.5])
@pytest.mark.parametrize(("lora", "hints"), [(False, ()), (True, ()), (True, ("tile",)), (True, ("canny", "lineart"))])
def test_methods_match_the_stock_pipelines(backbone, finished, painted, strength, lora, hints):
    adapter = finished.results / "lora/azulejo/adapter.safetensors" if lora else None
    subject = Subject(PROMPT, (96, 64), reference=painted("sign", "none", 64, aspect=1.5), strength=strength)
    guides = Guides(control=[Control(hint=hint, scale=0.7) for hint in hints])
    if adapter:
        merge_adapter(backbone, adapter)
    controlnets = dict.fromkeys(hints, load_controlnet(POCKET / "controlnet", backbone))
    ours = Generator(backbone, subject, SAMPLING, guides, controlnets).draw([4, 5])[1]
    theirs = stock.draw(
        stock.pipeline(POCKET, subject, guides, POCKET / "controlnet", adapter), subject, SAMPLING, guides, 5
    )
    assert np.abs(ours.astype(int) - theirs).max() <= 1


def test_the_second_scheduler_matches_stock_too(backbone, painted):
    subject, sampling = (
        Subject(PROMPT, (64, 64), reference=painted(side=64), strength=0.5),
        Sampling(scheduler="dpm", steps=8),
    )
    pipeline = stock.pipeline(POCKET, subject, Guides())
    pipeline.scheduler = DPMSolverMultistepScheduler.from_config(pipeline.scheduler.config)
    (ours,) = Generator(backbone, subject, sampling, Guides()).draw([1])
    assert np.abs(ours.astype(int) - stock.draw(pipeline, subject, sampling, Guides(), 1)).max() <= 1


@pytest.mark.parametrize(("size", "factor"), [((128, 128), 2), ((168, 104), 1.5)])
def test_shrink_acts_at_the_study_s_strength_with_a_controlnet_and_odd_sizes(backbone, painted, size, factor):
    subject = Subject(PROMPT, size, reference=painted("sign", "none", size[1], aspect=size[0] / size[1]), strength=0.35)
    controlnets = {"tile": load_controlnet(POCKET / "controlnet", backbone)}
    # At full scale the hint leaves Deep Shrink next to nothing to change.
    hint = Control(hint="tile", scale=0.2)
    plain, shrunk, never = (
        Generator(backbone, subject, Sampling(), Guides(shrink=shrink, control=[hint]), controlnets)
        for shrink in (None, Shrink(factor=factor), Shrink(from_timestep=649))
    )
    assert shrunk.facts() == {"first_timestep": 349, "steps_run": 7, "shrunk_steps": 3}
    assert never.facts()["shrunk_steps"] == 0
    assert np.abs(shrunk.draw([0])[0].astype(int) - plain.draw([0])[0]).mean() > 1


def test_a_strength_is_not_rounded_down_by_float_error():
    assert Sampling(steps=50).steps_at(0.58) == 29


def test_one_non_finite_value_blackens_its_image_and_no_other():
    batch = torch.ones(2, 3, 4, 4)
    batch[0, 0, 0, 0] = torch.nan
    assert [int(picture.max()) for picture in to_pictures(batch)] == [0, 255]


def test_half_precision_draws_nearly_the_same_with_every_guide(backbone, painted):
    subject = Subject(PROMPT, (32, 32), "c2", "repeat", painted(side=32), 0.5)
    guides, drawn = Guides(shrink=Shrink(), control=[Control(hint="tile")], structure=Structure()), []
    for dtype in (torch.float32, torch.float16):
        backbone.place(torch.device("cpu"), dtype)
        drawn += Generator(
            backbone, subject, SAMPLING, guides, {"tile": load_controlnet(POCKET / "controlnet", backbone)}
        ).draw([0])
    assert np.abs(drawn[0].astype(int) - drawn[1]).mean() < 1


@pytest.mark.parametrize("strength", [None, 0.5])
def test_a_batch_of_several_references_draws_what_each_would_alone(backbone, painted, strength):
    guides = Guides(shrink=Shrink(), control=[Control(hint="tile")], structure=Structure())
    networks = {"tile": load_controlnet(POCKET / "controlnet", backbone)}
    first, second = (
        Subject(f"{palette} {motif}", (32, 32), "c2", "repeat", painted(motif, side=32, palette=palette), strength)
        for motif, palette in (("floral", "blue and white"), ("scroll", "green and white"))
    )
    seeds, subjects = [1, 2, 1], [first, first, second]
    together = Generator(backbone, first, SAMPLING, guides, networks).draw(seeds, subjects)
    for seed, subject, picture in zip(seeds, subjects, together, strict=True):
        (alone,) = Generator(backbone, subject, SAMPLING, guides, networks).draw([seed])
        assert np.abs(picture.astype(int) - alone).max() <= 1
    assert np.abs(together[0].astype(int) - together[2]).mean() > 2


def test_a_generator_lets_go_of_its_backbone_with_no_garbage_collection():
    backbone = load_backbone(POCKET).place(torch.device("cpu"))
    alive = weakref.ref(backbone)
    gc.disable()
    try:
        list(Generator(backbone, Subject(PROMPT, (32, 32)), SAMPLING, Guides()).draw_all([0]))
        del backbone
        assert alive() is None
    finally:
        gc.enable()
