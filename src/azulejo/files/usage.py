"""What this process has used."""

import resource
import sys


def peak_mb() -> int:
    """The most host memory that it has held."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
