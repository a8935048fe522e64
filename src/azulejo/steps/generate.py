"""Draw sets of images with one load of the models. An image that the store has already is not drawn again."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from azulejo.diffusion.settings import with_trigger
from azulejo.files import digest
from azulejo.files.atomic import link
from azulejo.files.png import Picture, read_png, stored_settings, write_png
from azulejo.files.store import Store
from azulejo.progress import progress
from azulejo.steps.contract import Done, Effort, Machine, Models
from azulejo.steps.settings.drawing import Generation, SampleSet, format_1_stamp, image_stamp
from azulejo.steps.tile import Tile, read_tiles

_LISTED = (
    *("task", "method", "reference", "strength", "prompt", "seed"),
    *("first_timestep", "steps_run", "shrunk_steps", "picture"),
)


@dataclass
class _Order:
    """One set, and which of its seeds are still to be drawn."""

    samples: SampleSet
    tile: Tile
    recipe: dict[str, Any]
    missing: list[int]


def run(
    settings: Generation,
    tiles: list[Path],
    adapter: list[Path],
    models: dict[str, Path],
    results: Path,
    code: str,
    machine: Machine,
) -> Done:
    aligned, loaded, store, effort = read_tiles(tiles), Models(settings.models, models), Store(results), Effort()
    adapter_file, lora, orders = next(iter(adapter), None), settings.lora, []
    adapter_hash = digest.of_file(adapter_file) if adapter_file else None
    for samples in settings.sets:
        tile = aligned[samples.reference]
        recipe = settings.recipe(samples, tile, loaded.identities, adapter_hash, code)
        found = {
            seed: store.show_image(image_stamp(recipe, seed), results / samples.image(seed)) for seed in samples.seeds
        }
        orders.append(_Order(samples, tile, recipe, [seed for seed in found if not found[seed]]))
    if unfinished := [order for order in orders if order.missing]:
        _draw(settings, unfinished, adapter_file, loaded, results, machine, effort)
    images, stored = [], []
    for order in orders:
        for seed in order.samples.seeds:
            image = order.samples.image(seed)
            labels: dict[str, Any] = {"image": image, "template": order.samples.template}
            labels |= {"lora": lora.name if lora else "", "run": lora.run if lora else 0}
            images.append(
                labels | {key: own for key, own in stored_settings(results / image).items() if key in _LISTED}
            )
            stored.append(store.image(image_stamp(order.recipe, seed)))
    return Done([results / str(image["image"]) for image in images], {"images": images}, effort, stored)


def _draw(
    settings: Generation,
    orders: list[_Order],
    adapter: Path | None,
    models: Models,
    results: Path,
    machine: Machine,
    effort: Effort,
) -> None:
    # Importing these takes seconds, which a job with nothing to do is spared.
    from azulejo.diffusion.generator import Generator, Subject
    from azulejo.diffusion.models import load_controlnet
    from azulejo.steps.device import device_of
    from azulejo.steps.loading import adapted_backbone

    lora, sampling, writes = settings.lora, settings.sampling, []
    alike: dict[Any, list[tuple[_Order, Subject]]] = defaultdict(list)
    for order in orders:
        recipe = order.recipe
        subject = Subject(
            with_trigger(lora.trigger if lora else "", recipe["prompt"]),
            tuple(recipe["size"]),
            recipe.get("group", "none"),
            recipe.get("laying", "none"),
            read_png(results / order.tile.image) if "reference_picture" in recipe else None,
            recipe["strength"],
        )
        alike[order.samples.guides, subject.form].append((order, subject))
    methods = ", ".join(dict.fromkeys(order.samples.method for order in orders))
    drawing = progress(f"Images of {methods}", sum(len(order.missing) for order in orders))
    with device_of(machine, effort) as device, ThreadPoolExecutor(1) as writer, drawing:
        backbone = adapted_backbone(models, machine, device, adapter, lora.scale if lora else 1)
        controlnet = cache(lambda path: load_controlnet(path, backbone))
        for (guides, _), own in alike.items():
            controlnets = {entry.hint: controlnet(models.paths[entry.hint]) for entry in guides.control}
            generator = Generator(backbone, own[0][1], sampling, guides, controlnets)
            unchanged = generator.priors is not None and generator.priors.only_in_latents
            images = [(order, seed, subject) for order, subject in own for seed in order.missing]
            images = [image for image in images if not (unchanged and _adopted(*image[:2], results))]
            drawing.update(sum(len(order.missing) for order, _ in own) - len(images))
            drawn = generator.draw_all(
                [image[1] for image in images], [image[2] for image in images], machine.batch_size
            )
            facts = generator.facts()
            with effort.timing(len(images) * sampling.cost_at(generator.subject.strength)):
                for (order, seed, _), picture in zip(images, drawn, strict=True):
                    writes.append(writer.submit(_keep, order, seed, picture, facts, results))
                    drawing.update()
                    # A full disk stops the job now, not after the last image.
                    while writes and writes[0].done():
                        writes.pop(0).result()
            print(f"Drew {len(images)} images of {own[0][0].samples.method}")
        for write in writes:
            write.result()


def _keep(order: _Order, seed: int, picture: Picture, facts: dict[str, int], results: Path) -> None:
    stamp = image_stamp(order.recipe, seed)
    record = order.recipe | facts | {"seed": seed, "stamp": stamp, "picture": digest.of_picture(picture)}
    link(write_png(Store(results).image(stamp), picture, record), results / order.samples.image(seed))


def _adopted(order: _Order, seed: int, results: Path) -> bool:
    """Take over the image that format 1 drew, if there is one. Structure in latents still draws the same."""
    store, path = Store(results), results / order.samples.image(seed)
    if found := store.show_image(format_1_stamp(order.recipe, seed), path):
        link(path, store.image(image_stamp(order.recipe, seed)))
    return bool(found)
