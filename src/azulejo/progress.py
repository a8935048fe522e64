"""Progress as whole lines, which stay readable in a log and where several jobs share a terminal."""

from typing import Any

from tqdm import tqdm


def progress(what: str, total: int, done: int = 0) -> "tqdm[Any]":
    line = "{desc}: {n} of {total}{postfix}, {remaining} left\n"
    return tqdm(
        desc=what, total=total, initial=done, bar_format=line, mininterval=20, maxinterval=60, delay=10, smoothing=0
    )
