"""Knowing a tile when one is seen: how near a picture lies to painted tiles, for a pretrained encoder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from azulejo.errors import InputError
from azulejo.files.png import Picture
from azulejo.geometry import warp

ENCODER = "facebook/dinov2-small"
# `python -m azulejo.pocket.exemplars` makes it.
EXEMPLARS = Path(__file__).parent / "assets/sight.npz"
MOTIFS = ("pattern", "panel", "sign")
_PATCH, _PATCHES, _NEIGHBOURS = 14, 256, 5
_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32) * 255

Vectors = NDArray[np.float32]


class Encoder:
    def __init__(self, folder: Path) -> None:
        from transformers import AutoModel, logging

        logging.disable_progress_bar()
        try:
            self.model: Any = AutoModel.from_pretrained(folder, local_files_only=True).eval().requires_grad_(False)
        except (OSError, ValueError) as error:
            raise InputError(f"{folder} does not hold {ENCODER} ({error}); give a folder that does") from None

    def __call__(self, picture: Picture) -> tuple[Vectors, Vectors]:
        """Unit vectors of the whole, and of each patch by row and column. The picture keeps its proportions."""
        import torch

        ratio = np.clip(picture.shape[1] / picture.shape[0], 1 / 12, 12)
        columns, rows = round((_PATCHES * ratio) ** 0.5), round((_PATCHES / ratio) ** 0.5)
        pixels = (warp.resize(picture, (_PATCH * columns, _PATCH * rows)) - _MEAN) / _DEVIATION
        tokens = self.model(pixel_values=torch.from_numpy(pixels).permute(2, 0, 1)[None]).last_hidden_state[0]
        units = torch.nn.functional.normalize(tokens).numpy()
        return units[0], units[1:].reshape(rows, columns, -1)


def probe() -> Picture:
    """Any fixed picture. Its stored embedding tells whether an encoder is the one that made the exemplars."""
    return np.asarray(np.indices((64, 64, 3)).prod(0) % 251, np.uint8)


@dataclass(frozen=True)
class Impression:
    # Of the whole, and of each patch by itself: how like a painted tile it is.
    likeness: float
    patches: Vectors
    # One of `MOTIFS`.
    motif: str
    # Whether it is nearer to a graphic or to print than to any painted tile.
    is_foil: bool


class Sight:
    def __init__(self, folder: Path) -> None:
        self.encode = Encoder(folder)
        with np.load(EXEMPLARS) as stored:
            self.wholes, self.parts, self.foils, expected = (
                stored[name].astype(np.float32) for name in ("wholes", "parts", "foils", "probe")
            )
            self.motifs = stored["motifs"]
        found = self.encode(probe())[0] if getattr(self.encode.model.config, "patch_size", 0) == _PATCH else np.zeros(0)
        if found.shape != expected.shape or found @ expected < 0.99:
            raise InputError(f"the finder needs {ENCODER}, and {folder} holds another model")

    def __call__(self, picture: Picture) -> Impression:
        whole, patches = self.encode(picture)
        near, parts = self.wholes @ whole, (patches @ self.parts.T).max(2)
        by_motif = [_nearness(near[self.motifs == at]) for at in range(len(MOTIFS))]
        # Upper quantile: what a panel depicts, such as a face or a tree, looks like that thing and not like glaze.
        likeness = float(np.quantile(parts, 0.7) + max(by_motif) / 2)
        return Impression(likeness, parts, MOTIFS[np.argmax(by_motif)], _nearness(self.foils @ whole) > _nearness(near))


def _nearness(cosines: Vectors) -> float:
    return float(np.sort(cosines)[-_NEIGHBOURS:].mean())
