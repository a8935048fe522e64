"""The network: a plain UNet on a tile's window, whose answer is unfolded into the whole tile."""

import math
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from azulejo.diffusion.symmetric.busyness import BUSY
from azulejo.diffusion.symmetric.symmetry import CHANNELS, INPUT_CHANNELS, Symmetry

_WIDTHS = (48, 96, 160)
_CONDITION, _FREQUENCIES = 96, 16


class SymmetricUNet(nn.Module):
    """Told the noise level and a set of words, it estimates the clean latents of a noisy, symmetric tile."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        super().__init__()
        fine, middle, coarse = _WIDTHS
        self.vocabulary = list(vocabulary)
        # Of the tiles that it was trained on.
        self.usual_busyness = [0.0]
        self.word_embeddings = nn.Parameter(0.3 * torch.randn(len(vocabulary), _CONDITION))
        self.level = nn.Linear(2 * _FREQUENCIES, _CONDITION)
        self.condition = nn.Sequential(nn.SiLU(), nn.Linear(_CONDITION, _CONDITION), nn.SiLU())
        self.entry = nn.Conv2d(INPUT_CHANNELS, fine, 3, padding=1)
        self.encoder = nn.ModuleList([_Stage(_Residual(fine)), _Stage(_Residual(middle), _Residual(middle))])
        self.halvers = nn.ModuleList([nn.Conv2d(fine, middle, 2, 2), nn.Conv2d(middle, coarse, 2, 2)])
        self.middle = _Stage(*(block(coarse) for _ in range(3) for block in (_Residual, _Attention)))
        self.doublers = nn.ModuleList([_doubler(coarse, middle), _doubler(middle, fine)])
        self.decoder = nn.ModuleList([_Stage(_Residual(width), _Residual(width)) for width in (middle, fine)])
        self.exit = _zeroed(nn.Conv2d(fine, CHANNELS, 3, padding=1))

    def learn_words(self, words: Iterable[str]) -> None:
        """Add these to the vocabulary. Until it has trained on them, they change nothing."""
        new = sorted(set(words) - set(self.vocabulary))
        self.vocabulary += new
        self.word_embeddings = nn.Parameter(functional.pad(self.word_embeddings.detach(), (0, 0, 0, len(new))))

    def bags(self, word_sets: Iterable[Iterable[str]], busyness: Tensor) -> Tensor:
        """As (tile, word of the vocabulary): 1 for each known word of a tile, and its busyness for `BUSY`."""
        device = self.word_embeddings.device
        rows = torch.tensor(
            [[word in words for word in self.vocabulary] for words in map(set, word_sets)], device=device
        )
        is_busy = torch.tensor([word == BUSY for word in self.vocabulary], device=device)
        return torch.where(is_busy, busyness.to(device)[:, None], rows.float())

    def forward(self, noisy: Tensor, levels: Tensor, bags: Tensor, symmetry: Symmetry, short_sighted: Tensor) -> Tensor:
        """The clean latents, for `noisy = clean + level * noise`, scaled as Karras et al. (2022) do.

        For a tile marked `short_sighted`, it does without the rosettes and without its coarsest stage.
        """
        noise_level, sees_far = levels[:, None, None, None], ~short_sighted[:, None, None, None]
        spread = (1 + noise_level**2).sqrt()
        window = torch.cat([symmetry.window(noisy / spread), symmetry.rosettes(noisy / spread) * sees_far], dim=1)
        answer = self._answer(window, levels, bags, sees_far)
        return noisy / spread**2 + symmetry.unfold(answer.float()) * noise_level / spread

    def _answer(self, window: Tensor, levels: Tensor, bags: Tensor, sees_far: Tensor) -> Tensor:
        frequencies = torch.logspace(math.log10(0.15), math.log10(6), _FREQUENCIES, device=levels.device)
        phases = levels.log()[:, None] * frequencies
        condition = self.condition(self.level(torch.cat([phases.sin(), phases.cos()], 1)) + bags @ self.word_embeddings)
        features, skips = self.entry(window.contiguous(memory_format=torch.channels_last)), []
        for stage, halver in zip(self.encoder, self.halvers, strict=True):
            skips.append(stage(features, condition))
            features = halver(skips[-1])
        features = self.middle(features, condition)
        features = self.decoder[0](self.doublers[0](features) * sees_far + skips[1], condition)
        features = self.decoder[1](self.doublers[1](features) + skips[0], condition)
        answer: Tensor = self.exit(features)
        return answer


class _Stage(nn.ModuleList):
    def __init__(self, *blocks: nn.Module) -> None:
        super().__init__(blocks)

    def forward(self, features: Tensor, condition: Tensor) -> Tensor:
        for block in self:
            features = features + block(features, condition)
        return features


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.GroupNorm(4, width)
        self.first = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.modulation = _zeroed(nn.Linear(_CONDITION, 2 * width))
        self.second = _zeroed(nn.Conv2d(width, width, 3, padding=1))

    def forward(self, features: Tensor, condition: Tensor) -> Tensor:
        gain, shift = self.modulation(condition)[..., None, None].chunk(2, dim=1)
        change: Tensor = self.second(functional.silu(torch.addcmul(shift, self.first(self.norm(features)), 1 + gain)))
        return change


class _Attention(nn.Module):
    _HEAD_WIDTH = 40

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.entry = nn.Linear(width, 3 * width)
        self.exit = _zeroed(nn.Linear(width, width))

    def forward(self, features: Tensor, _: Tensor) -> Tensor:
        tokens = self.entry(self.norm(features.permute(0, 2, 3, 1).flatten(1, 2)))
        query, key, value = tokens.unflatten(2, (3, -1, self._HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        change: Tensor = self.exit(attended).unflatten(1, features.shape[2:]).permute(0, 3, 1, 2)
        return change


def _doubler(inputs: int, outputs: int) -> nn.Module:
    return nn.ConvTranspose2d(inputs, outputs, 2, 2)


def _zeroed(layer: nn.Module) -> nn.Module:
    for weight in layer.parameters():
        nn.init.zeros_(weight)
    return layer
