"""Does the style gap pass real tiles and fail worse ones? Draws of 16 samples against 15 other designs.

Each draw fits its own style space on those 15, as `azulejo score --real` does. An argument is the side in px.
"""

import sys
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
import pandas as pd
import torch
from common import POCKET, real_tiles

from azulejo.cli.encoding import DEFAULT_ENCODER, embed
from azulejo.diffusion.generator import Generator, Subject
from azulejo.diffusion.models import load_backbone
from azulejo.diffusion.settings import Guides, Sampling
from azulejo.files.png import Picture
from azulejo.geometry.warp import resize
from azulejo.metrics.csci import csci_against
from azulejo.metrics.gap import style_gap
from azulejo.metrics.requests import Request, measure_all
from azulejo.metrics.space import fit_space
from azulejo.pocket.painter.tile import ORNAMENTS, Design, paint

SIDE = int(next(filter(str.isdigit, sys.argv[1:]), 256))
SAMPLES, DESIGNS, DRAWS = 16, 15, 200
MOST_FOR_REAL, LEAST_FOR_WORSE = 0.08, 0.9
# The same painter and ornament, as in one of the sample's own azulejos. It is shown, and is no worse set.
NEAR_MISS = "one ink of three changed"
# 1 where less is better.
SIGNS = {"gap": 1, "kid": 1, "coverage": -1, "csci": -1}


def hue_turned(picture: Picture) -> Picture:
    """By 60 degrees."""
    hsv = cv2.cvtColor(picture, cv2.COLOR_RGB2HSV)
    hsv[..., 0] = (hsv[..., 0].astype(int) + 30) % 180
    return np.asarray(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB), np.uint8)


def patches_shuffled(across: int, picture: Picture) -> Picture:
    rows, columns = (side // across for side in picture.shape[:2])
    grid = picture[: across * rows, : across * columns].reshape(across, rows, across, columns, 3).swapaxes(1, 2)
    shuffled = np.random.default_rng(int(picture.sum())).permutation(grid.reshape(across**2, -1))
    return shuffled.reshape(grid.shape).swapaxes(1, 2).reshape(across * rows, across * columns, 3)


SPOILED: dict[str, Callable[[Picture], Picture]] = {
    "hue turned": hue_turned,
    "grey": lambda picture: np.dstack([cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)] * 3).astype(np.uint8),
    "blur": lambda picture: np.asarray(cv2.GaussianBlur(picture, (0, 0), 1.5), np.uint8),
    "4 x 4 patches shuffled": partial(patches_shuffled, 4),
    "8 x 8 patches shuffled": partial(patches_shuffled, 8),
}


def painted(palette: str, count: int) -> list[Picture]:
    rng = np.random.default_rng(len(palette))
    designs = [
        Design(str(rng.choice(list(ORNAMENTS))), palette, str(rng.choice(["d4", "d4", "diag", "none"])))
        for _ in range(count)
    ]
    return [paint(design, rng, SIDE) for design in designs]


def drawn_by_pocket(count: int) -> list[Picture]:
    backbone = load_backbone(POCKET).place(torch.device("cpu"))
    subjects = [Subject(f"blue and white tile, {motif} ornament", (128, 128)) for motif in ORNAMENTS]
    generators = [Generator(backbone, subject, Sampling(guidance=3), Guides()) for subject in subjects]
    drawn = [picture for at, one in enumerate(generators) for picture in one.draw(range(at, count, len(generators)))]
    return [resize(picture, (SIDE, SIDE)) for picture in drawn]


def described(sets: dict[tuple[str, str], list[Picture]]) -> dict[tuple[str, str], pd.DataFrame]:
    pictures = {f"{key} {at}": picture for key, own in sets.items() for at, picture in enumerate(own)}
    rows = zip(
        measure_all(list(map(Request, pictures)), pictures.__getitem__),
        embed(list(pictures), pictures.__getitem__, DEFAULT_ENCODER, None),
        strict=True,
    )
    table = pd.DataFrame([one | other for one, other in rows]).assign(image=list(pictures), design=list(pictures))
    return {key: table[table["image"].str.startswith(f"{key} ")] for key in sets}


def climb(pool: str, features: dict[tuple[str, str], pd.DataFrame]) -> pd.DataFrame:
    """For each set: how often it is called `differs` and `close`, and how often real tiles beat it on each measure."""
    rng, real, rows = np.random.default_rng(0), features[pool, "real"], []
    for _ in range(DRAWS):
        order = rng.permutation(len(real))
        designs, fresh = real.iloc[order[:DESIGNS]], order[DESIGNS : DESIGNS + SAMPLES]
        space = fit_space(designs, [1, 1, 1], "", "", SIDE)
        sets = {name: features[pool, name].iloc[fresh] for name in ("real", *SPOILED)}
        for (_, name), others in [
            (key, own) for key, own in features.items() if key[0] in (pool, "") and key[1] not in sets
        ]:
            sets[name] = others.sample(min(SAMPLES, len(others)), random_state=rng)
        sets["one image repeated"] = real.iloc[[fresh[0]] * SAMPLES].assign(image=range(SAMPLES)).reset_index(drop=True)
        found = {
            name: style_gap(own, designs, space) | {"csci": csci_against(own, "text2img", designs, space)["csci"]}
            for name, own in sets.items()
        }
        for name, own in found.items():
            beaten = {f"real wins on {key}": sign * (own[key] - found["real"][key]) > 0 for key, sign in SIGNS.items()}
            rows.append({"set": name, **{word: own["verdict"] == word for word in ("differs", "close")}, **beaten})
    return pd.DataFrame(rows).groupby("set", sort=False).mean()


def main() -> None:
    tiles = real_tiles(SIDE)
    pools = {
        "azulejos": list({row.design: picture for row, picture in tiles if row.domain == "azulejo"}.values()),
        "painted": painted("blue and white", 64),
    }
    sets = {(pool, "real"): own for pool, own in pools.items()}
    sets |= {(pool, name): list(map(spoil, own)) for pool, own in pools.items() for name, spoil in SPOILED.items()}
    sets["azulejos", "other tradition"] = [picture for row, picture in tiles if row.domain != "azulejo"]
    sets["painted", "other tradition"] = painted("polychrome", 32)
    sets["painted", NEAR_MISS], sets["", "pocket model"] = painted("blue and yellow", 32), drawn_by_pocket(33)
    features, missed = described(sets), []
    for pool in pools:
        shares = climb(pool, features)
        print(
            f"\n{pool}: {len(pools[pool])} designs, and {len(sets[pool, 'other tradition'])} tiles of another tradition"
        )
        print(shares.to_string(float_format="{:.1%}".format))
        differs = shares["differs"]
        missed += [f"{pool}: real"] * bool(differs["real"] > MOST_FOR_REAL)
        missed += [
            f"{pool}: {name}"
            for name in differs.index.difference(["real", NEAR_MISS])
            if differs[name] < LEAST_FOR_WORSE
        ]
    sys.exit(f"Missed: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
