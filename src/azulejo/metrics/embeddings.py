"""The two measures of a set of embeddings that reviewers know."""

import numpy as np

from azulejo.metrics.space import Array, euclidean

NEIGHBOURS = 5


def kid(samples: Array, real: Array) -> float:
    """The unbiased squared MMD under a cubic kernel (Bińkowski et al. 2018), over all pairs: 0 for one distribution."""

    def kernel(first: Array, second: Array) -> Array:
        return np.asarray((first @ second.T / first.shape[1] + 1) ** 3)

    within = [kernel(own, own)[~np.eye(len(own), dtype=bool)].mean() for own in (samples, real)]
    return float(sum(within) - 2 * kernel(samples, real).mean())


def coverage(samples: Array, real: Array) -> float:
    """The share of real tiles with a sample nearer than their fifth real neighbour (Naeem et al. 2020)."""
    if len(real) <= NEIGHBOURS:
        return np.nan
    radii = np.sort(euclidean(real, real))[:, NEIGHBOURS]
    return float((euclidean(real, samples).min(1) < radii).mean())
