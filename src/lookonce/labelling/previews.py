"""The JPEGs that the page shows. They are made from the pixels that training sees, so they are upright."""

from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from lookonce.boxes import Size
from lookonce.drawing import jpeg_bytes
from lookonce.errors import FileError
from lookonce.images import read_scaled
from lookonce.labelling.photos import Photo
from lookonce.tiling import scaled_by

SIDES = {"small": 256, "screen": 2000, "full": 10_000}  # the longest that each kind of copy may have
_KEPT = 32  # screen-size copies


class Preview(NamedTuple):
    jpeg: bytes
    size: Size  # of the photo itself


class Previews:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._screen = lru_cache(_KEPT)(lambda photo: self._make(photo, SIDES["screen"]))
        self._ahead = ThreadPoolExecutor(1)

    def get(self, photo: Photo, kind: str = "screen") -> Preview:
        return self._screen(photo) if kind == "screen" else self._make(photo, SIDES[kind])

    def prepare(self, photo: Photo) -> None:
        """Start on its screen-size copy. Any error is raised again when that is asked for."""
        self._ahead.submit(self._screen, photo)

    def close(self) -> None:
        self._ahead.shutdown(cancel_futures=True)

    def _make(self, photo: Photo, side: int) -> Preview:
        if not photo.file.resolve().is_relative_to(self._root) and photo.file != photo.video:
            raise FileError(photo.file, "is a link to somewhere outside the folder")
        pixels, size = read_scaled(photo.image(), lambda size: scaled_by(size, min(1, side / max(size))))
        return Preview(jpeg_bytes(Image.fromarray(pixels)), size)
