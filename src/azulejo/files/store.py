"""Costly results, kept under a digest of all that decides them. The documented paths are links to the current ones."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from azulejo.files import digest
from azulejo.files.atomic import link
from azulejo.files.manifest import Manifest, find_manifest, listing
from azulejo.files.png import intact_settings

FOLDER = "store"
_SEAL = "manifest.json"


class Store:
    def __init__(self, results: Path) -> None:
        self.folder = results / FOLDER

    def image(self, stamp: str) -> Path:
        return self.folder / "images" / stamp[:2] / f"{stamp}.png"

    def keep_image(self, path: Path) -> dict[str, Any]:
        """Take in a drawn image, if it is intact, and return its settings."""
        settings = intact_settings(path)
        if "stamp" in settings:
            kept = self.image(settings["stamp"])
            if not (kept.exists() and (kept.samefile(path) or intact_settings(kept))):
                link(path, kept)
        return settings

    def show_image(self, stamp: str, path: Path) -> dict[str, Any]:
        """Put the image with this stamp at `path`, and return its settings; empty if it is yet to be drawn."""
        if (shown := self.keep_image(path)).get("stamp") == stamp:
            return shown
        if settings := intact_settings(self.image(stamp)):
            link(self.image(stamp), path)
        return settings

    def alignment(self, key: str) -> Path:
        """An outdated alignment's manifest. With it, a dry run can tell what going back to those tiles would cost."""
        return self.folder / "alignments" / f"{key}.json"

    def bundle(self, kind: str, stamp: str) -> "Bundle":
        return Bundle(self.folder / kind / stamp)

    def bundles(self, kind: str) -> list["Bundle"]:
        return [Bundle(folder) for folder in sorted(self.folder.glob(f"{kind}/*"))]


class Bundle:
    """A folder of files that belong together, such as an adapter's. It counts once it is sealed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def seal(self, files: Iterable[Path], data: dict[str, Any] | None = None) -> None:
        """Take in these files, from wherever they lie."""
        kept = [link(file, self.folder / file.name) for file in files]
        Manifest(listing(kept, self.folder), data or {}).save(self.folder / _SEAL)

    def sealed(self) -> Manifest | None:
        """What it held when it was sealed."""
        return find_manifest(self.folder / _SEAL)

    def intact(self) -> Manifest | None:
        """The same, if it still holds that."""
        seal = self.sealed()
        files = {self.folder / name: content for name, (content, _) in seal.files.items()} if seal else {}
        return seal if all(file.is_file() and digest.of_file(file) == own for file, own in files.items()) else None

    def show(self, folder: Path) -> list[Path]:
        seal = self.sealed()
        assert seal is not None
        return [link(self.folder / name, folder / name) for name in seal.files]
