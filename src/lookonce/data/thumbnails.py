"""Tiny grey versions of pictures, by which they are compared. They are cached on disk, one entry for each folder."""

import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from lookonce.cache import DiskCache
from lookonce.errors import FileError
from lookonce.images import Pixels, read_thumbnail

SIDE = 16
_KEY_BYTES = 16
_RECORD_BYTES = _KEY_BYTES + SIDE * SIDE
_CACHE_BYTES = 256 << 20


def thumbnails(paths: Sequence[Path]) -> Pixels:
    """[N, SIDE, SIDE]. A picture that cannot be read is black."""
    folders: dict[str, list[Path]] = {}
    for path in paths:
        folders.setdefault(os.path.dirname(path), []).append(path)  # noqa: PTH120
    cache, found = DiskCache("thumbnails", _CACHE_BYTES), {}
    with ThreadPoolExecutor(4) as pool:
        for folder, files in folders.items():
            entry = _digest(Path(folder).absolute(), SIDE).hex()
            records = _records(cache.fetch(entry) or b"")
            keys = {path: _key(path) for path in files}
            if new := [path for path, key in keys.items() if key not in records]:
                records.update(zip(map(keys.__getitem__, new), pool.map(_read, new), strict=True))
                cache.store(entry, memoryview(b"".join(key + pixels for key, pixels in records.items())))
            found.update({path: records[key] for path, key in keys.items()})
    return np.frombuffer(b"".join(found[path] for path in paths), np.uint8).reshape(-1, SIDE, SIDE)


def _records(blob: bytes) -> dict[bytes, bytes]:
    starts = range(0, len(blob), _RECORD_BYTES)
    return {blob[start : start + _KEY_BYTES]: blob[start + _KEY_BYTES : start + _RECORD_BYTES] for start in starts}


def _key(path: Path) -> bytes:
    status = path.stat()
    return _digest(path.name, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _digest(*values: object) -> bytes:
    return hashlib.blake2b(ascii(values).encode(), digest_size=_KEY_BYTES).digest()


def _read(path: Path) -> bytes:
    try:
        return read_thumbnail(path, SIDE).tobytes()
    except FileError:  # whatever needs the picture itself reports this
        return bytes(SIDE * SIDE)
