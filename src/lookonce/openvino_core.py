"""The process's one OpenVINO core, and running the graphs that it compiles.

A core swaps in a signal stack of its own, and swaps the earlier one back when it is freed. Two that are freed out of
order leave a dead stack, on which the next Ctrl-C crashes. So there is one, and it lasts.
"""

from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
import openvino
from numpy.typing import NDArray

CORE = openvino.Core()


class RequestPool:
    """Runs a compiled graph for any number of threads. A request serves one at a time, and is then used again."""

    def __init__(self, compiled: Any) -> None:
        self._compiled = compiled
        self._idle: SimpleQueue[Any] = SimpleQueue()

    def run(self, pixels: NDArray[np.uint8], busy: bool) -> tuple[NDArray[Any], ...]:
        """Copies of the graph's outputs. `busy` says that other threads are calling too."""
        try:
            request = self._idle.get_nowait()
        except Empty:
            request = self._compiled.create_infer_request()
        if busy:  # OpenVINO's own threads take it, whichever is free first
            request.start_async([pixels])
            request.wait()
            outputs = request.results.values()
        else:
            outputs = request.infer([pixels]).values()
        self._idle.put(request)
        return tuple(outputs)
