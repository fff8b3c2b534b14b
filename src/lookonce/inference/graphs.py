"""What a compiled engine runs, and the cache that spares later runs from building it."""

import hashlib
import logging
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from lookonce.cache import DiskCache
from lookonce.checkpoint import Checkpoint
from lookonce.files import sha256
from lookonce.inference.exported import Exported

log = logging.getLogger(__name__)

MAX_CACHE_BYTES = 4 << 30
_PACKAGE = Path(__file__).parent.parent
_BUILDERS = "spec.py", "layers/*.py", "models/**/*.py", "inference/*_engine.py"


@dataclass(frozen=True)
class CachedGraph:
    """A runtime's own form of one model."""

    key: str

    @classmethod
    def of(cls, source: Checkpoint | Exported, *runtime: object) -> "CachedGraph":
        """The key is a digest of all that decides the graph: network, weights, the code that builds it, `runtime`."""
        spec = source.spec
        digest = hashlib.sha256(msgspec.json.encode([spec.layers, spec.size, spec.channels, spec.trims, runtime]))
        for code in sorted(path for pattern in _BUILDERS for path in _PACKAGE.glob(pattern)):
            digest.update(code.read_bytes())
        if isinstance(source, Exported):
            digest.update(" ".join(map(sha256, source.files)).encode())
        else:
            for name in spec.tensors:
                digest.update(np.ascontiguousarray(source.tensors[name]).data)
        return cls(digest.hexdigest())

    def fetch(self) -> bytes | None:
        return graph_cache().fetch(self.key)

    def store(self, blob: bytes | memoryview) -> None:
        graph_cache().store(self.key, memoryview(blob))


def graph_cache() -> DiskCache:
    return DiskCache("graphs", MAX_CACHE_BYTES)


def trace(checkpoint: Checkpoint) -> bytes:
    """The checkpoint as ONNX. This is the only step of prediction on a CPU that needs PyTorch."""
    log.info("Compiling %s for this processor. Later runs reuse it.", checkpoint.spec.name)
    from lookonce.models.tracing import engine_graph

    return engine_graph(checkpoint)
