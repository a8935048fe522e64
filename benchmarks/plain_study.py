"""The study as one plain script: one process, the models loaded once, and the libraries called as their docs show.

    python benchmarks/plain_study.py CONFIG OUT [--batched]

What no library offers is azulejo's own here too: the list of work, alignment, hints, measures and statistics. Plain
LoRA stands in for Deep Shrink and for structure. It draws one image a call or, with --batched, all seeds of a prompt.
"""

import os
import sys
from pathlib import Path
from typing import Any

import diffusers
import numpy as np
import pandas as pd
import stock
import torch
import yaml
from common import ROOT
from peft import LoraConfig
from PIL import Image, ImageOps
from transformers import AutoImageProcessor, AutoModel

from azulejo.collection.inventory import Inventory
from azulejo.diffusion.generator import Subject
from azulejo.diffusion.lora.examples import Example, suitable_moves
from azulejo.diffusion.lora.settings import Training
from azulejo.diffusion.tensors import to_pictures, to_signed
from azulejo.files.hub import download
from azulejo.files.png import Picture, read_png
from azulejo.files.store import Store
from azulejo.geometry.laying import copy_wedge, default_laying
from azulejo.geometry.square import class_of, move
from azulejo.metrics import matched
from azulejo.metrics.comparisons import compare
from azulejo.metrics.csci import csci_table
from azulejo.metrics.distances import add_distances
from azulejo.metrics.requests import Request, measure_all
from azulejo.metrics.space import fit_space
from azulejo.metrics.summary import marked, summarise
from azulejo.steps import align, generate
from azulejo.steps.contract import Workspace
from azulejo.steps.tile import AlignedTile
from azulejo.steps.train_lora import for_the_trainer
from azulejo.study.job import closure
from azulejo.study.parsing import parse_config
from azulejo.study.plan import Plan

Rows = list[dict[str, Any]]


def batch_of(examples: list[Example], training: Training, rng: np.random.Generator) -> tuple[list[Picture], list[str]]:
    designs, sizes = [one.design for one in examples], [one.size for one in examples]
    weights = np.array([1 / designs.count(design) for design in designs])
    size = sizes[rng.choice(len(examples), p=weights / weights.sum())]
    weights *= [own == size for own in sizes]
    pictures, captions = [], []
    for index in rng.choice(len(examples), training.tiles_per_step, p=weights / weights.sum()):
        example = examples[index]
        pictures.append(move(read_png(example.path), str(rng.choice(suitable_moves(example, training)))))
        other = examples[rng.integers(len(examples))]
        label = f"{other.label}, {class_of(other.group).replace('none', 'no')} symmetry"
        caption = label if rng.random() < training.label_captions else example.caption
        captions.append("" if rng.random() < training.caption_dropout else caption)
    return pictures, captions


def train(pipeline: Any, examples: list[Example], training: Training) -> None:
    """The loop of diffusers' LoRA example, with the pocket model's recipe and azulejo's random numbers."""
    unet, scheduler = pipeline.unet, diffusers.DDPMScheduler.from_config(pipeline.scheduler.config)
    torch.manual_seed(training.seed)
    layers = ["attn2.to_q", "attn2.to_k", "attn2.to_v", "attn2.to_out.0", "conv1", "conv2"]
    unet.requires_grad_(False).add_adapter(
        LoraConfig(r=training.rank, lora_alpha=training.alpha, target_modules=layers)
    )
    weights = [weight for weight in unet.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights)
    for step in range(training.steps):
        rng = np.random.default_rng([training.seed, step])
        source = torch.Generator().manual_seed(int(rng.integers(2**62)))
        pictures, captions = batch_of(examples, training, rng)
        with torch.no_grad():
            posterior = pipeline.vae.encode(to_signed(np.array(pictures)).contiguous()).latent_dist
            spread = torch.cat([torch.randn(one.shape, generator=source) for one in posterior.mean.split(1)])
            clean = (posterior.mean + posterior.std * spread) * pipeline.vae.config.scaling_factor
            text = pipeline.encode_prompt(captions, "cpu", 1, False)[0]
            noise = torch.randn(clean.shape, generator=source)
            places = (torch.arange(len(clean)) + torch.rand(1, generator=source)) / len(clean)
            times = torch.tensor(np.interp(places, [0, 1 - training.palette_share, 1], [0, 0.95, 1]) * 1000).long()
            noisy, target = scheduler.add_noise(clean, noise, times), scheduler.get_velocity(clean, noise, times)
            high = times >= (training.keep_layout_from or 1000)
            unet.disable_adapters()
            own = unet(noisy[high], times[high], text[high]).sample
            target[high] = own + (target[high] - own).mean((2, 3), keepdim=True)
            unet.enable_adapters()
        error = unet(noisy, times, text).sample - target
        (error.square().mean() + training.palette_weight * error.mean((2, 3)).square().mean()).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        rate = min((step + 1) / 10, 1, 2 * (1 - step / training.steps))
        optimizer.param_groups[0]["lr"] = training.learning_rate * rate
        optimizer.step()
        optimizer.zero_grad()


