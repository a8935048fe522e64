import cv2
import numpy as np
import pytest
from PIL import Image
from studies import azulejo

from azulejo.diffusion.losses import propose_losses
from azulejo.diffusion.restoration import restore
from azulejo.errors import InputError
from azulejo.files.origins import COPIED, INVENTED, MAP_COLOURS, ORIGINAL
from azulejo.files.photos import read_photo
from azulejo.geometry import quads, warp


def disc(x, y, radius, side=128):
    return cv2.circle(np.zeros((side, side), np.uint8), (x, y), radius, 1, -1) > 0


def psnr(restored, truth, lost):
    return 10 * np.log10(255**2 / np.square(restored[lost] - truth[lost].astype(float)).mean())


def mend(tile, lost, symmetry, copies=(), damage=0):
    broken = np.where(lost[..., None], damage, tile).astype(np.float32)
    return restore(broken, lost, symmetry, copies, lambda picture, unknown: np.full_like(picture, 7))


@pytest.mark.parametrize("symmetry", ["central", ""])
def test_a_loss_is_copied_from_counterparts_that_do_not_quite_line_up(painted, symmetry):
    tile = warp.rectify(painted(side=256), quads.rectangle(256, 256) + [[6, 3], [4, -3], [-3, 2], [5, -4]], (128, 128))
    lost = disc(38, 44, 22)
    restored, origins = mend(tile, lost, symmetry)
    assert (origins == lost * COPIED).all() and (restored[~lost] == tile[~lost]).all()
    assert psnr(restored, tile, lost) > 21 > psnr(tile[:, ::-1], tile, lost) + 4
    assert np.array_equal(mend(tile, lost, symmetry, damage=255)[0], restored)


def test_what_no_counterpart_shows_is_invented_unless_a_copy_has_it(painted):
    tile, lost = painted("scroll", "diag"), disc(64, 64, 16)
    restored, origins = mend(tile, lost, "diagonal")
    assert (origins[lost] == INVENTED).all() and (restored[lost] == 7).all()
    copy = (np.rot90(tile) * 0.8).astype(np.uint8)
    restored, origins = mend(tile, lost, "diagonal", [(copy, np.zeros_like(lost))])
    assert (origins[lost] == COPIED).all() and psnr(restored, tile, lost) > 22


def test_a_symmetry_that_the_tile_lacks_is_no_evidence(painted):
    lost = disc(38, 44, 16)
    assert (mend(painted("landscape", "none"), lost, "")[1][lost] == INVENTED).all()


def test_the_command_keeps_sixteen_bits_outside_the_mask(painted, tmp_path):
    deep = painted(side=300).astype(np.uint16) * 256 + np.random.default_rng(0).integers(
        256, size=(300, 300, 3), dtype=np.uint16
    )
    lost = disc(70, 90, 30, 300) | disc(150, 150, 12, 300)
    cv2.imwrite(tmp_path / "tile.tiff", deep)
    Image.fromarray(lost).save(tmp_path / "mask.png")
    azulejo("restore", tmp_path / "tile.tiff", "--mask", tmp_path / "mask.png", "--out", tmp_path / "out.png")
    restored, marks = cv2.imread(tmp_path / "out.png", -1), read_photo(tmp_path / "out.map.png")
    assert (restored[~lost] == deep[~lost]).all() and (restored[lost] != deep[lost]).any()
    assert np.array_equal([marks[0, 0], marks[90, 70], marks[150, 150]], MAP_COLOURS[[ORIGINAL, COPIED, INVENTED]])
    assert (
        "also an input"
        in azulejo(
            "restore",
            tmp_path / "tile.tiff",
            "--mask",
            tmp_path / "mask.png",
            "--out",
            tmp_path / "mask.png",
            check=False,
        ).stderr
    )


def test_the_workflow_restores_a_reference_in_its_own_photo(finished):
    photo, lost = (read_photo(finished.path / f"data/photos/floral-01.{ending}") for ending in ("jpg", "mask.png"))
    restored, lost = read_photo(finished.results / "restored/floral-01/photo.png"), lost[..., 0] > 0
    assert (restored[~lost] == photo[~lost]).all() and restored[lost][:, 2].mean() > photo[lost][:, 2].mean() + 15


def test_sources_that_disagree_are_not_blended(painted):
    tile, lost = painted().copy(), disc(30, 45, 14)
    # Two of the seven counterparts have a strap across this place.
    for x, y in ((30, 82), (97, 45)):
        tile[y - 2 : y + 3, x - 9 : x + 10] = (250, 0, 0)
    restored = mend(tile, lost, "central")[0]
    # The tile itself has no red.
    assert (restored[lost][:, 0] - restored[lost][:, 2]).max() < 40


def test_a_copy_s_own_damage_stays_out(painted):
    tile, lost, chip = painted(), disc(40, 64, 40), disc(50, 52, 7)
    chipped = np.where(chip[..., None], (176, 60, 40), tile).astype(np.uint8)
    restored = mend(tile, lost, "central", [(chipped, np.zeros_like(lost))])[0]
    assert (restored[chip][:, 0] - restored[chip][:, 2]).max() < 30


def test_a_mask_is_proposed_where_the_tile_departs_and_only_from_enough_sources(painted):
    tile, lost = painted().astype(np.float32), disc(30, 45, 14)
    broken = np.where(lost[..., None], (176, 112, 78), tile).astype(np.float32)
    found = propose_losses(broken, "central", [])
    assert (found & lost).sum() / (found | lost).sum() > 0.7 and propose_losses(tile, "central", []).mean() < 0.02
    with pytest.raises(InputError, match="two counterparts or copies"):
        propose_losses(broken, "diag", [])


def test_what_lies_beyond_a_counterpart_s_edge_is_not_called_copied(painted):
    # Cropped short on the right, so that the mirror image ends before the left edge does.
    tile, lost = warp.resize(painted(side=256)[:, :244], (128, 128)), np.zeros((128, 128), bool)
    lost[30:60, :25] = lost[68:98, :25] = True
    origins = mend(tile, lost, "d2")[1]
    assert (origins[:, :3][lost[:, :3]] == INVENTED).all() and (origins[:, 12:][lost[:, 12:]] == COPIED).all()


def test_a_real_tile_s_intact_flowers_are_not_proposed_as_losses(shared):
    corners = np.array([[224, 40], [1150, 2], [1212, 1030], [246, 1066]], float)
    tile = warp.rectify(read_photo(shared / "walls/broken-corner.jpg"), corners, (400, 400))
    assert not propose_losses(tile.astype(np.float32), "central", [])[130:].any()


def test_a_proposal_is_marked_saved_and_safe_once_corrected(painted, tmp_path):
    lost, out = disc(30, 45, 14), tmp_path / "out.png"
    Image.fromarray(np.where(lost[..., None], (176, 112, 78), painted()).astype(np.uint8)).save(tmp_path / "tile.png")
    azulejo(*(command := ["restore", tmp_path / "tile.png", "--out", out]))
    assert "proposed mask" in Image.open(out).info["Comment"] and psnr(read_photo(out), painted(), lost) > 20
    Image.fromarray(lost).save(mask := tmp_path / "out.mask.png")
    assert "give it as --mask" in azulejo(*command, check=False).stderr
    azulejo(*command, "--mask", mask)
    assert "Comment" not in Image.open(out).info
