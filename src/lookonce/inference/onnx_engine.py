"""Prediction on a CPU through ONNX Runtime."""

import threading
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from lookonce.boxes import Floats
from lookonce.checkpoint import Checkpoint
from lookonce.errors import FileError, LookonceError
from lookonce.images import Pixels
from lookonce.inference.engine import CORES, MAX_SIDE_BY_SIDE, Engine
from lookonce.inference.exported import Exported, as_images
from lookonce.inference.graphs import graph_cache, graph_key, trace


class OnnxEngine(Engine):
    def __init__(self, source: Checkpoint | Exported, precision: str | None) -> None:
        self._exported = source if isinstance(source, Exported) else None
        self._precision = "int8" if self._exported and self._exported.int8 else "float32"
        if precision not in (None, "float32", self._precision):
            raise LookonceError(f"the onnxruntime engine has no {precision}; use float32, or --engine openvino")
        self._sessions: dict[bool, Any] = {}
        self._lock = threading.Lock()
        if isinstance(source, Checkpoint):
            key = graph_key(source, "onnx")
            if not (graph := graph_cache().fetch(key)):
                graph = trace(source)
                graph_cache().store(key, memoryview(graph))
            self._graph: bytes | Path = graph
            self._session(busy=False)
            return
        if not source.is_onnx:
            raise FileError(source.path, "is an OpenVINO model, which ONNX Runtime does not run")
        self.batch, self.any_size = source.batch, source.any_size
        self._graph = source.path.absolute() if source.weight_files else source.path.read_bytes()
        try:
            (graph_input,) = self._session(busy=False).get_inputs()
            self._input_name = graph_input.name
            self._input_type = np.float16 if graph_input.type == "tensor(float16)" else np.float32
        except Exception as error:  # its errors share no other base
            raise FileError(source.path, f"is damaged: {error}") from None

    def __call__(self, pixels: Pixels, busy: bool = False) -> tuple[Floats, Floats]:
        session = self._session(busy)
        if self._exported is not None:
            return self._exported.run(lambda batch: session.run(None, self._feed(batch))[0], pixels)
        boxes, scores = zip(*(session.run(None, {"pixels": image[None]}) for image in pixels), strict=True)
        return np.concatenate(boxes), np.concatenate(scores)

    def __str__(self) -> str:
        return f"ONNX Runtime, cpu, {self._precision}"

    def _feed(self, pixels: Pixels) -> dict[str, Any]:
        return {self._input_name: as_images(pixels).astype(self._input_type, copy=False)}

    def _session(self, busy: bool) -> Any:
        with self._lock:
            if busy not in self._sessions:
                options = onnxruntime.SessionOptions()
                options.intra_op_num_threads = max(1, CORES // MAX_SIDE_BY_SIDE) if busy else CORES
                options.log_severity_level = 3  # errors only
                self._sessions[busy] = onnxruntime.InferenceSession(self._graph, options, ["CPUExecutionProvider"])
        return self._sessions[busy]
