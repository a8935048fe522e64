"""Filling the pages' templates. Users' text is escaped everywhere."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from azulejo.files.atomic import write_text
from azulejo.report.tables import as_text


def write_html(path: Path, template: str, /, **values: Any) -> Path:
    loader = FileSystemLoader(Path(__file__).parent / "assets")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    pages.filters["as_text"] = as_text
    return write_text(path, pages.get_template(template).render(values))
