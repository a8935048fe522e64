"""A tiled wall as one lattice: finding it on the joints, telling its designs, and filling its losses."""
