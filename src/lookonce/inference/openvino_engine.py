"""Prediction on a CPU through a compiled OpenVINO graph."""

import platform
import threading
from contextlib import suppress
from typing import Any

import numpy as np
import openvino

from lookonce.boxes import Floats
from lookonce.checkpoint import Checkpoint
from lookonce.errors import FileError, last_line
from lookonce.images import Pixels
from lookonce.inference.engine import CORES, MAX_SIDE_BY_SIDE, Engine
from lookonce.inference.exported import Exported
from lookonce.inference.graphs import graph_cache, graph_key, trace
from lookonce.inference.quantisation import quantise
from lookonce.machine import allowed_processors, has_native_bfloat16
from lookonce.openvino_core import CORE, RequestPool
from lookonce.spec import ForeignSpec

_PRECISIONS = {"float32": "f32", "bfloat16": "bf16", "int8": "f32"}  # of the layers that are not quantised

# OpenVINO sets up its NumPy types on first use, and deadlocks if two threads get there together.
openvino.Tensor(np.zeros(1, np.uint8)).data.fill(0)


def _fastest_precision(source: Checkpoint | Exported) -> str:
    """Of those known to keep the boxes. Another maker's graph may not, and int8 has been scored only on x86."""
    if isinstance(source.spec, ForeignSpec):
        return "float32"
    if has_native_bfloat16():
        return "bfloat16"
    is_calibrated = isinstance(source, Checkpoint) and bool(source.statistics)
    return "int8" if is_calibrated and platform.machine().lower() in ("x86_64", "amd64") else "float32"


class OpenVinoEngine(Engine):
    def __init__(self, source: Checkpoint | Exported, precision: str | None) -> None:
        self._exported = source if isinstance(source, Exported) else None
        self._precision = "int8" if self._exported and self._exported.int8 else precision or _fastest_precision(source)
        if self._exported is not None:
            self.batch, self.any_size = self._exported.batch, self._exported.any_size
        processor = CORE.get_property("CPU", "FULL_DEVICE_NAME")
        self._key = graph_key(source, "openvino", openvino.get_version(), processor, self._precision)
        self._compiled = {False: self._from_cache(busy=False) or self._compile(source)}
        self._requests = {False: RequestPool(self._compiled[False])}
        self._lock = threading.Lock()

    def __call__(self, pixels: Pixels, busy: bool = False) -> tuple[Floats, Floats]:
        if self._exported is not None:
            return self._exported.run(lambda batch: self._infer(batch, busy)[0], pixels)
        if len(pixels) == 1:
            return self._infer(pixels, busy)
        boxes, scores = zip(*(self._infer(image[None], busy) for image in pixels), strict=True)
        return np.concatenate(boxes), np.concatenate(scores)

    def __str__(self) -> str:
        return f"OpenVINO, cpu, {self._precision}"

    def _infer(self, pixels: Pixels, busy: bool) -> Any:
        if busy not in self._requests:
            with self._lock:
                if busy not in self._requests:  # without a cache, the pictures take turns on all cores
                    self._compiled[busy] = self._from_cache(busy) or self._compiled[False]
                    self._requests[busy] = RequestPool(self._compiled[busy])
        return self._requests[busy].run(pixels, busy)

    def _settings(self, busy: bool) -> dict[str, object]:
        return {
            # OpenVINO keeps what follows the last convolution in float32, so box arithmetic is never in bfloat16.
            "INFERENCE_PRECISION_HINT": _PRECISIONS[self._precision],
            "NUM_STREAMS": str(min(CORES, MAX_SIDE_BY_SIDE) if busy else 1),
            # OpenVINO does not see a container's quota. With 0 it chooses by itself.
            "INFERENCE_NUM_THREADS": CORES if len(allowed_processors()) > CORES else 0,
            "ENABLE_CPU_PINNING": False,  # the cores also decode pictures
        }

    def _from_cache(self, busy: bool) -> Any:
        with suppress(RuntimeError):  # an entry that this processor cannot run is rebuilt
            if blob := graph_cache().fetch(self._key):
                return CORE.import_model(blob, "CPU", self._settings(busy))
        return None

    def _compile(self, source: Checkpoint | Exported) -> Any:
        compiled = self._compile_export(source) if isinstance(source, Exported) else self._compile_checkpoint(source)
        graph_cache().store(self._key, compiled.export_model().getbuffer())
        return compiled

    def _compile_checkpoint(self, checkpoint: Checkpoint) -> Any:
        graph = CORE.read_model(trace(checkpoint))
        if self._precision == "int8":
            quantise(graph, checkpoint.statistics)
        return CORE.compile_model(graph, "CPU", self._settings(busy=False))

    def _compile_export(self, exported: Exported) -> Any:
        """The exported graph, made to take an engine's pixels."""
        try:
            steps = openvino.preprocess.PrePostProcessor(CORE.read_model(exported.path))
            steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
            steps.input().model().set_layout(openvino.Layout("NCHW"))
            steps.input().preprocess().convert_element_type(openvino.Type.f32).scale(255)
            return CORE.compile_model(steps.build(), "CPU", self._settings(busy=False))
        except RuntimeError as error:
            raise FileError(exported.path, f"is damaged, or is not for OpenVINO: {last_line(error)}") from None
