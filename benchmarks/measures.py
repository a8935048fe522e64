"""The study's pixel, texture and colour measures at 512 px, against scikit-image and NumPy.

Both sides prepare the reference once, and run on one thread, as a job does.
"""

from itertools import product

import cv2
import numpy as np
from common import conclude, in_turn
from numpy.typing import NDArray
from skimage import color, feature, metrics, transform

from azulejo.files.png import Picture
from azulejo.metrics import colour, fidelity, structure, texture
from azulejo.metrics.measure import Measured
from azulejo.pocket.painter.tile import paint, random_design

LUMA = np.array([0.299, 0.587, 0.114])
MOVES = (np.transpose, lambda y: np.rot90(y, 2).T, lambda y: np.rot90(y, 2), np.rot90, np.fliplr, np.flipud)


def soft_histogram(lab: NDArray[np.float64]) -> NDArray[np.float64]:
    bins = np.array([8, 9, 9])
    position = np.clip((lab.reshape(-1, 3) - [0, -80, -80]) / [100, 160, 160] * bins - 0.5, 0, bins - 1)
    below = np.minimum(position.astype(int), bins - 2)
    shares, first = (1 - position + below, position - below), np.ravel_multi_index(tuple(below.T), (8, 9, 9))
    corners = product((0, 1), repeat=3)
    return np.asarray(
        sum(
            np.bincount(first + 81 * i + 9 * j + k, shares[i][:, 0] * shares[j][:, 1] * shares[k][:, 2], 648)
            for i, j, k in corners
        )
    ) / len(first)


def usual(pictures: list[Picture], reference: Picture) -> list[NDArray[np.float64]]:
    reference_luma, reference_lab, rows = reference @ LUMA, color.rgb2lab(reference), []
    for picture in pictures:
        luma, lab = picture @ LUMA, color.rgb2lab(picture)
        inner, error = luma[16:-16, 16:-16], metrics.mean_squared_error
        variance = inner.var()
        values = [
            metrics.structural_similarity(
                luma, reference_luma, gaussian_weights=True, use_sample_covariance=False, data_range=255
            ),
            metrics.peak_signal_noise_ratio(reference, picture),
            color.deltaE_cie76(lab, reference_lab).mean(),
            *(1 - error(inner, move(inner)) / variance for move in MOVES),
            *(
                (error(picture[a], picture[b]) + error(picture[:, a], picture[:, b])) / 2
                for a, b in ((0, -1), (255, 256))
            ),
        ]
        levels = ((transform.downscale_local_mean(luma, 2) + 1e-4) / 8).astype(np.uint8)
        matrices = feature.graycomatrix(levels, texture.DISTANCES, texture.ANGLES, 32, symmetric=True, normed=True)
        properties = [
            feature.graycoprops(matrices, name).mean(1)
            for name in ("contrast", "dissimilarity", "homogeneity", "energy", "correlation")
        ]
        rows.append(np.concatenate([values, *properties, soft_histogram(lab)]))
    return rows


def ours(pictures: list[Picture], reference: Picture) -> list[NDArray[np.float64]]:
    against, rows = Measured(reference), []
    for one in map(Measured, pictures):
        values = [
            fidelity.ssim(one.luma, against.luma),
            fidelity.psnr(one.picture, reference),
            colour.delta_e(one.lab, against.lab),
        ]
        values += [
            *structure.symmetry_indices(one.luma).values(),
            structure.seam_mse(one.picture),
            structure.seam_cross(one.picture),
        ]
        rows.append(np.concatenate([values, texture.features(one.luma), colour.histogram(one.lab)]))
    return rows


if __name__ == "__main__":
    cv2.setNumThreads(1)
    rng = np.random.default_rng(0)
    first, *others = (paint(random_design(rng), rng, 512) for _ in range(13))
    seconds, found = in_turn(
        {"scikit-image": lambda: usual(others, first), "azulejo": lambda: ours(others, first)}, rounds=3
    )
    conclude(f"Measures of {len(others)} images", seconds, float(np.abs(np.subtract(*found.values())).max()), 1e-4)
