"""Which floating-point formats a device computes in."""

import torch


def working_dtype(device: torch.device, half_precision: bool) -> torch.dtype:
    return torch.float16 if half_precision and device.type == "cuda" else torch.float32


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device computes in bfloat16 itself. Emulated, it is slower than single precision."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
