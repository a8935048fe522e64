"""A methods paragraph for a thesis, from what the study really ran."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from azulejo.report.labels import Names, template
from azulejo.report.latex import escaped

_SOURCES = Path(__file__).parent / "assets/methods.bib"
# Marks a citation. Control characters cannot come from a user's text.
_CITED = re.compile("\x01(\\w+)\x02")
_SAMPLERS = {"ddim": ("DDIM", "song2021"), "dpm": ("DPM-Solver++", "lu2022")}


class Paragraph:
    def __init__(
        self,
        settings: Mapping[str, Any],
        tiles: pd.DataFrame,
        metrics: pd.DataFrame,
        names: Names,
        trained: Mapping[str, Mapping[str, Any]],
    ) -> None:
        """`trained` has what each training here reported, such as a network's `steps` and `tiles`."""
        self.trained = trained
        self.settings, self.design, self.tiles, self.metrics, self.names = (
            settings,
            settings["design"],
            tiles,
            metrics,
            names,
        )
        self.marked = " ".join(
            [*self._data(), *self._models(), *self._sampling(), *self._measures(), *settings["limits"]]
        )

    @property
    def text(self) -> str:
        return _CITED.sub("", self.marked)

    @property
    def latex(self) -> str:
        parts = _CITED.split(self.marked)
        pieces = (
            rf"~\cite{{{part}}}" if at % 2 else " " * part.startswith(" ") + escaped(part)
            for at, part in enumerate(parts)
        )
        return "".join(pieces) + "\n"

    @property
    def bibtex(self) -> str:
        cited, entries = set(_CITED.findall(self.marked)), _SOURCES.read_text("utf-8").split("\n\n")
        return "\n\n".join(own.strip() for own in entries if re.split("[{,]", own)[1] in cited) + "\n"

    def _data(self) -> Iterator[str]:
        used = self.tiles[self.tiles["role"] != "review"]
        designs = used.groupby(used["role"].replace("reference", "test"))["design"].nunique()
        sides = {"train": "for training", "validation": "for validation", "test": "held out"}
        split = ", ".join(f"{designs[side]} {words}" for side, words in sides.items() if side in designs)
        yield (
            f"The collection has {len(used)} tiles of {used['design'].nunique()} designs ({split}), rectified"
            f" to {self.design['size']} px."
        )

    def _models(self) -> Iterator[str]:
        methods = self.settings["methods"]
        yield (
            f"Images were drawn by the latent diffusion model{_cite('rombach2021')}"
            f" '{self.settings['labels']['backbone']}'."
        )
        for name, lora in self.settings["loras"].items():
            if name in self.design["networks"]:
                yield self._network(name)
            elif own := self.design["training"].get(name):
                yield (
                    f"The LoRA{_cite('hu2022')} '{name}' (rank {own['rank']}, alpha {own['alpha']:g}) was trained on"
                    f" {len(lora['tiles'])} tiles for {own['steps']} steps of {own['tiles_per_step']},"
                    " with a peak learning"
                    f" rate of {own['learning_rate']:g}, in {_count(self.design['training_runs'], 'run')}."
                )
            else:
                yield f"The LoRA{_cite('hu2022')} '{name}' was given as a file."
        yield f"The methods were {'; '.join(self.names.method(one['name']) + _details(one) for one in methods)}."

    def _network(self, name: str) -> str:
        entry, trained = self.design["networks"][name], self.trained.get(name)
        training, sampling = entry["training"], entry["sampling"]
        if trained is None:
            origin = "given as a file"
        elif not trained["steps"]:
            origin = "not fine-tuned"
        else:
            origin = (
                f"fine-tuned on {trained['tiles']} tiles for {trained['steps']} steps of {training['tiles_per_step']},"
                f" with a peak learning rate of {training['learning_rate']:g}"
            )
        return (
            f"The symmetric UNet '{name}', a separate model whose noise and output have the tile's symmetry, was"
            f" pretrained on synthetic ornament and {origin}. It drew by DPM-Solver++{_cite('lu2022')} with"
            f" {sampling['steps']} steps and autoguidance of up to {sampling['guidance']:g}."
        )

    def _sampling(self) -> Iterator[str]:
        sampling, drawn = self.design["sampling"], self.metrics[self.metrics["seed"].notna()]
        sampler, source = _SAMPLERS[sampling["scheduler"]]
        yield (
            f"The backbone drew by {sampler}{_cite(source)} with {sampling['steps']} steps and a guidance scale of"
            f" {sampling['guidance']:g}."
        )
        if "img2img" in set(drawn["task"]):
            strengths = " and ".join(f"{own:g}" for own in self.design["img2img"]["strengths"])
            yield f"Reconstruction started from the reference, noised to a strength of {strengths}."
        if "text2img" in set(drawn["task"]):
            yield (
                "Free generation filled each design's labels into"
                f" {' and '.join(f'“{template(own)}”' for own in self.design['text2img']['prompts'])}."
            )
        counts = drawn.groupby("joined")["reference"].nunique()
        joined = (
            f", and for {_count(counts.get(True, 0), 'further held-out design')} with"
            f" {min(self.design['pool']['samples'], self.design['samples'])} each"
        )
        yield (
            f"All methods shared their seeds: they drew for {_count(counts.get(False, 0), 'reference')} with"
            f" {self.design['samples']} each{joined * (True in counts)}."
        )

    def _measures(self) -> Iterator[str]:
        encoder = self.settings["labels"]["encoder"]
        source = (
            _cite("oquab2023")
            if "dinov2" in encoder.lower()
            else _cite("radford2021")
            if "clip" in encoder.lower()
            else ""
        )
        tasks = set(self.metrics["task"])
        if "img2img" in tasks:
            yield f"Fidelity was measured by SSIM{_cite('wang2004')}, PSNR and the CIE76 colour difference."
        yield (
            f"Style distances joined co-occurrence texture{_cite('haralick1973')}, Lab histograms and"
            f" embeddings of {encoder}{source}."
        )
        if "text2img" in tasks:
            yield (
                f"The style gap is their energy distance{_cite('szekely2013')} to the held-out designs,"
                " with a permutation"
                f" test; KID{_cite('binkowski2018')} and coverage{_cite('naeem2020')} used the same embeddings."
            )
        yield f"Methods were compared by paired t tests at the 5% level, with Holm's correction{_cite('holm1979')}."


def _cite(key: str) -> str:
    return f"\x01{key}\x02"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _details(method: Mapping[str, Any]) -> str:
    parts = [f"the LoRA at a strength of {method['lora_scale']:g}"] * (method["lora_scale"] != 1)
    parts += [f"the weights after step {method['checkpoint']}"] * bool(method["checkpoint"])
    parts += ["images made elsewhere"] * method["folder"] + ["symmetry and seams imposed while sampling"] * bool(
        method["structure"]
    )
    if shrink := method["shrink"]:
        window = (
            f"the first {shrink['share']:.0%} of the steps"
            if shrink["from_timestep"] is None
            else f"timesteps from {shrink['from_timestep']} up"
        )
        parts.append(f"Deep Shrink{_cite('kohya')} by a factor of {shrink['factor']:g} in {window}")
    parts += [
        f"a {own['hint']} hint{_cite('zhang2023')} at {own['scale']:g} in {' and '.join(own['tasks'])}"
        for own in method["control"]
    ]
    return f" ({', '.join(parts)})" if parts else ""
