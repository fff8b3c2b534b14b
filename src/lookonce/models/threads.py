"""Keeping PyTorch's threads fast while other programs use the processor.

Between operations an OpenMP thread spins for milliseconds before it sleeps. On an idle machine that is fastest. On a
busy one, the spinning thread holds the core that the thread it waits for needs, and work slows down many times over.

GNU OpenMP, which PyTorch uses on Linux, reads its settings once, when it is loaded. But it is documented to stop
spinning whenever it has more threads than processors (see GOMP_SPINCOUNT in its manual). So while the machine is busy,
a spare team of threads is kept asleep. The working team keeps its size, and so its results.
"""

import ctypes
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import psutil
import torch

from lookonce.machine import allowed_processors, usable_cores

_LOOK_SECONDS = 0.1
_CALM_LOOKS = 3  # in a row, before threads may spin again
_TOLERATED_LOAD = 0.3  # of a core that we need, which other programs may use


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def thread_count() -> int:
    """PyTorch's thread count, or less if a container's quota is. PyTorch counts the whole machine's cores."""
    return min(torch.get_num_threads(), usable_cores())


@contextmanager
def sharing_the_processor() -> Iterator[None]:
    """Inside the block, PyTorch's threads sleep between operations for as long as other programs need the cores."""
    stop, threads = threading.Event(), torch.get_num_threads()
    watcher = threading.Thread(target=_watch, args=(threads, stop), daemon=True)
    if sys.platform != "linux" or threads == 1:
        yield
        return
    watcher.start()
    try:
        yield
    finally:
        stop.set()
        if watcher is not threading.current_thread():  # the garbage collector may end the block from any thread
            watcher.join(1)


def _watch(threads: int, stop: threading.Event) -> None:
    processors = allowed_processors()
    calm_looks, before = _CALM_LOOKS, _others_seconds(processors)
    with ExitStack() as sleeping:
        while not stop.wait(_LOOK_SECONDS):
            now = _others_seconds(processors)
            load, before = (now[0] - before[0]) / (now[1] - before[1]), now
            if load > len(processors) - threads + _TOLERATED_LOAD:
                if calm_looks >= _CALM_LOOKS:
                    sleeping.enter_context(_sleeping_team(max(2, len(processors) - threads + 2)))
                calm_looks = 0
            else:
                calm_looks += 1
                if calm_looks == _CALM_LOOKS:
                    sleeping.close()


def _others_seconds(processors: set[int]) -> tuple[float, float]:
    """The processor time that other programs have taken so far, and the clock."""
    times = [each for number, each in enumerate(psutil.cpu_times(percpu=True)) if number in processors]
    # Programs of low priority give way to us, so they count only if we are one of them.
    low_priority = sum(each.nice for each in times) if os.nice(0) > 0 else 0
    return sum(each.user + each.system for each in times) + low_priority - time.process_time(), time.monotonic()


@contextmanager
def _sleeping_team(size: int) -> Iterator[None]:
    """A thread that has run a parallel region keeps its OpenMP team until it ends."""

    def sleep() -> None:
        library = ctypes.CDLL(torch._C.__file__)  # it leads to the OpenMP that PyTorch has loaded
        library.GOMP_parallel(library.getpid, None, size, 0)  # any harmless function does as the region
        done.wait()

    done, sleeper = threading.Event(), threading.Thread(target=sleep, daemon=True)
    sleeper.start()
    try:
        yield
    finally:
        done.set()
        sleeper.join()
