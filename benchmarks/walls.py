"""Finding the cells of walls that are laid from real tiles, and filling a loss in real walls.

python benchmarks/walls.py [laid] [filled] [large] [--seed N] [--sheet FILE]
"""

import argparse
import tempfile
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from common import command, shared
from laid_walls import is_true_cell, laid_walls
from PIL import Image

from azulejo import api
from azulejo.collection.finding.finder import find_tiles
from azulejo.collection.finding.found import CONFIDENT
from azulejo.collection.finding.sight import ENCODER, Sight
from azulejo.files.hub import download
from azulejo.files.masks import Mask
from azulejo.files.photos import read_photo
from azulejo.files.png import Picture, write_png
from azulejo.geometry import warp
from azulejo.geometry.registration import Field

WALLS = 60
# Of the photos that the method was not made on, all in which a pattern fills the middle and shows over nine tiles.
REAL_WALLS = [
    *(f"field/photos/{name}" for name in ("f013", "f034", "f052", "f098", "f264")),
    *(f"tiles/photos/{name}" for name in ("026", "103", "142", "168")),
    "tiles/unannotated/305",
]


def laid(seed: int, _: Path | None) -> None:
    sight, passed, found = Sight(download(ENCODER, None, "encoder")), [], []
    for name, photo, lattice, extent in laid_walls(WALLS, seed):
        sure = [one for one in find_tiles(photo, sight) if one.confidence >= CONFIDENT]
        right = sum(is_true_cell(one.quad, lattice, extent) for one in sure)
        places = lattice.places((photo.shape[1], photo.shape[0]), 0)
        passed.append(right >= 0.9 * len(sure) > 0)
        found.append(right / ((places >= 0) & (places < extent)).all(axis=1).sum())
        if not passed[-1]:
            print(f"  Wall {len(passed) - 1}, {name}: {right} of {len(sure)} right")
    print(f"Laid: in {sum(passed)} of {WALLS} walls, 90% of the confident cells are right")
    print(f"  A median of {np.median(found):.0%} of the whole cells are found")


def cut_out(shape: tuple[int, ...], rng: np.random.Generator) -> Mask:
    """A rectangle of 5 to 8% of the photo, within its middle three fifths."""
    share, lost = rng.uniform(0.05, 0.08) ** 0.5, np.zeros(shape[:2], bool)
    top, left = (rng.uniform(0.2, 0.8 - share, 2) * shape[:2]).astype(int)
    lost[top : top + int(share * shape[0]), left : left + int(share * shape[1])] = True
    return lost


def correlation(restored: Picture, truth: Picture, lost: Mask) -> float:
    """Of luma between 1.5 and 12 px."""
    lumas = (warp.luma(picture).astype(np.float32) for picture in (restored, truth))
    bands = [(cv2.GaussianBlur(luma, (0, 0), 1.5) - cv2.GaussianBlur(luma, (0, 0), 12))[lost] for luma in lumas]
    return float(np.corrcoef(np.array(bands, float))[0, 1])


def one_best_copy(broken: Picture, lost: Mask) -> Picture:
    """The baseline: from the offset where a ring around the loss matches best, refined as a homography."""
    left, top, width, height = cv2.boundingRect(cv2.dilate(lost.astype(np.uint8), np.ones((81, 81))))
    grey, window = warp.luma(broken).astype(np.float32), np.s_[top : top + height, left : left + width]
    ring = (~lost[window]).astype(np.uint8)
    scores = np.nan_to_num(cv2.matchTemplate(grey, grey[window], cv2.TM_CCOEFF_NORMED, mask=ring), posinf=-1)
    scores[cv2.matchTemplate(lost.astype(np.float32), 1 - ring.astype(np.float32), cv2.TM_CCORR) > 0.5] = -1
    mapping: Field = np.eye(3, dtype=np.float32)
    mapping[:2, 2] = cv2.minMaxLoc(scores)[3]
    with suppress(cv2.error):
        criteria = (cv2.TERM_CRITERIA_COUNT, 30, 0)
        intact = (~lost).astype(np.uint8)
        mapping = cv2.findTransformECCWithMask(
            grey[window], grey, ring, intact, mapping.copy(), cv2.MOTION_HOMOGRAPHY, criteria
        )[1]
    restored = broken.copy()
    copy = cv2.warpPerspective(broken, mapping, (width, height), flags=cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC)
    restored[window][lost[window]] = copy[lost[window]]
    return restored


def filled(seed: int, sheet: Path | None) -> None:
    scores, views = [], []
    for number, name in enumerate(REAL_WALLS):
        truth = read_photo(shared(f"{name}.jpg"))
        lost = cut_out(truth.shape, np.random.default_rng([seed, number]))
        broken = np.where(lost[..., None], np.uint8(128), truth)
        restored, origins = api.restore(broken, lost)
        scores.append([correlation(one, truth, lost) for one in (restored, one_best_copy(broken, lost))])
        print(f"  {name}: {scores[-1][0]:.2f}, one copy {scores[-1][1]:.2f}; {(origins[lost] == 1).mean():.0%} copied")
        left, top, width, height = cv2.boundingRect(cv2.dilate(lost.astype(np.uint8), np.ones((101, 101))))
        views.append(
            np.vstack(
                [warp.resize(one[top : top + height, left : left + width], (300, 300)) for one in (truth, restored)]
            )
        )
    print("Filled: a median of {:.2f}, and {:.2f} for one best copy".format(*np.median(scores, axis=0)))
    if sheet:
        write_png(sheet, np.hstack(views))


def large(seed: int, _: Path | None) -> None:
    """Through the command, on a photo that is enlarged to 12 megapixels."""
    photo = warp.resize(read_photo(shared("walls/circles.jpg")), (3000, 4000))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        Image.fromarray(photo).save(folder / "wall.jpg", quality=92)
        Image.fromarray(cut_out(photo.shape, np.random.default_rng(seed))).save(folder / "mask.png")
        print(f"Large: {command(folder, 'azulejo', 'restore', 'wall.jpg', '--mask', 'mask.png', '--out', 'out.png')}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--sheet", type=Path, help="a picture of each loss, as it was and as it is filled")
    given = parser.parse_args()
    for part in (laid, filled, large):
        if part.__name__ in given.parts or not given.parts:
            part(given.seed, given.sheet)
