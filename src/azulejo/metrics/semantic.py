"""Unit-length image embeddings, from a transformers or an open_clip model folder."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageOps
from torch import Tensor

from azulejo.errors import InputError
from azulejo.files.atomic import read_json
from azulejo.files.png import Picture

_OPEN_CLIP_WEIGHTS = ("open_clip_model.safetensors", "open_clip_pytorch_model.bin")


class Encoder:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self.device = device
        load = _open_clip if (folder / "open_clip_config.json").exists() else _transformers
        self.embed, self.side, mean, deviation = load(folder, device)
        self.mean, self.deviation = (torch.tensor(values, device=device)[:, None, None] for values in (mean, deviation))

    @torch.inference_mode()
    def __call__(self, pictures: Sequence[Picture]) -> list[NDArray[np.float32]]:
        """Whole pictures, padded with grey where they are not square: a centre crop would cut the seams."""
        squares = [
            ImageOps.pad(Image.fromarray(picture), (self.side,) * 2, Image.Resampling.BICUBIC, "grey")
            for picture in pictures
        ]
        batch = torch.from_numpy(np.array(squares)).to(self.device).permute(0, 3, 1, 2) / 255
        return list(torch.nn.functional.normalize(self.embed((batch - self.mean) / self.deviation)).cpu().numpy())


_Loaded = tuple[Callable[[Tensor], Tensor], int, Sequence[float], Sequence[float]]


def _open_clip(folder: Path, device: torch.device) -> _Loaded:
    import open_clip

    # open_clip would start from random weights, and only log it.
    if not any((folder / name).exists() for name in _OPEN_CLIP_WEIGHTS):
        raise InputError(f"{folder} holds no weights; it needs {' or '.join(_OPEN_CLIP_WEIGHTS)}")
    visual = open_clip.create_model(f"local-dir:{folder}", require_pretrained=True).visual.eval().to(device)
    return visual, int(np.max(visual.image_size)), visual.preprocess_cfg["mean"], visual.preprocess_cfg["std"]


def _transformers(folder: Path, device: torch.device) -> _Loaded:
    from transformers import AutoModel

    model, report = AutoModel.from_pretrained(
        folder, local_files_only=True, dtype=torch.float32, output_loading_info=True
    )
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"{folder} lacks {len(missing)} weights, such as {missing[0]}; choose another encoder")
    model.eval().to(device)
    preprocessing: dict[str, Any] = read_json(folder / "preprocessor_config.json")
    size = preprocessing.get("crop_size") or preprocessing["size"]
    forward = getattr(model, "get_image_features", model)

    def embed(batch: Tensor) -> Tensor:
        pooled: Tensor = forward(pixel_values=batch).pooler_output
        return pooled.flatten(1)

    side = max(size.values()) if isinstance(size, dict) else size
    return embed, side, preprocessing["image_mean"], preprocessing["image_std"]
