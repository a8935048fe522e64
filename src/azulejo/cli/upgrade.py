"""`azulejo upgrade`."""

import time
from pathlib import Path

from azulejo.cli.init import INSTALLED, TEMPLATE, install, is_workflow, template_files
from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.files.atomic import read_json, write_bytes
from azulejo.migrations import first_installed_files

# The user's from the start, like all configs and data, but a folder of an earlier release may lack them.
_ADDITIONS = ("config/", "data/symmetric_unet/")


def upgrade_study(folder: Path) -> None:
    if not all((folder / name).exists() for name in ("Snakefile", "config/config.yaml")):
        raise InputError(f"{folder} is no study folder: it has no Snakefile and config/config.yaml")
    if (folder / "src/azulejo").is_dir():
        raise InputError(f"{folder} is a checkout of azulejo; pull it, and its results are taken over by the next run")
    installed = read_json(folder / INSTALLED) if (folder / INSTALLED).exists() else first_installed_files()
    released = {name: digest.of_file(TEMPLATE / name) for name in template_files() if is_workflow(name)}
    present = {name: digest.of_file(folder / name) for name in installed | released if (folder / name).is_file()}
    # A file that this release has not changed stays as the user has it.
    outdated = [name for name in present if released.get(name) not in (present[name], installed.get(name, ""))]
    copies = folder / f"before-upgrade-{time.strftime('%Y-%m-%d_%H%M%S')}"
    for name in outdated:
        if present[name] != installed.get(name):
            print(
                f"You had edited {name}. Your version is now {write_bytes(copies / name, (folder / name).read_bytes())}"
            )
        if name not in released:
            (folder / name).unlink()
    new = [name for name in released if name in outdated or name not in present]
    new += [name for name in template_files() if _is_lacking(name, folder)]
    install(new, folder)
    print(f"Brought {len(new)} files of {folder} up to date. To see what it keeps, run there: snakemake -n")


def _is_lacking(name: str, folder: Path) -> bool:
    return name.startswith(_ADDITIONS) and not is_workflow(name) and not (folder / name).exists()
