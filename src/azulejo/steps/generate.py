"""Generate a block of seeds. A PNG whose settings still match is kept."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from azulejo.files import digest
from azulejo.files.png import stored_settings, write_png
from azulejo.geometry.laying import default_laying
from azulejo.geometry.square import class_of
from azulejo.steps.work import Done, Work

_LISTED = (
    "task",
    "method",
    "reference",
    "strength",
    "prompt",
    "seed",
    "first_timestep",
    "steps_run",
    "shrunk_steps",
    "picture",
)


@dataclass
class _Set:
    folder: str
    template: str
    seeds: list[int]
    # All that decides an image but its seed.
    settings: dict[str, Any]

    def image(self, seed: int) -> str:
        return f"{self.folder}/{seed}.png"


def run(work: Work) -> Done:
    adapter, lora = work.adapter(), work.settings["lora"]
    shared = {key: work.settings[key] for key in ("task", "method", "guides", "sampling", "half_precision")}
    shared |= {"code": work.code, "models": {role: work.model_identity(role) for role in work.settings["models"]}}
    shared["lora"] = adapter and {
        "file": digest.of_file(adapter),
        **{key: value for key, value in lora.items() if key not in ("name", "run", "identity")},
    }
    sets = [_resolve(entry, work.tiles[entry["reference"]], shared) for entry in work.settings["sets"]]
    missing = [(one, [seed for seed in one.seeds if not _is_current(work, one, seed)]) for one in sets]
    if missing := [(one, seeds) for one, seeds in missing if seeds]:
        _draw(work, missing)
    images: list[dict[str, Any]] = []
    for one in sets:
        for seed in one.seeds:
            stored = stored_settings(work.results / one.image(seed))
            labels = {
                "image": one.image(seed),
                "template": one.template,
                "lora": lora["name"] if lora else "",
                "run": lora["run"] if lora else 0,
            }
            images.append(labels | {key: stored[key] for key in _LISTED})
    return [work.results / image["image"] for image in images], {"images": images}


def _resolve(entry: dict[str, Any], tile: dict[str, Any], shared: dict[str, Any]) -> _Set:
    words = entry["words"] | {"symmetry": class_of(tile["group"]).replace("none", "no")}
    prompt = " ".join(re.sub(r"\{(\w+)\}", lambda found: words[found[1]], entry["template"]).split())
    guides, (width, height) = shared["guides"], tile["size"]
    own = {"reference": entry["reference"], "strength": entry["strength"], "prompt": prompt, "size": tile["size"]}
    if entry["strength"] or guides["control"]:
        own["reference_picture"] = tile["picture"]
    if guides["structure"]:
        own |= {"group": tile["group"], "laying": entry["laying"] or default_laying(tile["group"], width == height)}
    return _Set(entry["folder"], entry["template"], entry["seeds"], shared | own)


def _is_current(work: Work, one: _Set, seed: int) -> bool:
    return stored_settings(work.results / one.image(seed)).get("stamp") == digest.of_data([one.settings, seed])


def _draw(work: Work, missing: list[tuple[_Set, list[int]]]) -> None:
    # Importing these takes seconds, which a job with nothing to do is spared.
    from azulejo.compute import Batches
    from azulejo.diffusion.generator import Generator, Subject
    from azulejo.diffusion.models import load_controlnet
    from azulejo.diffusion.settings import Guides, Sampling
    from azulejo.steps.loading import ready_backbone

    guides, sampling, lora = (
        Guides(**work.settings["guides"]),
        Sampling(**work.settings["sampling"]),
        work.settings["lora"],
    )
    with ready_backbone(work, lora["scale"] if lora else 1) as backbone, ThreadPoolExecutor(1) as writer:
        controlnets = {entry.hint: load_controlnet(work.model(entry.hint), backbone) for entry in guides.control}
        writes = []
        for one, seeds in missing:
            own = one.settings
            reference = work.picture(work.tiles[own["reference"]]["image"]) if "reference_picture" in own else None
            prompt = f"{lora['trigger']}, {own['prompt']}" if lora and lora["trigger"] else own["prompt"]
            subject = Subject(
                prompt, own["size"], own.get("group", "none"), own.get("laying", "none"), reference, own["strength"]
            )
            generator = Generator(backbone, subject, sampling, guides, controlnets)
            batches = Batches(work.context["compute"]["batch_size"] or generator.fitting_batch())
            for seed, picture in zip(seeds, batches.over(seeds, generator.draw), strict=True):
                facts = {
                    "seed": seed,
                    "stamp": digest.of_data([own, seed]),
                    "picture": digest.of_picture(picture),
                    **generator.facts(),
                }
                writes.append(writer.submit(write_png, work.results / one.image(seed), picture, own | facts))
                # A full disk stops the job now, not after the last image.
                while writes and writes[0].done():
                    writes.pop(0).result()
            print(f"Generated {len(seeds)} images in {one.folder}")
        for write in writes:
            write.result()
