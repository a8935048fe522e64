"""Embed a set of images, or the real tiles."""

from collections.abc import Callable, Sequence
from pathlib import Path

from azulejo.files import digest
from azulejo.files.png import Picture, read_png
from azulejo.progress import progress
from azulejo.steps.contract import Done, Effort, Machine, Models
from azulejo.steps.pictures import Row, listed_pictures, update_table
from azulejo.steps.settings.scoring import Embedding
from azulejo.steps.tile import read_tiles

_BATCH = 8


def run(
    settings: Embedding,
    images: list[Path],
    tiles: list[Path],
    models: dict[str, Path],
    table: Path,
    results: Path,
    code: str,
    machine: Machine,
) -> Done:
    encoder, effort = Models(settings.models, models), Effort()
    files = {row["picture"]: row["image"] for row in listed_pictures(images, read_tiles(tiles))}
    names, identity = list(files.values()), encoder.identities["encoder"]

    def work_out(places: list[int]) -> list[Row]:
        wanted = [names[at] for at in places]
        return embed_all(wanted, lambda image: read_png(results / image), encoder.paths["encoder"], machine, effort)

    stamps = [digest.of_data([picture, identity, code]) for picture in files]
    stored = update_table(table, results, [{"picture": picture} for picture in files], stamps, work_out)
    return Done([table], {"encoder": identity}, effort, stored)


def embed_all(
    images: Sequence[str], read: Callable[[str], Picture], encoder: Path, machine: Machine, effort: Effort
) -> list[Row]:
    # Importing these takes seconds, which a job with nothing to do is spared.
    from azulejo.compute import Batches
    from azulejo.metrics.semantic import Encoder
    from azulejo.steps.device import device_of

    with device_of(machine, effort) as device:
        embed, batches = Encoder(encoder, device), Batches(machine.batch_size or _BATCH)
        rows: list[Row] = []
        with effort.timing(len(images)), progress("Embeddings", len(images)) as embedded:
            for own in batches.over(images, lambda some: embed(list(map(read, some)))):
                rows.append({"semantic": own})
                embedded.update()
    return rows
