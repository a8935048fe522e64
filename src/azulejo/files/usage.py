"""What this process has used, and when."""

import resource
import sys
from datetime import UTC, datetime


def peak_mb() -> int:
    """The most host memory that it has held."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)


def now() -> str:
    """In UTC, and in a form that sorts by time."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")
