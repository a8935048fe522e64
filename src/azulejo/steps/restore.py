"""Restore a reference's losses in its own photo, from its counterparts and other copies of its design."""

from functools import partial
from pathlib import Path

import numpy as np

from azulejo.collection.align import Photo
from azulejo.diffusion.inpainting import inpaint
from azulejo.diffusion.restoration import MAP_COLOURS, read_mask, restore_in_photo
from azulejo.diffusion.settings import Sampling
from azulejo.files.png import write_png
from azulejo.files.samples import read_samples, write_samples
from azulejo.geometry import quads, warp
from azulejo.steps.loading import ready_backbone
from azulejo.steps.work import Done, Work

_VIEW_SIDE = 384


def run(work: Work) -> Done:
    settings, files = work.settings, work.context["files"]
    name, folder = settings["reference"], work.results / settings["folder"]
    samples, quad = read_samples(Path(files[name][0])), np.array(work.tiles[name]["corners"])
    lost = read_mask(Path(files[name][1]), samples.values.shape[:2])
    width, height = work.tiles[name]["size"]
    size = quads.bucket(width / height, round(float(quads.sides(quad).mean())))
    copies = []
    for other, (photo, mask) in files.items():
        if other != name and not work.tiles[other]["set_aside"]:
            source, corners = Photo(Path(photo)), np.array(work.tiles[other]["corners"])
            damage = read_mask(Path(mask), source.size[::-1]) if mask else np.zeros(source.size[::-1], bool)
            copies.append((source.cut(corners, size), warp.rectify(damage.astype(np.uint8) * 255, corners, size) > 0))
    trigger = settings.get("lora", {}).get("trigger")
    prompt = f"{trigger}, {settings['prompt']}" if trigger else settings["prompt"]
    with ready_backbone(work) as backbone:
        invent = partial(
            inpaint, backbone, prompt, Sampling(**settings["sampling"]), settings["size"], settings["seed"]
        )
        restored, origins = restore_in_photo(samples, lost, quad, size, work.tiles[name]["group"], copies, invent)
    views = {"before": samples.as_picture(), "after": restored.as_picture(), "origins": MAP_COLOURS[origins]}
    views["mask"] = np.dstack([lost.astype(np.uint8) * 255] * 3)
    written = [
        write_png(folder / f"{view}.png", warp.rectify(picture, quad, quads.bucket(width / height, _VIEW_SIDE)))
        for view, picture in views.items()
    ]
    written += [
        write_samples(folder / "photo.png", restored),
        write_png(folder / "photo.map.png", MAP_COLOURS[origins]),
    ]
    counts = np.bincount(origins.ravel(), minlength=3).tolist()
    return written, {
        "reference": name,
        "folder": settings["folder"],
        "copied": counts[1],
        "invented": counts[2],
        "outside": int(lost.sum()) - sum(counts[1:]),
    }