def draw(plan: Plan, tiles: dict[str, AlignedTile], out: Path, batched: bool) -> Rows:
    config, rows = plan.config, []
    pipeline = diffusers.StableDiffusionPipeline.from_pretrained(ROOT / config.backbone.model, safety_checker=None)
    pipeline.scheduler = diffusers.DDIMScheduler.from_config(pipeline.scheduler.config)
    hinted = {"controlnet": diffusers.ControlNetModel.from_pretrained(ROOT / config.controlnets["tile"])}
    pipelines = {
        ("text2img", False): pipeline,
        ("img2img", False): diffusers.StableDiffusionImg2ImgPipeline.from_pipe(pipeline),
        ("text2img", True): diffusers.StableDiffusionControlNetPipeline.from_pipe(pipeline, **hinted),
        ("img2img", True): diffusers.StableDiffusionControlNetImg2ImgPipeline.from_pipe(pipeline, **hinted),
    }
    joining = {row.id for row in plan.images.joining}

    def keep(image: str, picture: Picture, labels: dict[str, Any]) -> None:
        (out / image).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(out / image)
        rows.append(labels | {"image": image, "run": 0, "lora": "", "joined": labels["reference"] in joining})

    jobs = [job for job in closure(plan.jobs) if job.step is generate.STEP]
    for job in sorted(jobs, key=lambda job: bool(job.adapter)):
        if job.adapter and job.adapter.training and not hasattr(pipeline.unet, "peft_config"):
            lesson = job.adapter.training.settings
            train(pipeline, for_the_trainer(lesson.usable(tiles), tiles, out), lesson.training)
        for samples in job.settings.sets:
            tile = tiles[samples.reference]
            prompt = job.settings.samples_of(samples, tile, {}, None, "", out)[0].recipe["prompt"]
            subject = Subject(prompt, tile.size, reference=read_png(out / tile.image), strength=samples.strength)
            chosen = pipelines[samples.task, bool(samples.guides.control)]
            chosen.set_progress_bar_config(disable=True)
            labels = samples.model_dump(include={"task", "method", "reference", "strength", "template"})
            for seeds in [samples.seeds] if batched else [[seed] for seed in samples.seeds]:
                pictures = stock.draw_batch(chosen, subject, config.sampling, samples.guides, seeds)
                for seed, picture in zip(seeds, pictures, strict=True):
                    own = labels | {"prompt": prompt, "seed": seed}
                    keep(samples.image(seed), picture, own)
                    if samples.method == "base" and samples.reference not in joining:
                        image = samples.image(seed).replace("/base/", "/mirrored/")
                        keep(image, copy_wedge(picture, tile.group), own | {"method": "mirrored"})
    for row in plan.tiles.references:
        picture = read_png(out / tiles[row.id].image)
        with torch.no_grad():
            decoded = to_pictures(pipeline.vae(to_signed(picture[None])).sample)[0]
        for method, control in (("copy", picture), ("autoencoded", decoded)):
            labels = {"task": "img2img", "method": method, "reference": row.id, "prompt": ""}
            keep(f"images/img2img/{method}/{row.id}.png", control, labels)
    return rows


def describe(plan: Plan, tiles: dict[str, AlignedTile], rows: Rows, out: Path) -> pd.DataFrame:
    """The rows with their measures and embeddings."""
    requests, semantic = [], []
    for row in rows:
        tile = tiles[row["reference"]]
        laying = default_laying(tile.group, tile.square)
        requests.append(Request(row["image"], tile.group, laying, row["task"], tile.image))
    folder = download(plan.config.encoder, None, "encoder")
    processor, encoder = AutoImageProcessor.from_pretrained(folder), AutoModel.from_pretrained(folder)
    for start in range(0, len(rows), 16):
        pictures = [Image.open(out / row["image"]) for row in rows[start : start + 16]]
        squares = [ImageOps.pad(picture, (224, 224), Image.Resampling.BICUBIC, "grey") for picture in pictures]
        with torch.no_grad():
            given = processor(squares, do_resize=False, do_center_crop=False, return_tensors="pt")
            semantic += list(torch.nn.functional.normalize(encoder(**given).pooler_output).numpy())
    measures = pd.DataFrame(measure_all(requests, lambda image: read_png(out / image)))
    return pd.DataFrame(rows).join(measures).assign(semantic=semantic)


def main(config: Path, out: Path, batched: bool) -> None:
    torch.set_num_threads(os.cpu_count() or 1)
    settings = yaml.safe_load(config.read_text()) | {"results": str(out)}
    plan = Plan(parse_config(settings, ROOT), Inventory(), ROOT, {}, {})
    tiles: dict[str, AlignedTile] = {}
    for job in plan.tiles.jobs_of(plan.tiles.rows):
        photos = {row.id: row.image for row in plan.tiles.rows}
        aligned = align.run(job.settings, Workspace(out, Store(out)), photos).data["tiles"]
        tiles |= {name: AlignedTile(**tile) for name, tile in aligned.items()}
    real = [row | {"image": tiles[row["id"]].image, "reference": row["id"], "task": ""} for row in plan.tiles.records()]
    table = describe(plan, tiles, real + draw(plan, tiles, out, batched), out)
    collection, images = table[: len(real)].set_index("id"), table[len(real) :].astype({"joined": bool})
    space = fit_space(collection, [1, 1, 1], "", "", plan.config.backbone.size)
    metrics = add_distances(images, collection, space, {})
    sets = matched.matches(images[images["method"].isin(plan.config.methods)], collection)
    tables = {
        "metrics": metrics[["image", "method", "sym", "ssim", "style_dist"]],
        "csci": csci_table(marked(metrics), space),
        "style_gap": matched.gap_table(sets, collection, space),
        "summary": summarise(metrics, space.tau),
        "comparisons": compare(
            metrics[metrics["method"].isin(plan.config.methods)], space.tau, gaps=matched.gap_units(sets, space)
        ),
    }
    for name, own in tables.items():
        own.to_parquet(out / f"{name}.parquet")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), "--batched" in sys.argv)
