"""Training a LoRA on a UNet."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from diffusers import DDPMScheduler
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from torch import Tensor

from azulejo.compute import Batches
from azulejo.diffusion.checkpoint import Checkpoint
from azulejo.diffusion.lora.examples import Example, Examples
from azulejo.diffusion.lora.save import Factors
from azulejo.diffusion.lora.settings import Training
from azulejo.diffusion.models import Backbone
from azulejo.diffusion.precision import has_bfloat16
from azulejo.progress import progress

# The share of the schedule from which so little is left of a tile that its palette is still open.
_PALETTE_FROM = 0.95
_PROJECTIONS = ("to_q", "to_k", "to_v", "to_out.0")
_LAYERS = {
    "self_attention": [f"attn1.{name}" for name in _PROJECTIONS],
    "cross_attention": [f"attn2.{name}" for name in _PROJECTIONS],
    "convolutions": ["conv1", "conv2"],
}


def train(
    backbone: Backbone,
    examples: list[Example],
    training: Training,
    checkpoint: Checkpoint,
    half_precision: bool = True,
    until: int | None = None,
    keep: Callable[[Factors, list[float]], None] | None = None,
    kept_steps: Collection[int] = (),
) -> tuple[Factors, list[float]]:
    """The adapter and the loss of each step. A step depends on its number alone, so resuming is exact.

    It stops after step `until`, and hands the same to `keep` after each of the `kept_steps`.
    """
    trainer = Trainer(backbone, training, half_precision)
    tiles = Examples(examples, backbone, training)
    batches = Batches(training.tiles_per_step)
    losses: list[float] = []
    if state := checkpoint.load():
        trainer.restore(state)
        losses = state["losses"]
        print(f"Resuming after step {len(losses)}", flush=True)
    last = until or training.steps
    steps = progress("Training steps", last, len(losses))
    for step in range(len(losses), last):
        rng = np.random.default_rng([training.seed, step])
        source = torch.Generator().manual_seed(int(rng.integers(2**62)))
        losses.append(trainer.step(step, *tiles.draw(rng, source), source, batches))
        steps.set_postfix_str(f"loss {np.mean(losses[-50:]):.4f}", refresh=False)
        steps.update()
        if keep and len(losses) in kept_steps:
            keep(trainer.factors(), losses)
        if checkpoint.due():
            checkpoint.save(losses=losses, **trainer.state())
    return trainer.factors(), losses


class Trainer:
    def __init__(self, backbone: Backbone, training: Training, half_precision: bool) -> None:
        self.training, self.unet, self.device = training, backbone.unet, backbone.device
        torch.manual_seed(training.seed)
        targets = [name for kind in training.layers for name in _LAYERS[kind]]
        inject_adapter_in_model(
            LoraConfig(r=training.rank, lora_alpha=training.alpha, target_modules=targets), self.unet
        )
        self.weights = {name: weight for name, weight in self.unet.named_parameters() if weight.requires_grad}
        self.layers: dict[str, Any] = {
            name: layer for name, layer in self.unet.named_modules() if isinstance(layer, LoraLayer)
        }
        precision = "no"
        if half_precision and self.device.type == "cuda":
            precision = "bf16" if has_bfloat16(self.device) else "fp16"
        # The backbone is already on the device that this job holds.
        self.accelerator = Accelerator(device_placement=False, mixed_precision=precision, cpu=self.device.type == "cpu")
        self.optimizer = self.accelerator.prepare(torch.optim.AdamW(self.weights.values(), foreach=True))
        self.scheduler = DDPMScheduler.from_config(backbone.schedule)

    def step(self, step: int, clean: Tensor, captions: Tensor, source: torch.Generator, batches: Batches) -> float:
        count, span = len(clean), self.scheduler.config.num_train_timesteps
        noise = torch.randn(clean.shape, generator=source)
        # One timestep from each stretch of the schedule steadies a small batch.
        places = (torch.arange(count) + torch.rand(1, generator=source)) / count
        if share := self.training.palette_share:
            places = torch.from_numpy(np.interp(places.numpy(), [0, 1 - share, 1], [0, _PALETTE_FROM, 1]))
        times = (places * span).long().clamp(max=span - 1)
        velocity = self.scheduler.config.prediction_type == "v_prediction"
        target = self.scheduler.get_velocity(clean, noise, times) if velocity else noise
        batch = (self.scheduler.add_noise(clean, noise, times), times, captions, target)
        loss = batches.attempt(lambda size: self._accumulate(batch, size))
        if not np.isfinite(loss):
            raise FloatingPointError(f"the loss is {loss} at step {step}; lower training.learning_rate")
        self.accelerator.clip_grad_norm_(self.weights.values(), 1.0)
        done = step / self.training.steps
        self.optimizer.param_groups[0]["lr"] = self.training.learning_rate * min((step + 1) / 10, 1, 2 * (1 - done))
        self.optimizer.step()
        return loss

    def state(self) -> dict[str, Any]:
        scaler = self.accelerator.scaler
        weights = {name: weight.detach() for name, weight in self.weights.items()}
        return {"weights": weights, "optimizer": self.optimizer.state_dict(), "scaler": scaler and scaler.state_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        self.unet.load_state_dict(state["weights"], strict=False)
        self.optimizer.load_state_dict(state["optimizer"])
        if self.accelerator.scaler and state["scaler"]:
            self.accelerator.scaler.load_state_dict(state["scaler"])

    def factors(self) -> Factors:
        return {
            name: (layer.lora_A.default.weight, layer.lora_B.default.weight * layer.scaling["default"])
            for name, layer in self.layers.items()
        }

    @torch.no_grad()
    def _keeping_layout(self, inputs: tuple[Tensor, ...], target: Tensor) -> Tensor:
        """At high noise, the backbone's own prediction with only its mean colour put right.

        A few dozen tiles cannot teach a layout, only erase the one that the backbone has.
        """
        if self.training.keep_layout_from is None or not (high := inputs[1] >= self.training.keep_layout_from).any():
            return target
        self._switch_adapter(False)
        try:
            own = self.unet(*(part[high] for part in inputs)).sample.float()
        finally:
            self._switch_adapter(True)
        return target.index_put((high,), own + (target[high] - own).mean((2, 3), keepdim=True))

    def _switch_adapter(self, on: bool) -> None:
        for layer in self.layers.values():
            layer.enable_adapters(on)

    def _accumulate(self, batch: tuple[Tensor, ...], size: int) -> float:
        """The whole batch's gradient, from pieces that fit the device."""
        self.unet.zero_grad()
        total = 0.0
        for piece in zip(*(part.split(size) for part in batch), strict=True):
            noisy, times, captions, target = (part.to(self.device) for part in piece)
            inputs = (noisy.contiguous(memory_format=torch.channels_last), times, captions)
            with self.accelerator.autocast():
                target = self._keeping_layout(inputs, target)
                error = self.unet(*inputs).sample.float() - target
            misfit = error.square().mean() + self.training.palette_weight * error.mean((2, 3)).square().mean()
            loss = misfit * len(noisy) / len(batch[0])
            self.accelerator.backward(loss)
            total += loss.item()
        return total
