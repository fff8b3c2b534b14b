"""What a compiled engine runs, and the cache that spares later runs from building it."""

import hashlib
import logging

import msgspec
import numpy as np

from lookonce.cache import DiskCache, code_digest
from lookonce.checkpoint import Checkpoint
from lookonce.files import sha256
from lookonce.inference.exported import Exported

log = logging.getLogger(__name__)

MAX_CACHE_BYTES = 4 << 30
_BUILDERS = (
    *("spec.py", "branches.py", "layer_specs/*.py", "models/**/*.py"),
    *("inference/graphs.py", "inference/*_engine.py", "inference/quantisation.py"),
)


def graph_key(source: Checkpoint | Exported, *runtime: object) -> str:
    """A digest of all that decides a runtime's graph: the network, its weights, the code that builds it, `runtime`."""
    spec = source.spec
    digest = hashlib.sha256(msgspec.json.encode([spec.layers, spec.size, spec.channels, spec.trims, runtime]))
    digest.update(msgspec.json.encode([spec.branches, len(spec.classes)]))
    digest.update(code_digest(*_BUILDERS))
    if isinstance(source, Exported):
        digest.update(" ".join(map(sha256, source.files)).encode())
    else:
        for array in (*(source.tensors[name] for name in spec.tensors), *source.statistics.values()):
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def graph_cache() -> DiskCache:
    return DiskCache("graphs", MAX_CACHE_BYTES)


def trace(checkpoint: Checkpoint) -> bytes:
    """The checkpoint as ONNX. This is the only step of prediction on a CPU that needs PyTorch."""
    log.info("Compiling %s for this processor. Later runs reuse it.", checkpoint.spec.name)
    from lookonce.models.tracing import engine_graph

    return engine_graph(checkpoint)
