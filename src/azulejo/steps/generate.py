"""Draw sets of images with one load of the models. An image that the store has already is not drawn again."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from azulejo.diffusion.settings import with_trigger
from azulejo.files import digest
from azulejo.files.atomic import link
from azulejo.files.png import Picture, read_png, stored_settings, write_png
from azulejo.files.store import Store
from azulejo.progress import progress
from azulejo.steps.contract import Done, Effort, Machine, Models
from azulejo.steps.settings.drawing import Generation, SampleSet, earlier_stamps, image_stamp
from azulejo.steps.tile import Tile, read_tiles

if TYPE_CHECKING:
    from azulejo.diffusion.generator import Subject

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


class _Image(NamedTuple):
    order: _Order
    seed: int
    subject: "Subject"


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
    remarks = []
    for samples in settings.sets:
        tile = aligned[samples.reference]
        if reason := settings.why_not_drawn(tile):
            remarks.append(f"The method '{samples.method}' draws nothing for '{samples.reference}', which {reason}.")
            continue
        recipe = settings.recipe(samples, tile, loaded.identities, adapter_hash, code, results)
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
            if order.samples.doubled:
                labels["doubled"] = True
            images.append(
                labels | {key: own for key, own in stored_settings(results / image).items() if key in _LISTED}
            )
            stored.append(store.image(image_stamp(order.recipe, seed)))
    data = {"images": images, "remarks": list(dict.fromkeys(remarks))}
    return Done([results / str(image["image"]) for image in images], data, effort, stored)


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
    from azulejo.diffusion.generator import Generator
    from azulejo.steps.device import device_of
    from azulejo.steps.loading import load_studio

    lora, sampling = settings.lora, settings.sampling
    methods = ", ".join(dict.fromkeys(order.samples.method for order in orders))
    drawing = progress(f"Images of {methods}", sum(len(order.missing) for order in orders))
    with device_of(machine, effort) as device, _in_background() as later, drawing:
        studio = load_studio(models.paths, device, machine.half_precision, adapter, lora.scale if lora else 1)
        for alike in _by_form(orders, lora.trigger if lora else "", results):
            first = alike[0]
            generator = studio.generator(first.subject, sampling, first.order.samples.guides)
            in_latents = isinstance(generator, Generator) and generator.priors and generator.priors.only_in_latents
            images = [one for one in alike if not (in_latents and _adopted(one, results))]
            drawing.update(len(alike) - len(images))
            drawn = generator.draw_all(
                [one.seed for one in images], [one.subject for one in images], machine.batch_size
            )
            facts = generator.facts()
            with effort.timing(len(images) * sampling.cost_at(first.subject.strength)):
                for image, picture in zip(images, drawn, strict=True):
                    later(partial(_keep, image, picture, facts, results))
                    drawing.update()
            print(f"Drew {len(images)} images of {first.order.samples.method}")


def _by_form(orders: list[_Order], trigger: str, results: Path) -> list[list[_Image]]:
    """The missing images, in groups that can share batches."""
    from azulejo.diffusion.generator import Subject

    groups: dict[Any, list[_Image]] = defaultdict(list)
    for order in orders:
        recipe = order.recipe
        subject = Subject(
            with_trigger(trigger, recipe["prompt"]),
            tuple(recipe["size"]),
            recipe.get("group", "none"),
            recipe.get("laying", "none"),
            read_png(results / order.tile.image) if "reference_picture" in recipe else None,
            recipe["strength"],
        )
        groups[order.samples.guides, subject.form] += [_Image(order, seed, subject) for seed in order.missing]
    return list(groups.values())


@contextmanager
def _in_background() -> Iterator[Callable[[Callable[[], None]], None]]:
    """Takes work for another thread. A failure there, such as a full disk, is raised at the next call."""
    pending: deque[Future[None]] = deque()

    def later(work: Callable[[], None]) -> None:
        pending.append(thread.submit(work))
        while pending and pending[0].done():
            pending.popleft().result()

    with ThreadPoolExecutor(1) as thread:
        yield later
    for future in pending:
        future.result()


def _keep(image: _Image, picture: Picture, facts: dict[str, int], results: Path) -> None:
    order, seed, _ = image
    stamp = image_stamp(order.recipe, seed)
    record = order.recipe | facts | {"seed": seed, "stamp": stamp, "picture": digest.of_picture(picture)}
    link(write_png(Store(results).image(stamp), picture, record), results / order.samples.image(seed))


def _adopted(image: _Image, results: Path) -> bool:
    """Take over the image that an earlier version of `structure` drew, if there is one."""
    order, seed, _ = image
    store, path = Store(results), results / order.samples.image(seed)
    if found := any(store.show_image(stamp, path) for stamp in earlier_stamps(order.recipe, seed)):
        link(path, store.image(image_stamp(order.recipe, seed)))
    return found
