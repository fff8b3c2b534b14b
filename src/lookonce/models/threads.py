"""Keeping PyTorch's threads fast while other programs use the processor.

Between operations an OpenMP thread spins for milliseconds before it sleeps. On an idle machine that is fastest. On a
busy one, the spinning thread holds the core that the thread it waits for needs, and work slows down many times over.

GNU OpenMP, which PyTorch uses on Linux, reads its settings once, when it is loaded. But it is documented to stop
spinning whenever it has more threads than processors (see GOMP_SPINCOUNT in its manual). So while the machine is busy,
a spare team of threads is kept asleep. The working team keeps its size, and so its results.

That is not enough for every network, and other systems have another OpenMP. Work that need not repeat exactly
therefore also uses fewer threads.
"""

import ctypes
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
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
def sharing_the_processor() -> Iterator[Callable[[], int]]:
    """Inside the block, PyTorch's threads sleep between operations for as long as other programs need the cores.

    It yields a function that gives the thread count which suits the machine's load now.
    """
    watcher = _Watcher(torch.get_num_threads())
    if watcher.threads > 1:
        watcher.start()
    try:
        yield lambda: watcher.suitable
    finally:
        watcher.stop.set()
        # The garbage collector may end the block from any thread.
        if watcher.is_alive() and watcher is not threading.current_thread():
            watcher.join(1)


class _Watcher(threading.Thread):
    def __init__(self, threads: int) -> None:
        super().__init__(daemon=True)
        self.threads, self.suitable, self.stop = threads, threads, threading.Event()

    def run(self) -> None:
        processors = allowed_processors()
        calm_looks, before = _CALM_LOOKS, _others_seconds(processors)
        with ExitStack() as sleeping:
            while not self.stop.wait(_LOOK_SECONDS):
                now = _others_seconds(processors)
                free, before = len(processors) - (now[0] - before[0]) / (now[1] - before[1]) + _TOLERATED_LOAD, now
                if free < self.threads:
                    if calm_looks >= _CALM_LOOKS and sys.platform == "linux":
                        sleeping.enter_context(_sleeping_team(max(2, len(processors) - self.threads + 2)))
                    # Other programs fill whatever we give up, so half of the threads always stay.
                    calm_looks, self.suitable = 0, max(int(free), self.threads // 2)
                elif (calm_looks := calm_looks + 1) == _CALM_LOOKS:
                    sleeping.close()
                    self.suitable = self.threads


def _others_seconds(processors: set[int]) -> tuple[float, float]:
    """The processor time that other programs have taken so far, and the clock."""
    times = [each for number, each in enumerate(psutil.cpu_times(percpu=True)) if number in processors]
    # Programs of low priority give way to us, so they count only if we are one of them.
    low_priority = sum(getattr(each, "nice", 0) for each in times) if hasattr(os, "nice") and os.nice(0) > 0 else 0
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
