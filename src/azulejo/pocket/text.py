"""The pocket tokenizer and text encoder.

The encoder learns to end every caption on a fixed code of the attributes that it names. The padding
repeats that code, so the UNet can read it before it has learnt where to attend.
"""

from pathlib import Path

import numpy as np
import torch
from tokenizers.pre_tokenizers import ByteLevel
from torch import Tensor
from transformers import CLIPTextConfig, CLIPTextModel, CLIPTokenizer

from azulejo.diffusion.checkpoint import Checkpoint
from azulejo.diffusion.fit import fit
from azulejo.pocket.captions import ATTRIBUTES, caption, vocabulary
from azulejo.pocket.painter.tile import random_design

WIDTH = 48
_TOKENS = 48


def train_text_encoder(steps: int, folder: Path, checkpoint: Checkpoint) -> None:
    torch.manual_seed(0)
    tokenizer = _build_tokenizer()
    encoder = CLIPTextModel(
        CLIPTextConfig(
            vocab_size=len(tokenizer),
            hidden_size=WIDTH,
            intermediate_size=2 * WIDTH,
            projection_dim=WIDTH,
            num_hidden_layers=2,
            num_attention_heads=4,
            max_position_embeddings=_TOKENS,
            bos_token_id=tokenizer.bos_token_id,
            eos_token_id=tokenizer.eos_token_id,
            pad_token_id=tokenizer.pad_token_id,
        )
    )
    empty, *codes = torch.linalg.qr(torch.randn(WIDTH, WIDTH))[0] * WIDTH**0.5
    code_of = dict(zip(ATTRIBUTES, codes, strict=False))

    def loss_at(rng: np.random.Generator, progress: float) -> Tensor:
        texts, named = zip(*(caption(random_design(rng), rng) for _ in range(32)), strict=True)
        ids = tokenizer(list(texts), padding="max_length", truncation=True, return_tensors="pt").input_ids
        targets = torch.stack(
            [sum((code_of[name] for name in names), empty) / (1 + len(names)) ** 0.5 for names in named]
        )
        errors: Tensor = encoder(ids).last_hidden_state - targets[:, None]
        return errors[ids == tokenizer.eos_token_id].square().mean()

    fit(encoder, loss_at, steps, 4e-3, checkpoint)
    tokenizer.save_pretrained(folder / "tokenizer")
    encoder.half().save_pretrained(folder / "text_encoder")


def _build_tokenizer() -> CLIPTokenizer:
    """Byte pairs that make one token of each known word; other words fall apart into bytes."""
    alphabet = sorted(ByteLevel.alphabet())
    tokens = [*alphabet, *(f"{letter}</w>" for letter in alphabet), "<|startoftext|>", "<|endoftext|>"]
    merges: list[tuple[str, str]] = []

    def build() -> CLIPTokenizer:
        vocab = {token: index for index, token in enumerate(dict.fromkeys(tokens))}
        return CLIPTokenizer(vocab=vocab, merges=list(merges), model_max_length=_TOKENS)

    for word in vocabulary():
        start, *pieces = build().tokenize(word)
        for piece in pieces:
            merges.append((start, piece))
            start += piece
            tokens.append(start)
    return build()
