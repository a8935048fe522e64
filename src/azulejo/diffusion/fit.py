"""The resumable loop that trains a whole network: each part of the pocket model, and the symmetric UNet."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from azulejo.diffusion.checkpoint import Checkpoint
from azulejo.progress import progress

_MOMENTUM = 0.95
_WARM_UP_STEPS = 40


def fit(
    model: nn.Module,
    loss_at: Callable[[np.random.Generator, float], Tensor],
    steps: int,
    rate: float,
    checkpoint: Checkpoint,
    bfloat16: bool = False,
    seed: int = 0,
    until: int | None = None,
    after_step: Callable[[list[float]], None] | None = None,
) -> list[float]:
    """Minimise `loss_at(rng, progress)`, and return the loss of each step. It stops early after step `until`.

    Hidden matrices take Muon (Jordan et al. 2024), which needs fewer steps than Adam, and the rest take Adam. A step
    depends on its number and the seed alone, so resuming is exact.
    """
    named = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    device = next(model.parameters()).device
    hidden = {name: weight for name, weight in named.items() if _is_hidden(name, weight)}
    momenta = {name: torch.zeros_like(weight) for name, weight in hidden.items()}
    adam = torch.optim.Adam([weight for name, weight in named.items() if name not in hidden], betas=(0.9, 0.99))
    losses: list[float] = []
    if state := checkpoint.load():
        model.load_state_dict(state["model"])
        adam.load_state_dict(state["adam"])
        momenta, losses = {name: momentum.to(device) for name, momentum in state["momenta"].items()}, state["losses"]
        print(f"Resuming after step {len(losses)}", flush=True)
    last = until or steps
    shown = progress("Training steps", last, len(losses))
    precision = partial(torch.autocast, device.type, torch.bfloat16, enabled=bfloat16)
    # On a CPU, fused attention is slow to differentiate in bfloat16.
    attention = partial(sdpa_kernel, SDPBackend.MATH) if bfloat16 and device.type == "cpu" else nullcontext
    for step in range(len(losses), last):
        torch.manual_seed(step)
        with precision(), attention():
            loss = loss_at(np.random.default_rng([step, seed]), step / steps)
        if not loss.isfinite():
            raise FloatingPointError(f"the loss is {loss.item()} at step {step}; lower the learning rate")
        model.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        pace = rate * min((step + 1) / _WARM_UP_STEPS, 1, 0.02 + (1 - step / steps) / 0.6)
        adam.param_groups[0]["lr"] = pace
        adam.step()
        with precision():
            for name, weight in hidden.items():
                _muon_step(weight, momenta[name], pace)
        losses.append(loss.item())
        shown.set_postfix_str(f"loss {np.mean(losses[-50:]):.4f}", refresh=False)
        shown.update()
        if after_step:
            after_step(losses)
        if checkpoint.due() or step == last - 1:
            checkpoint.save(model=model.state_dict(), adam=adam.state_dict(), momenta=momenta, losses=losses)
    return losses


def _is_hidden(name: str, weight: Tensor) -> bool:
    return weight.ndim > 1 and min(weight.shape[:2]) > 8 and "embeddings" not in name


@torch.no_grad()
def _muon_step(weight: Tensor, momentum: Tensor, pace: float) -> None:
    if weight.grad is None:
        return
    momentum.lerp_(weight.grad, 1 - _MOMENTUM)
    direction = weight.grad.lerp(momentum, _MOMENTUM).flatten(1)
    # This length gives the update the root mean square of one of Adam's.
    length = 0.2 * max(direction.shape) ** 0.5
    weight.mul_(1 - 0.02 * pace).sub_(_orthogonalise(direction).reshape(weight.shape), alpha=pace * length)


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Push every singular value towards 1, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T.contiguous()
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix
