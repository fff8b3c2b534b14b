"""Prediction on a CPU through a compiled OpenVINO graph."""

import logging
import os
import threading
import warnings
from contextlib import suppress
from typing import Any

import numpy as np

from lookonce.boxes import Floats
from lookonce.checkpoint import Checkpoint
from lookonce.images import Pixels
from lookonce.inference import graph_cache

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # importing OpenVINO sends an event otherwise
import openvino

log = logging.getLogger(__name__)


class OpenVinoEngine:
    def __init__(self, checkpoint: Checkpoint, precision: str | None) -> None:
        core = openvino.Core()
        native = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        self._precision = precision or ("bfloat16" if native else "float32")
        # OpenVINO keeps what follows the last convolution in float32, so box arithmetic is never in bfloat16.
        config = {"INFERENCE_PRECISION_HINT": "bf16" if self._precision == "bfloat16" else "f32"}
        processor = core.get_property("CPU", "FULL_DEVICE_NAME")
        key = graph_cache.key_for(checkpoint, openvino.get_version(), processor, self._precision)
        self._compiled = _cached(core, key, config) or _compile(core, checkpoint, key, config)
        self._local = threading.local()

    def __call__(self, pixels: Pixels) -> tuple[Floats, Floats]:
        if not hasattr(self._local, "request"):  # a request serves one thread at a time
            self._local.request = self._compiled.create_infer_request()
        outputs = [self._local.request.infer([image[None]]) for image in pixels]
        return np.concatenate([output[0] for output in outputs]), np.concatenate([output[1] for output in outputs])

    def __str__(self) -> str:
        return f"OpenVINO, cpu, {self._precision}"


def _cached(core: Any, key: str, config: dict[str, str]) -> Any:
    with suppress(RuntimeError):  # an entry that this processor cannot run is rebuilt
        if blob := graph_cache.fetch(key):
            return core.import_model(blob, "CPU", config)
    return None


def _compile(core: Any, checkpoint: Checkpoint, key: str, config: dict[str, str]) -> Any:
    from lookonce.models.program import export_program

    log.info("Compiling %s for this processor. Later runs reuse it.", checkpoint.spec.name)
    with warnings.catch_warnings(action="ignore"):  # the converters' notes to each other
        graph = openvino.convert_model(export_program(checkpoint))
    compiled = core.compile_model(graph, "CPU", config)
    graph_cache.store(key, compiled.export_model().getbuffer())
    return compiled
