"""Files that appear whole or not at all."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path to write to, which takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield scratch
        # A network file system may report a full disk only when the data is flushed.
        with scratch.open("rb") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def link(source: Path, path: Path) -> Path:
    """Give a file a second name, in place of whatever had it. Where the disk has no hard links, it is copied."""
    if not (path.exists() and path.samefile(source)):
        with replacing(path) as scratch:
            try:
                scratch.hardlink_to(source)
            except OSError:
                shutil.copy2(source, scratch)
    return path


def copy(source: Path, path: Path) -> Path:
    with replacing(path) as scratch:
        shutil.copyfile(source, scratch)
    return path


def write_bytes(path: Path, content: bytes) -> Path:
    with replacing(path) as scratch:
        scratch.write_bytes(content)
    return path


def write_text(path: Path, text: str) -> Path:
    return write_bytes(path, text.encode())


def write_json(path: Path, content: Any, sort_keys: bool = True) -> Path:
    return write_text(path, json.dumps(content, indent=1, sort_keys=sort_keys, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
