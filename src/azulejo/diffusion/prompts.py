"""Prompts as people type them: with another tool's syntax, or longer than the text encoder reads."""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from azulejo.errors import InputError
from azulejo.files.atomic import read_json

_WORDS_ONLY = "write plain words, with the most important first"
# Each with what it is, and what to do instead.
_FOREIGN_SYNTAX = {
    r"<(lora|lyco|hypernet):[^>]*>": (
        "a LoRA tag",
        "use --lora and --lora-scale, or `loras` and `lora_scale` in a config",
    ),
    r"[(\[][^()\[\]]*:\s*-?[\d.]+\s*[)\]]|\([^()]*\)(\d?\.\d+|[+-]+(?!\w))|\S*::-?[\d.]*": ("a weight", _WORDS_ONLY),
    r"\(\([^()]*\)\)+|\[\[[^\[\]]*\]\]+|\b[^\W\d]+(\+\+|--)[+-]*(?!\w)": ("an emphasis", _WORDS_ONLY),
    r"\[[^\[\]]*[|:][^\[\]]*\]|\bBREAK\b|\.(and|blend)\(": ("a change or mix of prompts", _WORDS_ONLY),
    r"\{[^{}]*\}?|\}|__[\w/-]+__": ("a template", "write each prompt out"),
    r"\bembedding:\S+": ("a textual inversion", "those are not loaded"),
    r"(?<!\S)--[a-z]+\b": ("an option", "leave it out"),
}
# Of SD1.5's text encoder, with its first and last token.
_USUAL_LIMIT = 77
# CLIP's tokenizer first splits a text into these, and each is at least one token.
_PIECES = r"'s|'t|'re|'ve|'m|'ll|'d|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+"


def refuse_foreign_syntax(prompts: Mapping[str, str], accepted: Collection[str] = ()) -> None:
    """The text encoder would take another tool's syntax for words. Each prompt is given by where it stands."""
    for where, prompt in prompts.items():
        for pattern, (what, remedy) in _FOREIGN_SYNTAX.items():
            if prompt not in accepted and (found := re.search(pattern, prompt)):
                raise InputError(
                    f"{where}: '{found[0]}' is {what} in another tool's syntax, which is not read; {remedy}"
                )


def prompts_in(config: Any, key: str = "") -> dict[str, str]:
    """Every prompt and trigger of a config, by its key, with each placeholder as a plain word."""
    if isinstance(config, dict | list):
        entries = config.items() if isinstance(config, dict) else enumerate(config)
        return {found: text for name, inner in entries for found, text in prompts_in(inner, f"{key}.{name}").items()}
    if isinstance(config, str) and re.search(r"(prompts?(\.\d+)?|\.trigger)$", key):
        return {f"config: {key[1:]}": re.sub(r"\{(\w+)\}", r"\1", config)}
    return {}


def cut_prompts(prompts: Iterable[str], model: Path | None) -> dict[str, str]:
    """For each prompt that the text encoder does not read to its end, words that say where it stops.

    `model` is a diffusers folder. With none at hand, each word counts as one token, which may miss a cut.
    """
    settings = model and model / "tokenizer/tokenizer_config.json"
    limit = (
        read_json(settings).get("model_max_length", _USUAL_LIMIT) if settings and settings.exists() else _USUAL_LIMIT
    )
    room, found = limit - 2, {}
    if long_enough := [prompt for prompt in dict.fromkeys(prompts) if len(prompt.encode()) > room]:
        encoded = _tokenizer(model).encode_batch(long_enough, add_special_tokens=False)
        for prompt, tokens in zip(long_enough, encoded, strict=True):
            if len(tokens) > room:
                unread = prompt[tokens.offsets[room][0] :]
                shown = unread if len(unread) <= 60 else f"{unread[:60]}…"
                found[prompt] = f"the text encoder reads {room} of its {len(tokens)} tokens, and stops before '{shown}'"
    return found


def _tokenizer(model: Path | None) -> Any:
    from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

    if model and (whole := model / "tokenizer/tokenizer.json").exists():
        tokenizer = Tokenizer.from_file(str(whole))
        tokenizer.no_truncation()
        tokenizer.no_padding()
        return tokenizer
    if model and (merges := model / "tokenizer/merges.txt").exists():
        vocabulary = merges.with_name("vocab.json")
        tokenizer = Tokenizer(models.BPE.from_file(str(vocabulary), str(merges), end_of_word_suffix="</w>"))
    else:
        tokenizer = Tokenizer(models.WordLevel({"": 0}, ""))
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFC(), normalizers.Lowercase()])
    pieces = pre_tokenizers.Split(Regex(_PIECES), "removed", invert=True)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pieces, pre_tokenizers.ByteLevel(False, use_regex=False)])
    return tokenizer
