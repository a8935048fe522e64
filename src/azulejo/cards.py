"""Which NVIDIA cards this torch can use, and what to install for the others."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from importlib.metadata import version

import torch
from torch.torch_version import TorchVersion

# The oldest driver for each major version of CUDA.
_DRIVERS = {"12": 525, "13": 580}
# The compute capabilities that torch's build for CUDA 12.6 covers.
_OLDER_BUILD = ((5, 0), (9, 0))
# No later release has such a build.
_LAST_OLDER_BUILD = {"torch": "2.14.1", "torchvision": "0.29.1"}


@dataclass(frozen=True)
class Card:
    name: str
    capability: tuple[int, ...]


def usable_cards() -> list[int]:
    """The indices of the CUDA devices for which this torch has kernels."""
    return [index for index, card in enumerate(_cards_in_torch()) if _has_kernels(card)]


def why_unusable() -> str:
    """Why none of the cards in sight can be used, and the fix. Empty if one can, or if there is none."""
    if usable_cards() or os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return ""
    if cards := _cards_in_torch():
        capability = ".".join(map(str, cards[0].capability))
        fault = f"torch {torch.__version__} has no kernels for the {cards[0].name} (compute capability {capability})"
        return f"{fault}; {_remedy(cards[0])}"
    if not (found := _card_in_driver()):
        return ""
    card, driver = found
    if not torch.version.cuda:
        return f"torch {torch.__version__} was built without CUDA and cannot use the {card.name}; {_remedy(card)}"
    needed, major = _DRIVERS.get(torch.version.cuda.partition(".")[0], 0), int(driver.partition(".")[0])
    if major >= needed:
        return f"torch cannot reach the {card.name}, though its driver ({driver}) is new enough; check `nvidia-smi`"
    fault = f"torch {torch.__version__} needs NVIDIA driver {needed} or later, and the {card.name} has {driver}"
    if major >= _DRIVERS["12"] and card.capability <= _OLDER_BUILD[1]:
        return f"{fault}; {_remedy(card)}"
    return f"{fault}; update the driver"


def _remedy(card: Card) -> str:
    if card.capability < _OLDER_BUILD[0]:
        return "no build of torch supports it any more"
    build = "cu126" if card.capability <= _OLDER_BUILD[1] else "cu130"
    releases = {name: version(name).partition("+")[0] for name in _LAST_OLDER_BUILD}
    if build == "cu126" and TorchVersion(releases["torch"]) > _LAST_OLDER_BUILD["torch"]:
        releases = _LAST_OLDER_BUILD
    pins = " ".join(f"{name}=={release}+{build}" for name, release in releases.items())
    return f"install the build that can: pip install {pins} --extra-index-url https://download.pytorch.org/whl/{build}"


def _has_kernels(card: Card) -> bool:
    """A binary runs on the later cards of its own generation, and intermediate code on all later ones."""
    if torch.version.hip:
        return True
    for architecture in torch.cuda.get_arch_list():
        kind, number = architecture.rstrip("af").split("_")
        built = divmod(int(number), 10)
        if built <= card.capability and (kind == "compute" or built[0] == card.capability[0]):
            return True
    return False


def _cards_in_torch() -> list[Card]:
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    return [Card(own.name, (own.major, own.minor)) for own in map(torch.cuda.get_device_properties, range(count))]


def _card_in_driver() -> tuple[Card, str] | None:
    """The first card and its driver's version. A driver too old to tell the capability counts it as 0."""
    if not (driver := _ask_driver("driver_version")):
        return None
    return Card(_ask_driver("name"), tuple(map(int, (_ask_driver("compute_cap") or "0").split(".")))), driver


def _ask_driver(field: str) -> str:
    if not shutil.which("nvidia-smi"):
        return ""
    done = subprocess.run(
        ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader"], capture_output=True, text=True
    )
    return "" if done.returncode else done.stdout.partition("\n")[0].strip()


if __name__ == "__main__":
    print(why_unusable(), end="")
