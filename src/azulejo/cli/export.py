"""`azulejo export`."""

import json
import re
import zipfile
from pathlib import Path, PurePosixPath
from posixpath import normpath
from typing import Any
from urllib.parse import unquote

import yaml

from azulejo.cli import options
from azulejo.errors import InputError
from azulejo.files import paths
from azulejo.files.atomic import read_json, replacing
from azulejo.study.guards import keep_outside

_MARK = b"azulejo export"
# The rules whose files an examiner gets whole. The sheet's own columns may hold anything, so its tables stay out.
_RULES = (
    "style_space",
    "distances",
    "copy_check",
    "aggregate",
    "figures",
    "plates",
    "loss_curves",
    "report",
    "experiment",
    "ratings",
)
_LINK = re.compile(r'''(?:src|href)="(?![#a-z]+:|#)([^"]+)"''')
# With the tables, that page would give the key to its pictures.
_RATING_PAGE = re.compile(r'<a href="[^"]*/rate\.html">([^<]*)</a>')
_ELSEWHERE = re.compile(r"(/|~|\.\./|.*/\.\./)")


def export_results(results: Path, out: Path) -> None:
    if not all((results / name).is_file() for name in (paths.REPORT, paths.PROVENANCE)):
        raise InputError(f"{results} has no finished report; run snakemake first")
    if out.suffix.lower() != ".zip":
        raise InputError("give an --out that ends in .zip")
    keep_outside(out, results)
    options.refuse_to_overwrite([out], _exported_before(out))
    page = _RATING_PAGE.sub(r"\1 (not included)", (results / paths.REPORT).read_text("utf-8"))
    record = _without_paths(read_json(results / paths.PROVENANCE))
    record["config"].pop("cluster")
    texts = {paths.REPORT: page, paths.PROVENANCE: json.dumps(record, indent=1, ensure_ascii=False)}
    texts["config.yaml"] = yaml.safe_dump(record["config"], allow_unicode=True)
    manifests = (read_json(path) for rule in _RULES for path in results.glob(f"jobs/{rule}/*.json"))
    names = {name for manifest in manifests for name in manifest["files"]}
    names |= {normpath(f"report/{unquote(link)}") for link in _LINK.findall(page)}
    with (
        replacing(out) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        archive.comment = _MARK
        for name in sorted(names | texts.keys()):
            if name in texts:
                archive.writestr(f"{out.stem}/{name}", texts[name])
            else:
                archive.write(results / name, f"{out.stem}/{name}")
    print(f"{out}: {out.stat().st_size / 1e6:.0f} MB. Unpack it, and open {paths.REPORT}.")


def _exported_before(out: Path) -> bool:
    if not zipfile.is_zipfile(out):
        return False
    with zipfile.ZipFile(out) as archive:
        return archive.comment == _MARK


def _without_paths(value: Any) -> Any:
    """A path that leads out of the study's folder becomes its last name."""
    if isinstance(value, dict):
        return {_without_paths(key): _without_paths(own) for key, own in value.items()}
    if isinstance(value, list):
        return list(map(_without_paths, value))
    return PurePosixPath(value).name if isinstance(value, str) and _ELSEWHERE.match(value) else value
