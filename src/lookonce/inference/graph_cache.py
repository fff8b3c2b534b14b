"""Compiled graphs on disk, so that later runs start without PyTorch. Any entry can be deleted at any time."""

import hashlib
import os
import zlib
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np
import platformdirs

from lookonce.checkpoint import Checkpoint
from lookonce.files import replacing

MAX_BYTES = 2 << 30
_PACKAGE = Path(__file__).parent.parent


def folder() -> Path:
    return Path(os.environ.get("LOOKONCE_CACHE") or platformdirs.user_cache_path("lookonce")) / "graphs"


def key_for(checkpoint: Checkpoint, *runtime: str) -> str:
    """A digest of all that decides a graph: the network, its weights, the code that builds it, and the runtime."""
    spec = checkpoint.spec
    digest = hashlib.sha256(msgspec.json.encode([spec.layers, spec.size, spec.channels, runtime]))
    for source in [_PACKAGE / "layers.py", _PACKAGE / "spec.py", *sorted((_PACKAGE / "models").rglob("*.py"))]:
        digest.update(source.read_bytes())
    for name in spec.tensors:
        digest.update(np.ascontiguousarray(checkpoint.tensors[name]).data)
    return digest.hexdigest()


def fetch(key: str) -> bytes | None:
    """The entry, unless it is missing or damaged."""
    try:
        with (folder() / key).open("rb", buffering=0) as file:
            checksum, blob = file.read(4), file.readall()
    except OSError:
        return None
    with suppress(OSError):
        os.utime(folder() / key)  # eviction goes by last use
    return blob if checksum == zlib.crc32(blob).to_bytes(4) else None


def store(key: str, blob: memoryview) -> None:
    """A cache that cannot be written only costs time, so that is no error."""
    with suppress(OSError):
        with replacing(folder() / key) as draft, draft.open("wb") as file:
            file.write(zlib.crc32(blob).to_bytes(4))
            file.write(blob)
        total = 0
        for entry in sorted(folder().iterdir(), key=lambda entry: -entry.stat().st_mtime):
            total += entry.stat().st_size
            if total > MAX_BYTES and entry.name != key:
                entry.unlink()
