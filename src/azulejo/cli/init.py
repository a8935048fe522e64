"""`azulejo init`."""

import shutil
from pathlib import Path

from azulejo.errors import InputError

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the workflow inside the package; in a checkout it lies at the root.
TEMPLATE = _PACKAGE / "template" if (_PACKAGE / "template").is_dir() else _PACKAGE.parent.parent
_PARTS = ("Snakefile", "rules", "workflow", "config", "profiles", "envs", "data")


def make_study(folder: Path) -> None:
    if taken := [name for name in (*_PARTS, "slurm") if (folder / name).exists()]:
        raise InputError(f"{folder} already has {', '.join(taken)}; choose a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    for name in _PARTS:
        if (TEMPLATE / name).is_dir():
            shutil.copytree(
                TEMPLATE / name,
                folder / name,
                ignore=shutil.ignore_patterns("__pycache__"),
                copy_function=shutil.copyfile,
            )
        else:
            shutil.copyfile(TEMPLATE / name, folder / name)
    (folder / "slurm").symlink_to("profiles/slurm")
    print(f"Made {folder}. In it, run: snakemake -c2")
