"""How alike a sheet's designs look, for the order of the grid, "more like this" and proposed motifs."""

import threading
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import leaves_list, linkage

from azulejo.collection.align import Photo
from azulejo.collection.finding.sight import ENCODER, Encoder
from azulejo.collection.intake import cut
from azulejo.collection.motifs import MOTIFS, UNLABELLED, propose_motifs
from azulejo.collection.row import SET_ASIDE, Row
from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.files.atomic import replacing

_SIDE, _SAVED_EVERY = 224, 200


class Likeness:
    """Designs are embedded in the background, from the first request on, and kept beside the sheet."""

    def __init__(self, sheet: Path) -> None:
        self.file, self.fault = sheet.with_name(f".{sheet.name}.likeness.npz"), ""
        self.embedded: dict[str, NDArray[np.float32]] = {}
        self.worker: threading.Thread | None = None
        self.sorted: tuple[list[str], list[int]] = [], []
        if self.file.exists():
            with np.load(self.file) as stored:
                self.embedded = dict(zip(stored["keys"].tolist(), stored["vectors"].astype(np.float32), strict=True))

    def state(self, rows: list[Row], like: str) -> dict[str, Any]:
        """The designs in `order`, the nearest to `like` first if that is one. None are until all are embedded."""
        faces = _faces(rows)
        keys = {design: _key(row) for design, row in faces.items()}
        waiting = {key: faces[design] for design, key in keys.items() if key not in self.embedded}
        if waiting and not self.fault and not (self.worker and self.worker.is_alive()):
            self.worker = threading.Thread(target=self._embed, args=[waiting], daemon=True)
            self.worker.start()
        state = {"motifs": MOTIFS, "unlabelled": UNLABELLED, "waiting": len(waiting), "fault": self.fault}
        if waiting or len(faces) < 2:
            return state | {"order": [], "proposals": {}}
        designs, vectors = list(faces), np.array([self.embedded[key] for key in keys.values()])
        if like in faces:
            order = np.argsort(-vectors @ vectors[designs.index(like)], kind="stable").tolist()
        else:
            order = self._by_likeness(list(keys.values()), vectors)
        proposals = propose_motifs(vectors, [row.motif for row in faces.values()])
        return state | {
            "order": [designs[at] for at in order],
            "proposals": {designs[at]: one for at, one in proposals.items()},
        }

    def _by_likeness(self, keys: list[str], vectors: NDArray[np.float32]) -> list[int]:
        if self.sorted[0] != keys:
            apart = (1 - vectors @ vectors.T)[np.triu_indices(len(keys), 1)].clip(0)
            self.sorted = keys, leaves_list(linkage(apart, "average")).tolist()
        return self.sorted[1]

    def _embed(self, waiting: dict[str, Row]) -> None:
        from azulejo.files.hub import download

        try:
            encode = Encoder(download(ENCODER, None, "encoder"))
            for number, (key, row) in enumerate(waiting.items(), 1):
                self.embedded[key] = encode(cut(row, Photo(row.image), _SIDE).picture)[0]
                if number % _SAVED_EVERY == 0 or number == len(waiting):
                    with replacing(self.file) as scratch, scratch.open("wb") as file:
                        np.savez(
                            file, keys=list(self.embedded), vectors=np.array([*self.embedded.values()], np.float16)
                        )
        except (InputError, OSError) as error:
            self.fault = str(error)


def _faces(rows: list[Row]) -> dict[str, Row]:
    """For each design whose photo is there, its first tile that is in use, or else its first."""
    designs = defaultdict(list)
    for row in rows:
        designs[row.design].append(row)
    faces = {design: min(own, key=lambda row: row.role in SET_ASIDE) for design, own in designs.items()}
    return {design: row for design, row in faces.items() if row.image.is_file()}


def _key(row: Row) -> str:
    facts = row.image.stat()
    return digest.of_data([row.image.name, facts.st_size, facts.st_mtime_ns, row.corners])
