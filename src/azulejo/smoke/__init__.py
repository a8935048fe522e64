"""A short trial of the user's own models and tiles, which can say no."""
