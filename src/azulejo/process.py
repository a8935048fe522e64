"""Settings that speed up a process of our own. They must come before torch is imported."""

import ctypes
import gc
import os
import platform

# Of glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_for_torch() -> None:
    # Importing torch makes a million objects that never die; walking them would take seconds.
    gc.set_threshold(200_000, 20, 50)
    # Fetching fresh pages for each tensor takes a tenth of a CPU job. So freed memory is kept, up to the largest blocks
    # that glibc will keep, and larger ones come in huge pages.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 2**25)
        mallopt(_M_TRIM_THRESHOLD, 2**29)
