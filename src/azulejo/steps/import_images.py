"""Bring images from elsewhere to the size at which the study's own are scored."""

from pathlib import Path

from azulejo.files import digest
from azulejo.files.paths import slug
from azulejo.files.photos import read_photo
from azulejo.files.png import write_png
from azulejo.metrics.outside import at_common_size
from azulejo.steps.work import Done, Work


def run(work: Work) -> Done:
    settings, images = work.settings, []
    size = work.tiles[settings["reference"]]["size"] if settings["task"] == "img2img" else settings["size"]
    labels = {key: settings[key] for key in ("task", "method", "reference", "strength")}
    labels |= {"prompt": "", "template": "", "seed": None, "lora": "", "run": 0}
    for name, path in sorted(work.context["images"].items()):
        picture = at_common_size(read_photo(Path(path)), size, path)
        image = f"{settings['folder']}/{slug(name)}.png"
        write_png(work.results / image, picture, labels | {"source": name})
        images.append(labels | {"image": image, "picture": digest.of_picture(picture)})
    return [work.results / image["image"] for image in images], {"images": images}
