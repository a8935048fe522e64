"""Folders of photos: bare, or with LabelMe files, kohya captions or imagefolder metadata."""

import json
import re
from pathlib import Path

from azulejo.collection.row import WHOLE, Problem, Record
from azulejo.collection.sources.exports import read_export
from azulejo.collection.sources.table import read_sheet
from azulejo.errors import InputError
from azulejo.files.photos import SUFFIXES
from azulejo.files.spreadsheet import read_text

_CAPTION_SUFFIXES = (".txt", ".caption")
_METADATA = ("metadata.jsonl", "metadata.csv")
_KOHYA_FOLDER = re.compile(r"\d{1,3}_(\D.*)")


def visible_files(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in found if not any(part[0] == "." for part in path.relative_to(folder).parts))


def photos_in(folder: Path) -> list[Path]:
    return [path for path in visible_files(folder) if path.suffix.lower() in SUFFIXES]


def read_folder(folder: Path, problems: list[Problem]) -> list[Record]:
    files, photos = visible_files(folder), photos_in(folder)
    stems = {photo.with_suffix("") for photo in photos}
    records: list[Record] = []
    for path in files:
        beside_photo = path.with_suffix("") in stems
        try:
            if path.name in _METADATA:
                records += read_metadata(path, problems)
            elif beside_photo and path.suffix == ".json" and '"shapes"' in read_text(path):
                records += read_export(path, problems)
            elif path.suffix.lower() not in SUFFIXES and not (beside_photo and path.suffix in _CAPTION_SUFFIXES):
                problems.append(Problem(str(path), "skipped, as it is no JPEG, PNG, TIFF, WebP or HEIC photo", False))
        except InputError as error:
            problems.append(Problem(str(folder), str(error)))
    described = {(record.folder / record.cells.get("image", "").replace("\\", "/")).resolve() for record in records}
    return records + [read_photo_record(photo) for photo in photos if photo.resolve() not in described]


def read_photo_record(photo: Path) -> Record:
    """A photo with the caption that kohya would give it. Its training pictures are already cropped."""
    cells = {"image": photo.name}
    sidecar = next((path for path in map(photo.with_suffix, _CAPTION_SUFFIXES) if path.is_file()), None)
    if concept := _KOHYA_FOLDER.fullmatch(photo.resolve().parent.name):
        # Without a caption file, `01_porto` is as likely to be a numbered folder of raw photos.
        cells |= {"caption": concept[1].replace("_", " ")} | ({"corners": WHOLE} if sidecar else {})
    if sidecar:
        cells["caption"] = " ".join(read_text(sidecar).split())
    return Record(str(photo), photo.parent, cells)


def read_metadata(path: Path, problems: list[Problem]) -> list[Record]:
    """An imagefolder's metadata, whose pictures are already cropped."""
    records = read_sheet(path, problems) if path.suffix == ".csv" else _json_lines(path, problems)
    for record in records:
        record.cells.setdefault("corners", WHOLE)
        if "text" in record.cells:
            record.cells.setdefault("caption", record.cells.pop("text"))
    return records


def _json_lines(path: Path, problems: list[Problem]) -> list[Record]:
    records = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        where = f"{path}, line {number}"
        try:
            if line.strip():
                cells = {key: str(value).strip() for key, value in json.loads(line).items() if value is not None}
                cells["image"] = cells.pop("file_name")
                records.append(Record(where, path.parent, cells))
        except (json.JSONDecodeError, KeyError, AttributeError):
            problems.append(Problem(where, "not a JSON object with a 'file_name'; correct the line"))
    return records
