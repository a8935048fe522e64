"""Names within a results folder, and users' text as paths."""

import os
import re
from pathlib import Path

from azulejo.errors import InputError
from azulejo.files import digest

# What planning keeps in the working directory. All of it may be deleted between runs.
STATE = Path(".snakemake/azulejo")
CLAIM = "backbone.json"
REPORT = "report/index.html"
PROVENANCE = "provenance.json"
# The manifest of the last job of a run that gets to its end.
LAST_MANIFEST = "jobs/provenance/study.json"
HISTORY = "history"
# Within a state of the history, for the files that someone had changed by hand.
EDITED = "edited"
SMOKE_FINDINGS, SMOKE_SHEET = "smoke/findings.txt", "smoke/contact_sheet.png"


def as_typed(text: str | os.PathLike[str]) -> Path:
    """The path that a person meant, with `~` and variables filled in where no shell has done that."""
    text = os.fspath(text)
    if os.path.lexists(text) and not text.startswith("~/"):
        return Path(text)
    expanded = os.path.expandvars(os.path.expanduser(text))
    if unknown := re.search(r"\$\{?[A-Za-z_]\w*\}?|%[A-Z_]{3,}%|^~[^/]*", expanded):
        raise InputError(f"{text}: {unknown[0]} stands for nothing here; set that variable, or write the path out")
    return Path(expanded)


def slug(text: str) -> str:
    """Users' text as a path segment that is safe in wildcards and shell commands."""
    safe = re.sub(r"[^A-Za-z0-9_-]+", "_", text).lstrip("-")[:60]
    return text if safe == text else f"{safe}-{digest.of_data(text)[:6]}"


def variant(strength: float | None, prompt: str, run: int) -> str:
    return ("" if strength is None else f"k{strength}-") + digest.of_data(prompt)[:6] + (f"-run{run}" if run else "")
