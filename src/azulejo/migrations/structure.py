"""Which images of earlier versions of `structure` the current version would draw alike."""

from pathlib import Path

from azulejo.errors import InputError
from azulejo.files import paths
from azulejo.files.atomic import read_json

# Version 2 holds a tile through pixels where the VAE needs that, and 3 registers a reference there in another way.
_CURRENT = 3
_POCKET_CHANNELS = 6


def structure_version(results: Path, version: int, registers: bool, other_vae: bool) -> int:
    """The latest version that gives the same image. In latents, as with a pocket VAE, all versions do."""
    if (version == 2 and not registers) or (not other_vae and _has_pocket_vae(results)):
        return _CURRENT
    return version


def _has_pocket_vae(results: Path) -> bool:
    """Only that VAE was built to commute with turns and mirrors. The claim's path is from where the study ran."""
    try:
        model = paths.as_typed(read_json(results / paths.CLAIM).get("model", ""))
    except InputError:
        return False
    places = (Path(), *results.resolve().parents, Path(__file__).parents[3])
    config = next((path for place in places if (path := place / model / "vae/config.json").is_file()), None)
    return config is not None and read_json(config).get("latent_channels") == _POCKET_CHANNELS
