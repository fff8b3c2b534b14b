"""Keeping freed memory in the process.

glibc returns every large block to the system when it is freed, so each step pays again for faulting in its
activations: over a third of a yolov3-tiny step. Other C libraries are left as they are.
"""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

# Parameters of mallopt(3).
_TRIM_THRESHOLD, _MMAP_MAX = -1, -4


@contextmanager
def reusing_memory() -> Iterator[None]:
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_MMAP_MAX, 0)
    libc.mallopt(_TRIM_THRESHOLD, -1)
    try:
        yield
    finally:
        libc.mallopt(_MMAP_MAX, 65536)
        libc.mallopt(_TRIM_THRESHOLD, 128 << 10)
        libc.malloc_trim(0)
