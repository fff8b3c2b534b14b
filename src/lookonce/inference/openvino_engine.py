"""Prediction on a CPU through a compiled OpenVINO graph."""

import hashlib
import logging
import os
import threading
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from lookonce.boxes import Floats
from lookonce.cache import DiskCache
from lookonce.checkpoint import Checkpoint
from lookonce.images import Pixels

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # importing OpenVINO sends an event otherwise
import openvino

log = logging.getLogger(__name__)

MAX_CACHE_BYTES = 4 << 30
_PACKAGE = Path(__file__).parent.parent


class OpenVinoEngine:
    def __init__(self, checkpoint: Checkpoint, precision: str | None) -> None:
        core = openvino.Core()
        native = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        self._precision = precision or ("bfloat16" if native else "float32")
        # OpenVINO keeps what follows the last convolution in float32, so box arithmetic is never in bfloat16.
        config = {"INFERENCE_PRECISION_HINT": "bf16" if self._precision == "bfloat16" else "f32"}
        processor = core.get_property("CPU", "FULL_DEVICE_NAME")
        key = _key(checkpoint, openvino.get_version(), processor, self._precision)
        self._compiled = _cached(core, key, config) or _compile(core, checkpoint, key, config)
        self._local = threading.local()

    def __call__(self, pixels: Pixels) -> tuple[Floats, Floats]:
        if not hasattr(self._local, "request"):  # a request serves one thread at a time
            self._local.request = self._compiled.create_infer_request()
        outputs = [self._local.request.infer([image[None]]) for image in pixels]
        return np.concatenate([output[0] for output in outputs]), np.concatenate([output[1] for output in outputs])

    def __str__(self) -> str:
        return f"OpenVINO, cpu, {self._precision}"


def graph_cache() -> DiskCache:
    """Compiled graphs are kept, so that later runs start without PyTorch."""
    return DiskCache("graphs", MAX_CACHE_BYTES)


def _key(checkpoint: Checkpoint, *runtime: str) -> str:
    """A digest of all that decides a graph: the network, its weights, the code that builds it, and the runtime."""
    spec = checkpoint.spec
    digest = hashlib.sha256(msgspec.json.encode([spec.layers, spec.size, spec.channels, runtime]))
    for source in sorted([_PACKAGE / "spec.py", *_PACKAGE.glob("layers/*.py"), *_PACKAGE.glob("models/**/*.py")]):
        digest.update(source.read_bytes())
    for name in spec.tensors:
        digest.update(np.ascontiguousarray(checkpoint.tensors[name]).data)
    return digest.hexdigest()


def _cached(core: Any, key: str, config: dict[str, str]) -> Any:
    with suppress(RuntimeError):  # an entry that this processor cannot run is rebuilt
        if blob := graph_cache().fetch(key):
            return core.import_model(blob, "CPU", config)
    return None


def _compile(core: Any, checkpoint: Checkpoint, key: str, config: dict[str, str]) -> Any:
    from lookonce.models.program import export_program

    log.info("Compiling %s for this processor. Later runs reuse it.", checkpoint.spec.name)
    with warnings.catch_warnings(action="ignore"):  # the converters' notes to each other
        graph = openvino.convert_model(export_program(checkpoint))
    compiled = core.compile_model(graph, "CPU", config)
    graph_cache().store(key, compiled.export_model().getbuffer())
    return compiled
