"""The jobs that bring in a method's images from a folder of the user's."""

from collections.abc import Iterator
from difflib import get_close_matches

from azulejo.errors import InputError
from azulejo.files import paths
from azulejo.files.folders import photos_in
from azulejo.steps.settings.sources import Importing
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
        files = {path.relative_to(folder).as_posix(): path for path in photos_in(folder)}
        known = {row.id for row in tiles.references}
        owners = {file: _owner(file, known) for file in files}
        if not files or set(owners.values()) - known - ({""} if task == "text2img" or len(known) == 1 else set()):
            raise InputError(
                f"config: methods.{name}.folder: put the images of {folder} in subfolders named after their"
                f" references: {', '.join(sorted(known))}"
            )
        for reference in tiles.references:
            own = {file: path for file, path in files.items() if owners[file] in ("", reference.id)}
            hashes = {file: sources.inventory.photo(path)["hash"] for file, path in own.items()}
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
            needs, prefixes = {"tiles": [tiles.own_job(reference)]}, (f"{settings.folder}/",)
            job = Job("import_images", label, settings, needs, {"originals": own}, prefixes=prefixes, load=len(own))
            yield from [Maker(job, [reference])] if own else []


def _owner(file: str, references: set[str]) -> str:
    """The reference that one of its folders names, or a folder that looks like one misspelt; else empty."""
    folders = file.split("/")[:-1]
    misspelt = [name for name in folders if get_close_matches(name, references, 1, 0.8)]
    return next((name for name in (*references.intersection(folders), *misspelt)), "")
