"""Settings of the whole process that training changes, and puts back when it ends."""

import ctypes
import platform
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import cv2
import torch

from lookonce.machine import usable_cores
from lookonce.models.hardware import Hardware
from lookonce.models.threads import sharing_the_processor, thread_count, using_threads
from lookonce.team import ALONE, Team

_TRIM_THRESHOLD, _MMAP_MAX = -1, -4  # parameters of mallopt(3)


@contextmanager
def tuned_for_training(hardware: Hardware, team: Team = ALONE) -> Iterator[Callable[[], int]]:
    """Yields a function that gives the thread count which suits the machine's load now."""
    threads = max(1, usable_cores() // team.local_size) if team.size > 1 else thread_count()  # torchrun sets only one
    gpus = [hardware.device] if hardware.is_cuda else []
    with torch.random.fork_rng(gpus), using_threads(threads), ExitStack() as restore:
        restore.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(1)  # each of our own threads has a picture already
        if platform.libc_ver()[0] == "glibc":
            # glibc returns every large block to the system when it is freed, so each step would pay again for faulting
            # in its activations: over a third of a yolov3-tiny step. Its settings cannot be read, so it gets its
            # defaults back.
            libc = ctypes.CDLL(None)
            restore.callback(libc.malloc_trim, 0)
            for parameter, value, default in (_MMAP_MAX, 0, 65536), (_TRIM_THRESHOLD, -1, 128 << 10):
                libc.mallopt(parameter, value)
                restore.callback(libc.mallopt, parameter, default)
        yield restore.enter_context(sharing_the_processor())
