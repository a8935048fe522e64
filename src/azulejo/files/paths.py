"""Names within a results folder that the plan and the rules share."""

import re

from azulejo.files import digest

CLAIM = "backbone.json"
REPORT = "report/index.html"
PROVENANCE = "provenance.json"
HISTORY = "history"
SMOKE_FINDINGS, SMOKE_SHEET = "smoke/findings.txt", "smoke/contact_sheet.png"


def slug(text: str) -> str:
    """Users' text as a path segment that is safe in wildcards and shell commands."""
    safe = re.sub(r"[^A-Za-z0-9_-]+", "_", text).lstrip("-")[:60]
    return text if safe == text else f"{safe}-{digest.of_data(text)[:6]}"


def variant(strength: float | None, prompt: str, run: int) -> str:
    return ("" if strength is None else f"k{strength}-") + digest.of_data(prompt)[:6] + (f"-run{run}" if run else "")
