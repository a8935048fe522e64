"""The roles that the names of folders and files give, so that no held-out tile is trained on unnoticed."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from azulejo.collection.cells import given_role
from azulejo.collection.row import Problem, Record
from azulejo.collection.words import role_in_name, words_of

_HELD_BACK = ("validation", "test", "reference")
_SPLITS = ("train", *_HELD_BACK)


def with_split_roles(records: list[Record], source: Path, problems: list[Problem], is_sheet: bool) -> list[Record]:
    """A split gives its role where none is given. A sheet has the last word, and a mere hint is only named."""
    names, found, doubts = _Names(source), [], []
    for record in records:
        given = given_role(record.cells)
        name, role = names.split_of(record) if given in ("", "train") else ("", "")
        if role in _HELD_BACK and not given and not is_sheet:
            record = replace(record, cells=record.cells | {"role": role})
        elif doubt := name if role in _HELD_BACK else "" if given or role else names.hint_in(record):
            doubts.append((record.where, doubt))
        found.append(record)
    if doubts:
        (where, name), *others = doubts
        subject = f"this and {len(others)} more are" if others else "this is"
        problems.append(Problem(where, f"{subject} for training, though '{name}' says held out; check 'role'", False))
    return found


class _Names:
    def __init__(self, source: Path) -> None:
        self.source, self.has_counterpart, self.folders = source, cache(_has_counterpart), cache(self._folders)
        self.root = (source if source.is_dir() else source.parent).absolute()
        # A working folder may be called `test`, so this name counts only beside another split.
        self.top = self.root.parent if self.has_counterpart(self.root) else self.root

    def split_of(self, record: Record) -> tuple[str, str]:
        """A name and its role: of a folder of the photo, or else of a file that describes it, or of that file's."""
        photo = _photo(record)
        places = list(self.folders(photo.parent))
        for file in record.described_in:
            is_export = file.suffix.lower() == ".json" and file.stem != photo.stem
            places += [file] * (is_export or self.has_counterpart(file)) + self.folders(file.parent)
        for place in places:
            role = _role_of_file(place) if place in record.described_in else self._role_of_folder(place)
            if role in _SPLITS:
                return place.name, role
        return "", ""

    def hint_in(self, record: Record) -> str:
        photo = _photo(record)
        named = [*self.folders(photo.parent), photo, *(file for file in record.described_in if file != self.source)]
        loose = [*(path.name for path in named), record.cells.get("motif", "")]
        parts = {text: words_of(text) for text in loose}
        parts |= {text: [text] for text in (self.root.name, record.cells.get("caption", ""))}
        return next((text for text, own in parts.items() if {"test", "validation"} & set(map(role_in_name, own))), "")

    def _role_of_folder(self, folder: Path) -> str:
        # In kohya's layout, `10_test` is the concept "test".
        return "" if folder.name[0].isdigit() and not self.has_counterpart(folder) else role_in_name(folder.name)

    def _folders(self, folder: Path) -> list[Path]:
        """From this one up to the source's own."""
        inside = Path(os.path.relpath(folder.absolute(), self.top))
        return [self.top / path for path in (inside, *inside.parents) if path.name]


def _photo(record: Record) -> Path:
    return record.folder / record.cells.get("image", "")


def _role_of_file(file: Path) -> str:
    return next((role for word in reversed(words_of(file.stem)) if (role := role_in_name(word)) in _SPLITS), "")


def _has_counterpart(path: Path) -> bool:
    """Whether it is named for a split, and another of its kind beside it is named for another."""

    def role_of(own: Path) -> str:
        return role_in_name(own.name) if own.is_dir() else _role_of_file(own)

    if role_of(path) not in _SPLITS:
        return False
    return len({role_of(one) for one in path.parent.glob("*") if one.suffix == path.suffix} & set(_SPLITS)) > 1
