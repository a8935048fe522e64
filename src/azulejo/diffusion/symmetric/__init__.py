"""A small UNet that sees only the part of a tile that its symmetry does not repeat."""
