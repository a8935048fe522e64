"""The symmetric UNet by itself: its symmetry, its words, and its training."""

from functools import partial

import cv2
import numpy as np
import pytest
import torch
from studies import SYMMETRIC

from azulejo.diffusion.checkpoint import Checkpoint
from azulejo.diffusion.generator import Subject
from azulejo.diffusion.symmetric.drawing import SymmetricGenerator
from azulejo.diffusion.symmetric.fine_tuning import ValidationTiles, fine_tune
from azulejo.diffusion.symmetric.groups import SERVED_GROUPS
from azulejo.diffusion.symmetric.model import load_model, network_group
from azulejo.diffusion.symmetric.settings import FineTuning
from azulejo.diffusion.symmetric.symmetry import Symmetry, move_latents
from azulejo.diffusion.symmetric.views import TrainingTile
from azulejo.geometry.square import GROUPS, MOVES, move
from azulejo.geometry.warp import luma
from azulejo.metrics.fidelity import psnr
from azulejo.metrics.structure import detail, seam_ratio
from azulejo.palette import colours_of
from azulejo.study.config import NetworkSampling

CPU = torch.device("cpu")
SAMPLING = NetworkSampling(steps=12).as_sampling()


@pytest.fixture
def model():
    return load_model(SYMMETRIC, None, CPU)


def draw(model, prompt="", group="d4", side=128, seeds=(0,), batch=None, **more):
    generator = SymmetricGenerator(model, Subject(prompt, (side, side), group, **more), SAMPLING)
    return list(generator.draw_all(seeds, batch_size=batch))


def test_the_shipped_network_is_at_most_8_mb():
    assert sum(path.stat().st_size for path in SYMMETRIC.rglob("*.*")) <= 8e6


@pytest.mark.parametrize("name", MOVES)
def test_moved_latents_are_those_of_the_moved_picture(model, painted, name):
    picture = painted("landscape", "none", 64)
    assert torch.allclose(move_latents(model.encode(picture), name), model.encode(move(picture, name)), atol=0.02)


@pytest.mark.parametrize("group", sorted({network_group(group) for group in SERVED_GROUPS}))
def test_the_network_s_own_answer_is_symmetric_whatever_its_weights(model, group):
    torch.manual_seed(0)
    for weight in model.network.parameters():
        torch.nn.init.normal_(weight, std=0.05)
    symmetry = Symmetry(group, 16, CPU)
    noisy = symmetry.noise(torch.randn(2, 6, 16, 16))
    bags = model.network.bags([[], []], torch.ones(2))
    answer = model.network(noisy, torch.ones(2), bags, symmetry, torch.tensor([True, False]))
    held = {name for name in MOVES if torch.allclose(move_latents(answer, name), answer, atol=1e-4)}
    assert held == set(GROUPS[group]) and (answer - noisy / 2).std() > 0.01
    assert torch.allclose(symmetry.copy_wedge(noisy), noisy, atol=1e-5)


@pytest.mark.parametrize("group", SERVED_GROUPS)
def test_a_tile_has_its_group_exactly_and_no_more_at_any_size(model, group):
    (picture,) = draw(model, group=group, side=72)
    assert picture.shape == (72, 72, 3) and picture.std() > 10
    assert {name for name in MOVES if (move(picture, name) == picture).all()} == set(GROUPS[group])


def test_strokes_run_on_across_the_axes_under_quarter_turns(model):
    """Rolled by half, the axes become the seams. No mirror hides a break here."""
    ratios = [seam_ratio(np.roll(one, 64, (0, 1)), "repeat", "none") for one in draw(model, group="c4", seeds=range(6))]
    assert np.median(ratios) < 1.5


def test_an_image_is_the_same_in_any_batch_and_seeds_give_other_layouts(model):
    together = draw(model, "blue and white floral, central symmetry", seeds=range(8), batch=8)
    (alone,) = draw(model, "blue and white floral, central symmetry", seeds=[5])
    assert np.abs(alone.astype(int) - together[5]).max() <= 1
    likeness = np.corrcoef([luma(picture).ravel() for picture in together])[np.triu_indices(8, 1)]
    assert np.median(likeness) < 0.3


