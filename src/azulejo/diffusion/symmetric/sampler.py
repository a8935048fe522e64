"""From symmetric noise to clean latents."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from torch import Tensor

# All but about one in a hundred of the noise levels of training lie between these.
_HIGHEST_LEVEL, _LOWEST_LEVEL = 80.0, 0.03
# Karras et al. (2022) space their levels evenly in this root.
_ROOT = 7
# Between these levels each step renews some of the noise, as the solver's SDE form does, so that shapes can settle.
_SHAPES_FORM = (1, 15)


def noise_levels(steps: int, strength: float | None) -> list[float]:
    """For each step, the noise's deviation. A strength means the noise that it does on the pocket model's schedule."""
    highest = min(_HIGHEST_LEVEL, math.tan(math.pi / 2 * (strength or 1)))
    roots = np.linspace(highest ** (1 / _ROOT), min(highest, _LOWEST_LEVEL) ** (1 / _ROOT), max(1, steps))
    return list((roots**_ROOT).tolist())


def sample(
    denoise: Callable[[Tensor, float], Tensor],
    noisy: Tensor,
    levels: Sequence[float],
    fresh_noise: Callable[[], Tensor],
) -> Tensor:
    """The clean latents, by DPM-Solver++(2M) (Lu et al. 2022). `denoise` estimates them at one noise level."""
    estimate = last_estimate = denoise(noisy, levels[0])
    last_stride = 0.0
    for level, lower in pairwise(levels):
        stride = math.log(level / lower)
        target = estimate + (estimate - last_estimate) * stride / (2 * last_stride) if last_stride else estimate
        kept = lower / level
        if _SHAPES_FORM[0] < level < _SHAPES_FORM[1]:
            noisy = target.lerp(noisy, kept**2) + lower * math.sqrt(1 - kept**2) * fresh_noise()
        else:
            noisy = target.lerp(noisy, kept)
        estimate, last_estimate, last_stride = denoise(noisy, lower), estimate, stride
    return estimate
