"""`azulejo init`."""

from pathlib import Path

from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.files.atomic import write_bytes, write_json

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the workflow inside the package; in a checkout it lies at the root.
TEMPLATE = _PACKAGE / "template" if (_PACKAGE / "template").is_dir() else _PACKAGE.parent.parent
_PARTS = ("Snakefile", "rules", "workflow", "config", "profiles", "envs", "data")
# The hashes of the workflow files as they were installed, by which an upgrade tells the edited ones.
INSTALLED = ".azulejo-installed.json"


def make_study(folder: Path) -> None:
    if taken := [name for name in (*_PARTS, "slurm") if (folder / name).exists()]:
        raise InputError(f"{folder} already has {', '.join(taken)}; choose a new folder")
    install(template_files(), folder)
    (folder / "slurm").symlink_to("profiles/slurm")
    print(f"Made {folder}. In it, run: snakemake -c2")


def template_files() -> list[str]:
    found = (path for part in _PARTS for path in (TEMPLATE / part, *(TEMPLATE / part).rglob("*")))
    return [
        path.relative_to(TEMPLATE).as_posix() for path in found if path.is_file() and "__pycache__" not in path.parts
    ]


def is_workflow(name: str) -> bool:
    """The config and the data are the user's from the start."""
    return name == "config/README.md" or not name.startswith(("config/", "data/"))


def install(names: list[str], folder: Path) -> None:
    for name in names:
        write_bytes(folder / name, (TEMPLATE / name).read_bytes())
    write_json(
        folder / INSTALLED, {name: digest.of_file(TEMPLATE / name) for name in template_files() if is_workflow(name)}
    )
