"""The roles that the names of folders and files give, so that no held-out tile is trained on unnoticed."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from azulejo.collection.cells import given_role, roles_in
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
        """A name and its role, held out if any says so: a cell, the photo's folder, or a file that describes it."""
        photo = _photo(record)
        said = [*((role, role) for role in sorted(roles_in(record.cells))), self._nearest_split(photo.parent)]
        for file in record.described_in:
            is_export = file.suffix.lower() == ".json" and file.stem != photo.stem
            role = _role_of_file(file) if is_export or self.has_counterpart(file) else ""
            said.append((file.name, role) if role else self._nearest_split(file.parent))
        return max(said, key=lambda own: (own[1] in _HELD_BACK, own[1] == "train"))

    def hint_in(self, record: Record) -> str:
        photo = _photo(record)
        named = [*self.folders(photo.parent), photo, *(file for file in record.described_in if file != self.source)]
        loose = [*(path.name for path in named), record.cells.get("motif", "")]
        parts = {text: words_of(text) for text in loose}
        parts |= {text: [text] for text in (self.root.name, record.cells.get("caption", ""))}
        return next((text for text, own in parts.items() if {"test", "validation"} & set(map(role_in_name, own))), "")

    def _nearest_split(self, start: Path) -> tuple[str, str]:
        for folder in self.folders(start):
            role = role_in_name(folder.name)
            # In kohya's layout, `10_test` is the concept "test".
            if role in _SPLITS and (not folder.name[0].isdigit() or self.has_counterpart(folder)):
                return folder.name, role
        return "", ""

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
