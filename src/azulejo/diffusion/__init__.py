"""Models, LoRA and the sampler."""
