"""Between 8-bit pictures and the tensors that models take."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor


def to_unit(pictures: NDArray[np.uint8]) -> Tensor:
    """Pictures (n, height, width, 3) as a batch in [0, 1], as a ControlNet takes them."""
    return torch.from_numpy(np.array(pictures)).permute(0, 3, 1, 2).float() / 255


def to_signed(pictures: NDArray[np.uint8]) -> Tensor:
    """Pictures as a batch in [-1, 1], as a VAE takes them."""
    return to_unit(pictures) * 2 - 1


def to_pictures(batch: Tensor) -> NDArray[np.uint8]:
    """A batch in [-1, 1] as pictures. One with any non-finite value becomes black, hence invalid."""
    finite = batch.isfinite().flatten(1).all(1)[:, None, None, None]
    unit = (batch.float().where(finite, -1) / 2 + 0.5).clamp(0, 1)
    return (unit * 255).round().to(torch.uint8).permute(0, 2, 3, 1).contiguous().cpu().numpy()


def crop(batch: Tensor, margin: int) -> Tensor:
    return batch[..., margin : batch.shape[-2] - margin, margin : batch.shape[-1] - margin]
