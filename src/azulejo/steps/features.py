"""Embed a set of images, or the real tiles."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from azulejo.files import digest
from azulejo.files.png import Picture, read_png
from azulejo.progress import progress
from azulejo.steps.contract import Done, Effort, Machine, Step, Workspace, new_pictures_only
from azulejo.steps.pictures import Row, listed_pictures, write_table
from azulejo.steps.tile import read_tiles
from azulejo.strict import Strict

_BATCH = 8


class Embedding(Strict):
    models: dict[str, str]


def run(settings: Embedding, work: Workspace, images: list[Path], tiles: list[Path], table: Path) -> Done:
    files = {row["picture"]: row["image"] for row in listed_pictures(images, read_tiles(tiles))}
    names, encoder, identity = list(files.values()), work.model_paths["encoder"], work.model_identities["encoder"]

    def work_out(places: list[int]) -> list[Row]:
        wanted = [names[place] for place in places]
        return embed_all(wanted, lambda image: read_png(work.results / image), encoder, work.machine, work.effort)

    stamps = [digest.of_data([picture, identity, work.code]) for picture in files]
    write_table(table, work.store, [{"picture": picture} for picture in files], stamps, work_out)
    return Done([table], {"encoder": identity})


OF_IMAGES = Step(
    "features",
    run,
    Embedding,
    takes_gpu=True,
    model_memory="encoder_memory_mb",
    seconds_per_unit=0.15,
    when_outdated="are removed",
    foresee=new_pictures_only,
)
OF_TILES = replace(OF_IMAGES, name="tile_features")


def embed_all(
    images: Sequence[str], read: Callable[[str], Picture], encoder: Path, machine: Machine, effort: Effort
) -> list[Row]:
    from azulejo.compute import Batches
    from azulejo.metrics.semantic import Encoder
    from azulejo.steps.device import device_of

    with device_of(machine, effort) as device:
        embed, batches = Encoder(encoder, device), Batches(machine.batch_size or _BATCH)
        rows: list[Row] = []
        with effort.timing(len(images)), progress("Embeddings", len(images)) as embedded:
            for embedding in batches.over(images, lambda some: embed(list(map(read, some)))):
                rows.append({"semantic": embedding})
                embedded.update()
    return rows
