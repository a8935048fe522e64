"""Reconstruct, generate and measure tiles with diffusion."""
