"""How closely a picture reconstructs its reference."""

import numpy as np
from numpy.typing import NDArray
from skimage import metrics

from azulejo.files.png import Picture

_WHOLE_WINDOWS = np.s_[5:-5, 5:-5]


def psnr(picture: Picture, reference: Picture) -> float:
    """In dB over RGB; infinite for equal pictures."""
    with np.errstate(divide="ignore"):
        return float(metrics.peak_signal_noise_ratio(reference, picture, data_range=255))


def ssim(luma: NDArray[np.float64], reference: NDArray[np.float64], intact: NDArray[np.bool_] | None = None) -> float:
    """Structural similarity (Wang et al. 2004), from -1 to 1, with a Gaussian window of sigma 1.5.

    Pixels outside `intact` count neither themselves nor through a neighbour's window.
    """
    intact = np.ones(luma.shape, bool) if intact is None else intact
    _, local = metrics.structural_similarity(
        np.where(intact, luma, reference),
        reference,
        data_range=255,
        gaussian_weights=True,
        use_sample_covariance=False,
        full=True,
    )
    return float(local[_WHOLE_WINDOWS][intact[_WHOLE_WINDOWS]].mean())
