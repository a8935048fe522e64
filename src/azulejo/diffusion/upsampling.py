"""Doubling the size and then convolving, folded into one transposed convolution with 4/9 of the work."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional


def fold_upsampler(upsampler: Any) -> nn.ConvTranspose2d:
    """A doubled pixel meets each 2x2 square of the 3x3 kernel, so those sums make a 4x4 kernel."""
    weight = upsampler.conv.weight
    kernel = functional.avg_pool2d(weight.float(), 2, 1, 1, divisor_override=1).flip(2, 3).transpose(0, 1)
    folded = nn.ConvTranspose2d(len(kernel), len(weight), 4, stride=2, padding=1, device="meta")
    folded.weight = nn.Parameter(kernel.to(weight.dtype).contiguous(memory_format=torch.channels_last), False)
    folded.bias = upsampler.conv.bias
    return folded
