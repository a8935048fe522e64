"""How often a proposed motif is right, on the real designs, when a random part of them is labelled."""

import numpy as np
from common import real_tiles

from azulejo.collection.finding.sight import ENCODER, Encoder
from azulejo.collection.motifs import propose_motifs
from azulejo.files.hub import download

if __name__ == "__main__":
    encode, designs = (
        Encoder(download(ENCODER, None, "encoder")),
        {row.design: (row, tile) for row, tile in real_tiles(224)},
    )
    embeddings = np.array([encode(tile)[0] for _, tile in designs.values()])
    truth, rng = [row.motif for row, _ in designs.values()], np.random.default_rng(0)
    for share in (0.65, 0.8):
        right, unlabelled = [], 0
        for _ in range(300):
            motifs = [motif if rng.random() < share else "unknown" for motif in truth]
            right += [motif == truth[at] for at, motif in propose_motifs(embeddings, motifs).items()]
            unlabelled += motifs.count("unknown")
        print(
            f"{share:.0%} of {len(truth)} labelled: {len(right) / unlabelled:.0%} proposed, {np.mean(right):.0%} right"
        )
