"""Symmetry detection and the search for copies, against the real tiles' labels."""

from collections import Counter

import numpy as np
from common import real_tiles

from azulejo.collection.duplicates import copies_between
from azulejo.geometry import tolerant
from azulejo.geometry.square import class_of


def main() -> None:
    tiles = real_tiles()
    scores = [tolerant.move_scores(picture) for _, picture in tiles]
    designs = np.array([row.design for row, _ in tiles])

    def hits(threshold: float) -> list[bool]:
        return [
            class_of(tolerant.settle(own, "", threshold)) == row.symmetry
            for own, (row, _) in zip(scores, tiles, strict=True)
        ]

    right = np.array([hits(threshold) for threshold in np.arange(0.4, 0.85, 0.01)])
    held_out = 0
    for design in set(designs):
        others = right[:, designs != design].sum(axis=1)
        best = np.flatnonzero(others == others.max())
        held_out += right[best[len(best) // 2], designs == design].sum()
    shipped = hits(tolerant.THRESHOLD)
    print(f"Classes right, threshold fitted without the tile's design: {held_out} of {len(tiles)}")
    print(
        f"With the shipped threshold: {sum(shipped)}; wrong:"
        f" {[row.id for hit, (row, _) in zip(shipped, tiles, strict=True) if not hit]}"
    )
    pictures, design_of = {row.id: picture for row, picture in tiles}, {row.id: row.design for row, _ in tiles}
    names, copies = list(pictures), Counter(designs)
    pairs = [pair[:2] for pair in copies_between(names, names, pictures.__getitem__)]
    linked = {name for pair in pairs for name in pair if design_of[pair[0]] == design_of[pair[1]]}
    false = sum(design_of[first] != design_of[second] for first, second in pairs)
    print(
        f"Tiles linked to a copy: {len(linked)} of the {sum(copies[one] > 1 for one in designs)} that have one; false"
        f" links: {false}"
    )


if __name__ == "__main__":
    main()
