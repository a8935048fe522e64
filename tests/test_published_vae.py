"""`structured` in SD's own latent space, on the twin. The VAE is the published one, and downloads on first use."""

import json

import numpy as np
import pytest
import torch
from backbones import TWIN, twin
from common import real_tiles

from azulejo.diffusion.folding import fold, richest_sectors
from azulejo.diffusion.generator import Generator, Subject
from azulejo.diffusion.inpainting import inpaint
from azulejo.diffusion.latent_moves import LatentMoves
from azulejo.diffusion.projection import projection_for
from azulejo.diffusion.settings import Guides, Sampling, Structure
from azulejo.diffusion.tensors import to_pictures, to_signed
from azulejo.geometry.laying import copy_wedge, module
from azulejo.geometry.square import GROUPS, MOVES, move
from azulejo.geometry.warp import luma
from azulejo.metrics.colour import chroma
from azulejo.metrics.fidelity import psnr
from azulejo.metrics.measure import measure
from azulejo.metrics.sample import Measured
from azulejo.metrics.structure import detail, seam_ratio

pytestmark = pytest.mark.xdist_group("twin")
SAMPLING = Sampling(guidance=5)


@pytest.fixture(scope="module")
def sd():
    return twin()


def both(backbone, subject, sampling=SAMPLING):
    """Plain, structured, and structured before the last pixel step."""
    generator = Generator(backbone, subject, sampling, Guides(structure=Structure()))
    decoded = generator.decoded([0])
    return (
        *Generator(backbone, subject, sampling, Guides()).draw([0]),
        *generator.finished(decoded),
        *to_pictures(decoded),
    )


def test_the_twin_is_small_and_has_sd15_s_schedule(shared):
    assert sum(path.stat().st_size for path in TWIN.rglob("*.*")) <= 10e6
    ours, theirs = (
        json.loads((top / "scheduler/scheduler_config.json").read_text()) for top in (TWIN, shared / "sd15")
    )
    assert ours["prediction_type"] == "epsilon"
    assert {key for key in theirs if ours.get(key, theirs[key]) != theirs[key]} == {"_class_name", "_diffusers_version"}


def test_the_way_follows_from_what_is_measured_of_the_vae(sd, backbone):
    assert LatentMoves(backbone).commute(MOVES) and not LatentMoves(sd).commute(["diag"])


def test_a_symmetric_tile_keeps_its_detail_and_its_colour(sd, painted):
    tile = copy_wedge(painted(), "d4")
    plain, structured, raw = both(sd, Subject("blue and white floral", (128, 128), "d4", "repeat", tile, 0.15))
    assert detail(luma(structured)) > 0.8 * detail(luma(plain)) and chroma(structured) > 0.9 * chroma(plain)
    assert psnr(structured, tile) > psnr(plain, tile) - 1
    before, without = (measure(Measured(one), "d4", "repeat")["sym"] for one in (raw, plain))
    assert before > max(0.85, without) and np.array_equal(structured, copy_wedge(structured, "d4"))


def test_registering_a_hand_painted_reference_keeps_its_brushwork_and_lines_up_its_copies(sd, shared):
    """`benchmarks/structure.py` measures the drawn images, which takes a LoRA and many seeds."""
    tiles = [picture for row, picture in real_tiles() if row.role != "train" and row.symmetry == "central"]
    registered = list(map(projection_for(sd, Structure(), "d4", None).registered, tiles))

    def mean_of(measured):
        return [np.mean(list(map(measured, pictures))) for pictures in (tiles, registered)]

    for before, after in (mean_of(lambda picture: detail(luma(picture))), mean_of(chroma)):
        assert after > 0.85 * before
    before, after = mean_of(lambda picture: measure(Measured(picture), "d4", "repeat")["sym"])
    assert after > before + 0.2


@pytest.mark.parametrize(("laying", "scheduler"), [("rotate", "dpm"), ("repeat", "ddim")])
def test_a_tile_with_no_symmetry_loses_its_seam_and_not_its_strokes(sd, laying, scheduler):
    subject = Subject("blue and white scrolls, no symmetry", (96, 96), "none", laying)
    plain, structured, _ = both(sd, subject, Sampling(guidance=5, steps=10, scheduler=scheduler))
    assert seam_ratio(structured, laying, "none") < 1.25 < seam_ratio(plain, laying, "none")
    assert detail(luma(structured)) > 0.6 * detail(luma(plain))


def test_masked_diffusion_holds_the_rest_of_the_tile(sd, painted):
    tile, lost = painted(), np.pad(np.ones((32, 32), bool), (16, 80))
    drawn = inpaint(sd, "blue and white floral", SAMPLING, None, 0, tile, lost)
    assert psnr(drawn[64:], tile[64:]) > psnr(sd.round_trip(tile)[64:], tile[64:]) - 1 and drawn[lost].std() > 20


@pytest.mark.parametrize("group", GROUPS)
def test_a_fold_is_symmetric_and_leaves_a_symmetric_tile_alone(painted, group):
    def folded(picture):
        tiles = to_signed(picture[None])
        return fold(tiles, richest_sectors(tiles, group), group, None, 2)[0]

    once = to_pictures(folded(painted("landscape", "none", 64)))[0]
    assert all(np.abs(move(once, name).astype(int) - once).max() <= 1 for name in GROUPS[group])
    assert torch.allclose(folded(copy_wedge(once, group)), to_signed(copy_wedge(once, group)[None]), atol=1e-5)


@pytest.mark.parametrize(("group", "laying"), [("none", "rotate"), ("c4", "repeat"), ("c2", "repeat")])
def test_a_fold_closes_the_seams_of_its_wall(painted, group, laying):
    tiles = to_signed(painted("landscape", "none")[None])
    (folded,) = to_pictures(fold(tiles, richest_sectors(tiles, group), group, module(laying, group), 2)[0])
    assert seam_ratio(folded, laying, group) < 1.25
