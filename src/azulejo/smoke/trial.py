"""Drawing a few images with each method, and again without each of its parts."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from azulejo.compute import Batches, release_memory
from azulejo.diffusion.generator import Generator, Subject
from azulejo.diffusion.inpainting import inpaint
from azulejo.diffusion.models import Backbone, load_controlnet
from azulejo.diffusion.settings import Guides, Hint, Sampling, Task, with_trigger
from azulejo.files.png import Picture
from azulejo.smoke import findings
from azulejo.smoke.findings import Finding

_SEEDS = range(4)
# Above this strength a sound model may well draw another tile.
_RECONSTRUCTING = 0.5


@dataclass(frozen=True)
class Setup:
    """All that a method is, in one task."""

    task: Task
    guides: Guides
    adapter: Path | None = None
    scale: float = 1
    trigger: str = ""


@dataclass
class Trial:
    load: Callable[[Path | None, float], Backbone]
    controlnet_paths: Mapping[Hint, Path]
    subjects: Mapping[Task, Subject]
    sampling: Sampling
    drawn: dict[Setup, list[Picture]] = field(default_factory=dict)
    # One backbone at a time, as in a real job.
    loaded: dict[tuple[Path | None, float], Backbone] = field(default_factory=dict)

    def draw(self, setups: list[Setup]) -> None:
        """These, and each without one of its parts, in the order that loads the fewest models."""
        wanted = dict.fromkeys(one for setup in setups for one in (setup, *_without_each_guide(setup).values()))
        wanted |= dict.fromkeys(one for setup in setups if setup.adapter for one in _with_and_without_lora(setup))
        for setup in sorted(wanted, key=lambda one: (str(one.adapter), one.scale)):
            self.drawn[setup] = list(self._generator(setup).draw_all(_SEEDS))
            print(f"Drew {len(self.drawn)} of {len(wanted)} sets", flush=True)

    def judge(self, name: str, setup: Setup) -> Iterator[Finding]:
        """The findings on one method in one task, but for its LoRA."""
        subject, pictures, name = self.subjects[setup.task], self.drawn[setup], f"{name}, {setup.task}"
        reconstructs = subject.reference if subject.strength and subject.strength <= _RECONSTRUCTING else None
        yield findings.drawing(name, pictures, reconstructs)
        for part, other in _without_each_guide(setup).items():
            if part == "structure":
                yield findings.structure_cost(name, pictures, self.drawn[other])
            elif part == "shrink":
                remedy = "lower shrink.from_timestep, or leave this task out"
                yield findings.effect(f"{name}: shrink", pictures, self.drawn[other], remedy)
            else:
                yield findings.effect(f"{name}: {part}", pictures, self.drawn[other], "check the ControlNet's weights")

    def judge_lora(self, name: str, setups: list[Setup]) -> Finding:
        """Over all its uses: a few steps of training may be too little to show in img2img."""
        pictures, without = (
            [picture for setup in own for picture in self.drawn[setup]]
            for own in zip(*dict.fromkeys(map(_with_and_without_lora, setups)), strict=True)
        )
        return findings.effect(f"LoRA {name}", pictures, without, "check its file, or raise training.learning_rate")

    def seconds_per_step(self, setup: Setup, batch_size: int | None, most: int) -> tuple[float, int]:
        """For one image in a batch as large as a real job's, and that batch's size."""
        generator = self._generator(setup)
        batches = Batches(min(batch_size or generator.fitting_batch(), most))
        started = time.perf_counter()
        count = len(batches.attempt(lambda size: generator.draw(range(size))))
        return (time.perf_counter() - started) / count / self.sampling.cost_at(generator.subject.strength), count

    def restored(self, setup: Setup) -> Picture:
        """The reference with its middle drawn again by masked diffusion."""
        subject = self.subjects[setup.task]
        assert subject.reference is not None
        height, width = subject.reference.shape[:2]
        lost = np.zeros((height, width), bool)
        lost[height // 3 : 2 * height // 3, width // 3 : 2 * width // 3] = True
        backbone = self.backbone(setup.adapter, setup.scale)
        return inpaint(backbone, subject.prompt, self.sampling, max(height, width), 0, subject.reference, lost)

    def backbone(self, adapter: Path | None = None, scale: float = 1) -> Backbone:
        if (adapter, scale) not in self.loaded:
            self.loaded.clear()
            release_memory()
            self.loaded[adapter, scale] = self.load(adapter, scale)
        return self.loaded[adapter, scale]

    def _generator(self, setup: Setup) -> Generator:
        backbone, subject = self.backbone(setup.adapter, setup.scale), self.subjects[setup.task]
        controlnets: dict[Hint, Any] = {
            entry.hint: load_controlnet(self.controlnet_paths[entry.hint], backbone) for entry in setup.guides.control
        }
        prompt = with_trigger(setup.trigger, subject.prompt)
        return Generator(backbone, replace(subject, prompt=prompt), self.sampling, setup.guides, controlnets)


def _without_each_guide(setup: Setup) -> dict[str, Setup]:
    guides = setup.guides
    changes: dict[str, dict[str, Any]] = {
        name: {name: None} for name in ("shrink", "structure") if getattr(guides, name)
    }
    for entry in guides.control:
        changes[f"{entry.hint} hint"] = {"control": tuple(other for other in guides.control if other is not entry)}
    return {part: replace(setup, guides=guides.model_copy(update=change)) for part, change in changes.items()}


def _with_and_without_lora(setup: Setup) -> tuple[Setup, Setup]:
    """Unguided. The trigger stays when the LoRA goes, or the words alone would change the image."""
    plain = replace(setup, guides=Guides())
    return plain, replace(plain, adapter=None, scale=1)
