"""Folders of photos, with whatever describes them: exports, sheets, captions and the names of subfolders."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from azulejo.collection.cells import locate
from azulejo.collection.row import WHOLE, Problem, Record
from azulejo.collection.sources.companions import companions
from azulejo.collection.sources.exports import NoExport, read_export
from azulejo.collection.sources.shapes import text_of
from azulejo.collection.sources.table import NoSheet, read_sheet, unread_cells
from azulejo.collection.words import CAPTION_NAMES, COLUMN_NAMES, plain
from azulejo.errors import InputError
from azulejo.files.folders import visible_files
from azulejo.files.photos import KINDS, SUFFIXES
from azulejo.files.spreadsheet import read_text

METADATA = ("metadata.jsonl", "metadata.csv")
_CAPTION_SUFFIXES = (".txt", ".caption")
_KOHYA_FOLDER = re.compile(r"\d{1,3}_(\D.*)")
_NAMED = 5


def read_folder(folder: Path, problems: list[Problem]) -> list[Record]:
    files = visible_files(folder)
    photos = [path for path in files if path.suffix.lower() in SUFFIXES]
    captions = _captions_among(files)
    used = {caption for photo in photos if (caption := _caption_file(photo, captions))}
    records, left_out = [], defaultdict(list)
    for path in (path for path in files if path.suffix.lower() not in SUFFIXES and path not in used):
        try:
            records += _described_by(path, problems)
        except (NoExport, NoSheet):
            left_out[f"no sheet, export, caption or {KINDS} photo" if path.exists() else "broken links"].append(path)
        except InputError as error:
            problems.append(Problem(str(folder), str(error)))
    # What the user has outlined is a tile, whatever it looks like.
    described = {locate(one.folder, one.cells.get("image", "")).resolve() for one in records if "corners" in one.cells}
    others = {path: kind for path, kind in companions(photos, folder).items() if path.resolve() not in described}
    for path, kind in others.items():
        left_out[kind].append(path)
    for kind, paths in left_out.items():
        problems.append(
            Problem(str(folder), f"skipped {_listed(path.relative_to(folder) for path in paths)}: {kind}", False)
        )
    return records + [read_photo_record(photo, problems, captions) for photo in photos if photo not in others]


def read_photo_record(photo: Path, problems: list[Problem], captions: dict[str, Path] | None = None) -> Record:
    """A photo with the caption that kohya would give it. Its training pictures are already cropped."""
    cells = {"image": photo.name}
    sidecar = _caption_file(photo, _captions_among(photo.parent.glob("*")) if captions is None else captions)
    if concept := _KOHYA_FOLDER.fullmatch(photo.absolute().parent.name):
        # Without a caption file, `01_porto` is as likely to be a numbered folder of raw photos.
        cells |= {"caption": concept[1].replace("_", " ")} | ({"corners": WHOLE} if sidecar else {})
    try:
        if sidecar and _is_mostly_numbers(text := " ".join(read_text(sidecar).split())):
            message = "not read, as it holds numbers, like a YOLO label, and no caption; export outlines as COCO"
            problems.append(Problem(str(sidecar), message, fatal=False))
        elif sidecar:
            cells["caption"] = text
    except InputError as error:
        problems.append(Problem(str(photo), str(error)))
    return Record(str(photo), photo.parent, cells, about_photo=True)


def read_metadata(path: Path, problems: list[Problem]) -> list[Record]:
    """An imagefolder's metadata, whose pictures are already cropped."""
    remarks: list[Problem] = []
    records = read_sheet(path, remarks) if path.suffix.lower() == ".csv" else _json_lines(path, remarks)
    for record in records:
        record.cells.setdefault("corners", WHOLE)
        if named := [name for name in record.cells if plain(name) in map(plain, CAPTION_NAMES)]:
            record.cells.setdefault("caption", record.cells.pop(named[0]))
    problems += [one for one in remarks if one.fatal] + unread_cells(path, records)
    return records


def _described_by(path: Path, problems: list[Problem]) -> list[Record]:
    suffix = path.suffix.lower()
    if path.name.lower() in METADATA:
        return read_metadata(path, problems)
    if suffix == ".json" and path.exists():
        return read_export(path, problems)
    if suffix not in (".csv", ".tsv", ".xlsx") or not path.exists():
        raise NoSheet
    records = read_sheet(path, problems)
    present = [
        one for one in records if not one.about_photo or locate(one.folder, one.cells.get("image", "")).is_file()
    ]
    if len(present) < len(records):
        problems.append(Problem(str(path), f"{len(records) - len(present)} rows name no photo that is here", False))
    return present


def _is_mostly_numbers(text: str) -> bool:
    words = re.split(r"[ ,]+", text)
    return sum(bool(re.fullmatch(r"-?[\d.]+(e-?\d+)?", word)) for word in words) >= max(4, 0.7 * len(words))


def _captions_among(files: Iterable[Path]) -> dict[str, Path]:
    return {str(path).casefold(): path for path in files if path.suffix.lower() in _CAPTION_SUFFIXES}


def _caption_file(photo: Path, captions: dict[str, Path]) -> Path | None:
    names = (f"{stem}{suffix}".casefold() for suffix in _CAPTION_SUFFIXES for stem in (photo.with_suffix(""), photo))
    return next((captions[name] for name in names if name in captions), None)


def _listed(paths: Iterable[Path]) -> str:
    names = [path.as_posix() for path in paths]
    by_ending = list({Path(name).suffix.lower(): name for name in reversed(names)}.values())
    shown = list(dict.fromkeys([*names[:_NAMED], *by_ending]))
    return ", ".join(shown) + f" and {len(names) - len(shown)} more like them" * (len(names) > len(shown))


def _json_lines(path: Path, problems: list[Problem]) -> list[Record]:
    records = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        where = f"{path}, line {number}"
        try:
            if line.strip():
                given = {key: value for key, value in json.loads(line).items() if value is not None}
                cells = {COLUMN_NAMES.get(plain(key), key): text_of(value) for key, value in given.items()}
                records.append(Record(where, path.parent, cells | {"image": cells["image"]}, described_in=(path,)))
        except (json.JSONDecodeError, KeyError, AttributeError):
            problems.append(Problem(where, "not a JSON object with a 'file_name'; correct the line"))
    return records
