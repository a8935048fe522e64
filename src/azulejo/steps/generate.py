"""Draw sets of images with one load of the models. An image that the store has already is not drawn again."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from azulejo.diffusion.settings import with_trigger
from azulejo.files import digest
from azulejo.files.png import Picture, read_png, write_png
from azulejo.progress import progress
from azulejo.steps.contract import Done, Outlook, Step, Workload, Workspace
from azulejo.steps.samples import STORED_NAME, Generation, Sample, filled_in
from azulejo.steps.tile import foreseen_tiles, read_tiles

if TYPE_CHECKING:
    from azulejo.diffusion.generator import Subject


def run(settings: Generation, work: Workspace, tiles: list[Path]) -> Done:
    aligned, samples, remarks = read_tiles(tiles), [], []
    weights_hash = digest.of_file(work.weights) if work.weights else None
    for wanted in settings.sets:
        tile = aligned[wanted.reference]
        if reason := settings.why_not_drawn(tile):
            remarks.append(f"The method '{wanted.method}' draws nothing for '{wanted.reference}', which {reason}.")
        else:
            samples += settings.samples_of(wanted, tile, work.model_identities, weights_hash, work.code, work.results)
    if missing := {sample.key: sample for sample in samples if not work.store.find(sample.key)}:
        _draw(settings, work, list(missing.values()))
    images = [_shown(sample, settings, work) for sample in samples]
    data = {"images": images, "samples": len(images), "remarks": list(dict.fromkeys(remarks))}
    return Done([work.results / image["image"] for image in images], data)


def foresee(settings: Generation, outlook: Outlook) -> Workload:
    tiles, models, store = foreseen_tiles(outlook), outlook.model_identities, outlook.store
    weights_are_known = settings.lora is None or outlook.weights_hash is not None
    units = to_draw = total = 0
    for wanted in settings.sets:
        tile, missing = tiles.get(wanted.reference), len(wanted.seeds)
        if tile and settings.why_not_drawn(tile):
            continue
        if tile and models is not None and weights_are_known:
            samples = settings.samples_of(wanted, tile, models, outlook.weights_hash, outlook.code, store.folder.parent)
            missing = sum(not store.sealed(sample.key) for sample in samples)
        units += missing * settings.sampling.cost_at(wanted.strength) * (4 if wanted.doubled else 1)
        to_draw, total = to_draw + missing, total + len(wanted.seeds)
    return Workload(units, images_to_draw=to_draw, new_pictures=to_draw, data={"samples": total})


def prompts(settings: Generation) -> dict[str, str]:
    """A tile's symmetry and palette are not known before it is aligned, so usual words stand for them."""
    if settings.by_network:
        return {}
    usual, found = {"symmetry": "central", "palette": "blue and white"}, {}
    for wanted in settings.sets:
        prompt = with_trigger(
            settings.lora.trigger if settings.lora else "", filled_in(wanted.template, wanted.words | usual)
        )
        found[prompt] = f"The {wanted.task} prompt for '{wanted.reference}'"
    return found | {settings.sampling.negative_prompt: "The negative prompt"}


STEP = Step(
    "generate",
    run,
    Generation,
    takes_gpu=True,
    model_memory="model_memory_mb",
    seconds_per_unit=None,
    when_outdated="are removed",
    foresee=foresee,
    prompts=prompts,
)


def _shown(sample: Sample, settings: Generation, work: Workspace) -> dict[str, Any]:
    """Put a stored image at its documented path, and return its labels."""
    entry, image, lora = work.store.sealed(sample.key), sample.of.image(sample.seed), settings.lora
    assert entry is not None, "it has been drawn"
    entry.show(STORED_NAME, work.results / image)
    labels = sample.of.model_dump(include={"task", "method", "reference", "strength", "template", "doubled"})
    labels |= {"image": image, "prompt": sample.recipe["prompt"], "seed": sample.seed}
    return labels | {"lora": lora.name if lora else "", "run": lora.run if lora else 0} | entry.seal.data


def _draw(settings: Generation, work: Workspace, samples: list[Sample]) -> None:
    from azulejo.steps.device import device_of
    from azulejo.steps.loading import load_studio

    lora, sampling, machine = settings.lora, settings.sampling, work.machine
    drawing = progress(f"Images of {', '.join(dict.fromkeys(sample.of.method for sample in samples))}", len(samples))
    with device_of(machine, work.effort) as device, _in_background() as later, drawing:
        studio = load_studio(work.model_paths, device, machine.half_precision, work.weights, lora.scale if lora else 1)
        for alike in _by_form(samples, lora.trigger if lora else "", work.results):
            first, subjects = next(iter(alike)), list(alike.values())
            generator = studio.generator(subjects[0], sampling, first.of.guides)
            pictures = generator.draw_all([sample.seed for sample in alike], subjects, machine.batch_size)
            facts = generator.facts()
            with work.effort.timing(len(alike) * sampling.cost_at(first.of.strength) * (4 if first.of.doubled else 1)):
                for sample, picture in zip(alike, pictures, strict=True):
                    later(partial(_keep, sample, picture, facts, work))
                    drawing.update()
            print(f"Drew {len(alike)} images of {first.of.method}")


def _by_form(samples: list[Sample], trigger: str, results: Path) -> list[dict[Sample, "Subject"]]:
    """The samples with their subjects, in groups that can share batches."""
    from azulejo.diffusion.generator import Subject

    subjects: dict[int, Subject] = {}
    groups: dict[Any, dict[Sample, Subject]] = defaultdict(dict)
    for sample in samples:
        recipe = sample.recipe
        # The samples of a set share one subject, which a generator then prepares once.
        if id(recipe) not in subjects:
            subjects[id(recipe)] = Subject(
                with_trigger(trigger, recipe["prompt"]),
                tuple(recipe["size"]),
                recipe.get("group", "none"),
                recipe.get("laying", "none"),
                read_png(results / sample.tile.image) if "reference_picture" in recipe else None,
                recipe["strength"],
            )
        subject = subjects[id(recipe)]
        groups[sample.of.guides, subject.form][sample] = subject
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


def _keep(sample: Sample, picture: Picture, facts: dict[str, int], work: Workspace) -> None:
    def write(folder: Path) -> dict[str, Any]:
        found = facts | {"picture": digest.of_picture(picture)}
        names = {"method": sample.of.method, "reference": sample.of.reference, "stamp": folder.name}
        write_png(folder / STORED_NAME, picture, sample.recipe | found | names | {"seed": sample.seed})
        return found

    work.store.cached(sample.key, write).show(STORED_NAME, work.results / sample.of.image(sample.seed))
