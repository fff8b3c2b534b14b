"""Slow results, kept on disk under a digest of all that decides them. Any can be deleted at any time."""

import ast
import hashlib
import os
import shutil
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs

from lookonce.files import replacing

KEEP_FREE = 2 << 30  # bytes of the disk that a cache never takes
_PACKAGE = Path(__file__).parent


def cache_folder(name: str) -> Path:
    return Path(os.environ.get("LOOKONCE_CACHE") or platformdirs.user_cache_path("lookonce")) / name


class DiskCache:
    """A cache that cannot be read or written only costs time, so that is never an error."""

    def __init__(self, name: str, max_bytes: int) -> None:
        self.folder = cache_folder(name)
        self._max_bytes = max_bytes
        self._room: int | None = None  # bytes that can be added before the folder is looked at again

    def fetch(self, key: str) -> bytes | None:
        """The entry, unless it is missing or damaged."""
        try:
            with (self.folder / key).open("rb", buffering=0) as file:
                checksum, blob = file.read(4), file.readall()
        except OSError:
            return None
        with suppress(OSError):
            os.utime(self.folder / key)  # eviction goes by last use
        return blob if checksum == zlib.crc32(blob).to_bytes(4) else None

    def store(self, key: str, blob: memoryview) -> bool:
        """Whether it was kept."""
        size = blob.nbytes + 4
        with suppress(OSError):
            if self._room is None or self._room < size:
                self._room = self._make_room(size)
            if self._room >= size:
                with replacing(self.folder / key) as draft, draft.open("wb") as file:
                    file.write(zlib.crc32(blob).to_bytes(4))
                    file.write(blob)
                self._room -= size
                return True
        return False

    def _make_room(self, size: int) -> int:
        self.folder.mkdir(parents=True, exist_ok=True)
        entries = sorted(((entry.stat(), entry) for entry in self.folder.iterdir()), key=lambda pair: pair[0].st_mtime)
        used = sum(status.st_size for status, _ in entries)
        limit = min(self._max_bytes, used + shutil.disk_usage(self.folder).free - KEEP_FREE)
        if used + size > limit >= size:
            for status, entry in entries:  # a tenth at a time, so that a full cache is not listed at every write
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink(missing_ok=True)  # a killed writer's draft
                used -= status.st_size
                if used + size <= 0.9 * limit:
                    break
        return limit - used


@cache
def code_digest(*patterns: str) -> bytes:
    """A digest of the package's files that match these globs. Comments, docstrings and layout do not count."""
    sources = [path.read_bytes() for pattern in patterns for path in sorted(_PACKAGE.glob(pattern))]
    # Parsing takes a tenth of a second, so the result is itself cached under a digest of the files' bytes.
    parsed, key = DiskCache("code", 1 << 20), hashlib.sha256(b"\0".join(sources)).hexdigest()
    if not (digest := parsed.fetch(key)):
        trees = [ast.dump(_WithoutDocstrings().visit(ast.parse(source))) for source in sources]
        digest = hashlib.sha256("".join(trees).encode()).digest()
        parsed.store(key, memoryview(digest))
    return digest


class _WithoutDocstrings(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node
