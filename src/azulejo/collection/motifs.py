"""The words for motifs, and proposals for designs that have none from those that do."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

MOTIFS = ("floral", "scroll", "geometric", "figure", "landscape", "architecture", "sign")
# What `align` can tell without labels. A design with one of these is still to be labelled.
UNLABELLED = ("unknown", "pattern", "panel")
_NEIGHBOURS, _RIGHT, _LEAST_TRIALS = 4, 0.8, 5
# With fewer labelled designs, the test passes by luck: see `benchmarks/motifs.py`.
_LEAST_LABELLED = 24


def propose_motifs(embeddings: NDArray[np.float32], motifs: Sequence[str]) -> dict[int, str]:
    """By its number, for each unlabelled design whose nearest labelled neighbours agree.

    The labelled designs are put to the same test, each without itself. There are proposals only if four in five of
    theirs are right.
    """
    labelled = np.flatnonzero([motif not in UNLABELLED for motif in motifs])
    if len(labelled) < _LEAST_LABELLED:
        return {}
    likeness = embeddings @ embeddings[labelled].T
    likeness[labelled, np.arange(len(labelled))] = -np.inf
    nearest = np.array(motifs)[labelled[np.argpartition(-likeness, _NEIGHBOURS - 1, axis=1)[:, :_NEIGHBOURS]]]
    agreed = {int(at): str(nearest[at, 0]) for at in np.flatnonzero((nearest == nearest[:, :1]).all(axis=1))}
    trials = [motif == motifs[at] for at, motif in agreed.items() if motifs[at] not in UNLABELLED]
    # With one motif so far, every trial is right and proves nothing.
    if len(trials) < _LEAST_TRIALS or np.mean(trials) < _RIGHT or len({motifs[at] for at in labelled.tolist()}) < 2:
        return {}
    return {at: motif for at, motif in agreed.items() if motifs[at] in UNLABELLED}
