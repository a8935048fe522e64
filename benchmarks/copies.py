"""The copy check on disguised copies of real tiles, and the leak check on their designs in other colours."""

from collections.abc import Callable

import cv2
import numpy as np
import torch
from common import POCKET, real_tiles
from ladder import hue_turned

from azulejo.collection.leaks import lookalikes
from azulejo.diffusion.models import load_backbone
from azulejo.files.png import Picture
from azulejo.geometry.square import MOVES, move
from azulejo.geometry.warp import resize
from azulejo.metrics.copies import COPY, nearest_copies
from azulejo.pocket.painter.palettes import PALETTES
from azulejo.pocket.painter.tile import MOTIFS, Design, paint


def cropped(picture: Picture, share: float, rng: np.random.Generator) -> Picture:
    height, width = (round(share * side) for side in picture.shape[:2])
    top, left = rng.integers(len(picture) - height + 1), rng.integers(picture.shape[1] - width + 1)
    return resize(picture[top : top + height, left : left + width], (128, 128))


def reglazed(picture: Picture, rng: np.random.Generator) -> Picture:
    """Each of its four main colours replaced by a random one."""
    cv2.setRNGSeed(0)
    pixels, stop = picture.reshape(-1, 3).astype(np.float32), (cv2.TERM_CRITERIA_MAX_ITER, 10, 0)
    _, nearest, _ = cv2.kmeans(pixels, 4, np.empty(0), stop, 1, cv2.KMEANS_PP_CENTERS)
    return rng.integers(256, size=(4, 3), dtype=np.uint8)[nearest.ravel().astype(int)].reshape(picture.shape)


def _print_listed(change: str, pictures: dict[str, Picture]) -> None:
    found = lookalikes({name: (name.split()[0], name) for name in pictures}, pictures.__getitem__)
    right = [one for one in found if one.first.split()[1] == one.second.split()[1]]
    print(
        f"{change}: {len(right)} of {len(pictures) // 2} listed, {sum(one.is_leak for one in right)} of them as leaks"
    )


def main() -> None:
    rng, backbone = np.random.default_rng(0), load_backbone(POCKET).place(torch.device("cpu"))
    every = real_tiles()
    tiles = list({row.design: picture for row, picture in every}.values())
    for share in (1, 0.9, 0.8, 0.7, 0.6):
        copies = [
            backbone.round_trip(move(cropped(tile, share, rng), rng.choice(list(MOVES))).copy()) for tile in tiles
        ]
        scores, places = nearest_copies(copies, tiles)
        caught = ((scores > COPY) & (places == np.arange(len(tiles)))).sum()
        print(f"Turned, autoencoded and cropped to {share:.0%}: {caught} of {len(tiles)} flagged with their own tile")
    alarms = sum(nearest_copies([tile], tiles[:at] + tiles[at + 1 :])[0][0] > COPY for at, tile in enumerate(tiles))
    print(f"Other designs flagged: {alarms} of {len(tiles)}")
    changes: dict[str, Callable[[Picture], Picture]] = {
        "hue turned": hue_turned,
        "light for dark": lambda picture: 255 - picture,
        "reglazed at random": lambda picture: reglazed(picture, rng),
    }
    for name, change in changes.items():
        pictures = {f"test {at}": tile for at, tile in enumerate(tiles)}
        pictures |= {f"train {at}": change(cropped(tile, 0.97, rng)) for at, tile in enumerate(tiles)}
        _print_listed(name, pictures)
    palettes = list(PALETTES)
    pictures = {
        f"{side} {at}": paint(Design(MOTIFS[at % 7], palette, "none"), np.random.default_rng(at), 128)
        for at in range(39)
        for side, palette in (("test", palettes[0]), ("train", palettes[1 + at % 13]))
    }
    _print_listed("painted again in another palette", pictures)
    sides = {str(at): (("train", "test")[at % 2], str(at)) for at in range(len(tiles))}
    print(f"Near matches between different designs: {len(lookalikes(sides, lambda name: tiles[int(name)]))}")


if __name__ == "__main__":
    main()
