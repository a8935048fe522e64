"""Whether an adapter fits a backbone, judged from the backbone's configs alone.

    python -m azulejo.diffusion.lora.fitting ADAPTER [LAYOUT]

Planning imports no torch, so it runs this as a program. With no layout, only the adapter's form is checked.
"""

import sys
from pathlib import Path

import torch
from diffusers import UNet2DConditionModel
from transformers import CLIPTextConfig, CLIPTextModel

from azulejo.diffusion.lora.merge import matched
from azulejo.diffusion.lora.reading import read_adapter
from azulejo.errors import InputError


def check_fit(adapter: Path, layout: Path | None = None) -> None:
    if layout is None:
        read_adapter(adapter)
        return
    with torch.device("meta"):
        unet = UNet2DConditionModel.from_config(UNet2DConditionModel.load_config(layout / "unet"))
        text_encoder = CLIPTextModel(CLIPTextConfig.from_pretrained(layout / "text_encoder"))
    list(matched(adapter, unet, text_encoder))


if __name__ == "__main__":
    try:
        check_fit(*map(Path, sys.argv[1:]))
    except InputError as error:
        sys.exit(str(error))
