"""Symmetries of the square, layings, homographies and registration."""
