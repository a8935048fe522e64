"""Rectify tiles and settle their groups. A tile whose PNG already fits its row is kept."""

from pathlib import Path
from typing import Any

import numpy as np

from azulejo.collection.align import Photo
from azulejo.collection.finding.finder import CONFIDENT, find_in
from azulejo.collection.row import WHOLE
from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.files.png import stored_settings, write_png
from azulejo.geometry import quads, tolerant
from azulejo.steps.work import Done, Work


def run(work: Work) -> Done:
    tiles, files = {}, []
    opened: dict[str, Photo] = {}
    for name, row in sorted(work.settings["tiles"].items(), key=lambda entry: entry[1]["photo"]):
        image = f"{work.settings['folder']}/{name}.png"
        stamp = digest.of_data([row | {"symmetry": None}, work.settings["size"], work.code])
        found = stored_settings(work.results / image)
        if found.get("stamp") != stamp:
            source = Path(work.context["photos"][name])
            if row["photo"] not in opened:
                if digest.of_file(source) != row["photo"]:
                    raise InputError(f"{source} changed after the run was planned; start snakemake again")
                opened = {row["photo"]: Photo(source)}
            found = _align(opened[row["photo"]], row, work.settings["size"], work.results / image, stamp)
            print(f"Aligned {name}")
        set_aside = found["confidence"] < CONFIDENT
        if set_aside and work.settings["required"]:
            raise InputError(
                f"no tile was found with confidence in the photo of '{name}'; give its corners, for instance with"
                " `azulejo align`"
            )
        settled = {
            "group": tolerant.settle(found["scores"], row["symmetry"]),
            "contradiction": tolerant.contradiction(found["scores"], row["symmetry"]),
        }
        tiles[name] = {
            "image": image,
            "set_aside": set_aside,
            **settled,
            **{key: found[key] for key in ("size", "corners", "confidence", "picture")},
        }
        files.append(work.results / image)
    return files, {"tiles": tiles}


def _align(photo: Photo, row: dict[str, Any], side: int, path: Path, stamp: str) -> dict[str, Any]:
    quad, confidence = quads.rectangle(*photo.size), 1.0
    if row["corners"] is None:
        best = find_in(photo)[:1]
        quad, confidence = (best[0].quad, best[0].confidence) if best else (quad, 0.0)
    elif row["corners"] != WHOLE:
        quad = np.array(row["corners"])
    size = photo.tile_size(quad, side, row["square"])
    picture = photo.cut(quad, size)
    found = {"stamp": stamp, "size": size, "corners": quad.round(2).tolist(), "confidence": round(confidence, 3)}
    found |= {"scores": tolerant.move_scores(picture), "picture": digest.of_picture(picture)}
    write_png(path, picture, found)
    return found
