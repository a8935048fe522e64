"""The part that SD's published VAE plays in `structured` and in restoration, on real tiles.

    python benchmarks/published_vae.py [--side 512] [--tiles 3] [--sheet FILE.png]

Each tile is made exactly `d4`-symmetric, so a right projection changes nothing. Detail and chroma are ratios to the
plain round trip. Masked diffusion is the twin's, at its own 128 px, for a disc in a quadrant.
"""

import argparse
from pathlib import Path

import numpy as np
from backbones import twin
from common import real_tiles
from restoration import disc

from azulejo.diffusion.inpainting import inpaint
from azulejo.diffusion.latent_moves import LatentMoves
from azulejo.diffusion.projection import projection_for
from azulejo.diffusion.settings import Sampling, Structure
from azulejo.diffusion.tensors import to_pictures, to_signed
from azulejo.files.png import write_png
from azulejo.geometry.laying import module
from azulejo.geometry.registration import merge_copies
from azulejo.geometry.warp import luma, resize
from azulejo.metrics.colour import chroma
from azulejo.metrics.fidelity import psnr
from azulejo.metrics.structure import detail
from azulejo.report.contact_sheet import contact_sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--side", type=int, default=512)
    parser.add_argument("--tiles", type=int, default=3)
    parser.add_argument("--sheet", type=Path)
    given, backbone, rows = parser.parse_args(), twin(), {}
    central = {row.design: (row, tile) for row, tile in real_tiles(given.side) if row.symmetry == "central"}
    print("| Tile | Round trip | Mean of moved latents | Three folds and the last | Outside a loss (round trip) |")
    for row, photographed in list(central.values())[: given.tiles]:
        tile = merge_copies(photographed, "d4")
        latents = folded = backbone.encode(to_signed(tile[None]))[0]
        projection = projection_for(backbone, Structure(), "d4", module("repeat", "d4"))
        for replace in projection.replacements(np.linspace(3, 0, 20).tolist()).values():
            folded = replace(folded)
        decoded = [backbone.decode(own) for own in (latents, LatentMoves(backbone).symmetrise(latents, "d4"))]
        plain, *others = (to_pictures(own)[0] for own in (*decoded, projection.finish(projection.decode(folded))))
        cells = [
            f"{psnr(one, tile):.1f} dB, detail {detail(luma(one)) / detail(luma(plain)):.2f}, chroma"
            f" {chroma(one) / chroma(plain):.2f}"
            for one in others
        ]
        small, lost = resize(photographed, (128, 128)), disc(np.random.default_rng(0), 22, (32, 32))
        drawn = inpaint(backbone, row.caption, Sampling(guidance=5), None, 0, small, lost)
        outside = [psnr(own[64:], small[64:]) for own in (drawn, backbone.round_trip(small))]
        cells.append("{:.1f} ({:.1f}) dB".format(*outside))
        print(f"| {row.id} | {psnr(plain, tile):.1f} dB | {' | '.join(cells)} |", flush=True)
        rows[f"{row.id}: tile, round trip, mean of latents, folded, masked diffusion"] = [tile, plain, *others, drawn]
    if given.sheet:
        write_png(given.sheet, contact_sheet(rows, 300))


if __name__ == "__main__":
    main()
