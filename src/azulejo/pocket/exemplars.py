"""The pictures by which the finder knows a tile. `python -m azulejo.pocket.exemplars` embeds them again."""

from collections.abc import Iterator

import numpy as np
from scipy.cluster.vq import kmeans2

from azulejo.collection.finding.sight import ENCODER, EXEMPLARS, MOTIFS, Encoder, probe
from azulejo.files.hub import download
from azulejo.files.png import Picture
from azulejo.geometry.laying import default_laying, module
from azulejo.pocket.foils import graphic, printed
from azulejo.pocket.painter.palettes import PALETTES
from azulejo.pocket.painter.tile import ORNAMENTS, Design, paint
from azulejo.pocket.samples import photograph_wall

_COUNTS = {"tile": 90, "wall": 30, "panel": 50, "sign": 30}
_PARTS, _FOILS_OF_A_KIND = 1024, 60


def exemplars() -> Iterator[tuple[str, Picture]]:
    """Each with its motif."""
    for number, kind in enumerate(kind for kind, count in _COUNTS.items() for _ in range(count)):
        rng = np.random.default_rng([5, number])
        palette = str(rng.choice(list(PALETTES))) if number % 2 else "blue and white"
        if kind in ("tile", "wall"):
            groups = ["d4", "d4", "diag", "none"][: 4 if kind == "tile" else 3]
            design = Design(str(rng.choice(list(ORNAMENTS))), palette, str(rng.choice(groups)))
        elif kind == "panel":
            scene = str(rng.choice(["figure", "landscape", "architecture"]))
            design = Design(scene, palette, aspect=float(rng.choice([0.75, 1, 1.4])))
        else:
            design = Design("sign", palette, aspect=float(rng.choice([1, 1.5, 2])))
        picture = paint(design, rng, 96 if kind == "wall" else 224)
        if kind == "wall":
            picture = photograph_wall(
                picture, module(default_laying(design.group, True), design.group), rng, (320, 240)
            )[0]
        yield kind if kind in MOTIFS else "pattern", picture


def foils() -> Iterator[Picture]:
    return (kind(np.random.default_rng([6, at])) for kind in (graphic, printed) for at in range(_FOILS_OF_A_KIND))


def main() -> None:
    encode = Encoder(download(ENCODER, None, "encoder"))
    motifs, wholes, patches = zip(
        *((MOTIFS.index(motif), *encode(picture)) for motif, picture in exemplars()), strict=True
    )
    every_patch = np.concatenate([own.reshape(-1, own.shape[2]) for own in patches])
    parts = kmeans2(every_patch, _PARTS, 6, minit="points", rng=0)[0]
    parts /= np.linalg.norm(parts, axis=1, keepdims=True)
    EXEMPLARS.parent.mkdir(exist_ok=True)
    vectors = {"wholes": wholes, "parts": parts, "probe": encode(probe())[0]}
    vectors["foils"] = [encode(picture)[0] for picture in foils()]
    np.savez_compressed(EXEMPLARS, motifs=motifs, **{name: np.array(own, np.float16) for name, own in vectors.items()})  # type: ignore[arg-type]


if __name__ == "__main__":
    main()
