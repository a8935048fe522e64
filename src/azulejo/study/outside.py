"""The jobs that bring in a method's images from a folder of the user's."""

from collections.abc import Iterator
from difflib import get_close_matches

from azulejo.errors import InputError
from azulejo.files import paths
from azulejo.files.folders import photos_in
from azulejo.files.generated import left_out, sort_out
from azulejo.steps.import_images import STEP, Importing
from azulejo.study.config import Config
from azulejo.study.job import Job
from azulejo.study.measuring import Maker
from azulejo.study.sources import Sources
from azulejo.study.tiles import Tiles


def outside_images(config: Config, tiles: Tiles, sources: Sources) -> Iterator[Maker]:
    """A subfolder named after a reference holds its images; any others count for every reference."""
    for name, method in config.methods.items():
        if not method.folder:
            continue
        folder, (task,) = sources.locate(f"methods.{name}.folder", method.folder), method.tasks
        known = {row.id for row in tiles.references}
        owner_of = {path: _owner(path.relative_to(folder).as_posix(), known) for path in photos_in(folder)}
        samples, others = sort_out(owner_of, folder, owner_of.__getitem__)
        sources.remarks += left_out(others)
        files = {path.relative_to(folder).as_posix(): path for path in samples}
        owners = {file: owner_of[path] for file, path in files.items()}
        if not files or set(owners.values()) - known - ({""} if task == "text2img" or len(known) == 1 else set()):
            raise InputError(
                f"config: methods.{name}.folder: put the images of {folder} in subfolders named after their"
                f" references: {', '.join(sorted(known))}"
            )
        for reference in tiles.references:
            originals = {file: path for file, path in files.items() if owners[file] in ("", reference.id)}
            hashes = {file: sources.inventory.photo(path)["hash"] for file, path in originals.items()}
            label = f"{name}/{paths.slug(reference.id)}"
            settings = Importing(
                folder=f"images/{task}/{label}",
                task=task,
                method=name,
                reference=reference.id,
                strength=next(iter(config.variants(task)), (None,))[0],
                size=tiles.size,
                images=hashes,
            )
            needs, prefixes = {"tiles": [tiles.separate_job(reference)]}, (f"{settings.folder}/",)
            if originals:
                job = Job(
                    STEP, label, settings, needs, {"originals": originals}, prefixes=prefixes, load=len(originals)
                )
                yield Maker(job, [reference])


def _owner(file: str, references: set[str]) -> str:
    """The reference that one of its folders names, or a folder that looks like one misspelt; else empty."""
    folders = file.split("/")[:-1]
    misspelt = [name for name in folders if get_close_matches(name, references, 1, 0.8)]
    return next((name for name in (*references.intersection(folders), *misspelt)), "")