@pytest.mark.parametrize("colour", ["blue", "green", "red"])
def test_it_follows_palette_words(model, colour):
    pictures = draw(model, f"{colour.capitalize()} and white tile", seeds=range(4))
    assert sum(colours_of(picture)[0] == colour for picture in pictures) >= 3


def test_a_synonym_is_its_word_and_an_unknown_word_is_nothing(model):
    floral, flowers, geometric = (draw(model, words, side=64)[0] for words in ("floral", "old Flowers, c4", "stars"))
    assert np.array_equal(floral, flowers) and not np.array_equal(floral, geometric)


@pytest.mark.parametrize("group", ["d4", "diag", "antidiag"])
def test_img2img_keeps_less_of_the_reference_at_a_higher_strength(model, painted, group):
    tile = painted("floral", group)
    near, far = (draw(model, group=group, reference=tile, strength=strength)[0] for strength in (0.25, 0.95))
    assert psnr(near, tile) > max(18, psnr(far, tile) + 3)


def tiles_of(painted, seeds, motif="bird"):
    groups = ("d4", "antidiag")
    return [
        TrainingTile(partial(painted, "scroll", groups[seed % 2], 64, seed), groups[seed % 2], str(seed), motif)
        for seed in seeds
    ]


def test_fine_tuning_resumes_exactly_and_learns_the_sheet_s_motif_words(model, painted, tmp_path):
    def train(name, keep=None):
        settings, checkpoint = FineTuning(steps=16, tiles_per_step=3), Checkpoint(tmp_path / name, "", 0)
        return fine_tune(model, tiles_of(painted, range(2)), 64, settings, checkpoint, keep=keep, kept_steps=range(17))

    def stop(_, losses):
        if len(losses) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train("stopped", stop)
    steps_run = []
    resumed, losses = train("stopped", lambda _, so_far: steps_run.append(len(so_far)))
    whole, expected = train("whole")
    assert steps_run == list(range(3, 17)) and losses == expected
    assert all(map(torch.equal, resumed.network.parameters(), whole.network.parameters()))
    assert all(map(torch.equal, resumed.guide.parameters(), whole.guide.parameters()))
    assert whole.network.word_embeddings[whole.network.vocabulary.index("bird")].abs().sum() > 0


def test_fine_tuning_lowers_the_loss_on_unseen_tiles_of_a_new_kind(model, painted, tmp_path):
    def blurred(*arguments):
        return cv2.GaussianBlur(painted(*arguments), (0, 0), 2)

    unseen = ValidationTiles(tiles_of(blurred, range(20, 24)), 64)
    before, settings = unseen.loss(model), FineTuning(steps=40, tiles_per_step=8, prior_designs=0)
    model, _ = fine_tune(model, tiles_of(blurred, range(8)), 64, settings, Checkpoint(tmp_path / "state", "", 1e9))
    assert unseen.loss(model) < 0.9 * before


def test_a_small_collection_moves_the_network_by_its_share_of_the_way(model, painted, tmp_path):
    def change(prior_designs):
        settings = FineTuning(steps=3, tiles_per_step=3, prior_designs=prior_designs)
        tuned, _ = fine_tune(model, tiles_of(painted, range(2)), 64, settings, Checkpoint(tmp_path / "state", "", 1e9))
        (tmp_path / "state").unlink()
        return tuned.network.entry.weight - model.network.entry.weight

    whole = change(0)
    assert whole.abs().max() > 1e-4 and torch.allclose(change(6), whole / 4, atol=1e-6)


def test_a_tile_is_busier_where_a_busier_one_is_asked_for(model):
    def detail_at(busyness):
        model.network.usual_busyness = [busyness]
        return np.array([detail(luma(picture)) for picture in draw(model, "blue and white floral", seeds=range(4))])

    assert (detail_at(1.1) > detail_at(0)).all()
