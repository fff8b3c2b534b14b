"""Pictures that are decoded once and kept at the model's scale."""

import logging
import shutil
import tempfile
import threading
from contextlib import suppress

import numpy as np

from lookonce.cache import KEEP_FREE, cache_folder
from lookonce.data.dataset import Sample
from lookonce.data.windows import Example
from lookonce.errors import FileError
from lookonce.images import Pixels
from lookonce.resize import Resized, fit
from lookonce.spec import ModelSpec

log = logging.getLogger(__name__)

_MAX_DISK_BYTES = 20 << 30


class PictureStore:
    """Pictures past `budget` bytes go to a temporary file. Those that do not fit there are decoded at each use."""

    def __init__(self, spec: ModelSpec, budget: float) -> None:
        self.spec, self._memory_left = spec, budget
        self._kept: dict[Sample, Resized] = {}
        self._disk = _Scratch()
        self._unreadable: set[Sample] = set()
        self._lock = threading.Lock()

    def get(self, sample: Sample) -> Resized | None:
        """None for a picture that cannot be decoded, which is reported once."""
        if sample in self._kept or sample in self._unreadable:
            return self._kept.get(sample)
        try:
            resized = fit(sample.image, self.spec)
        except FileError as error:
            log.warning("%s; left out", error)
            self._unreadable.add(sample)
            return None
        with self._lock:
            if resized.pixels.nbytes <= self._memory_left:
                self._memory_left -= resized.pixels.nbytes
                self._kept[sample] = resized
            elif (mapped := self._disk.keep(resized.pixels)) is not None:
                self._kept[sample] = resized._replace(pixels=mapped)
        return resized

    def example(self, sample: Sample) -> Example | None:
        """The picture without its padding, and its labels there."""
        if (resized := self.get(sample)) is None:
            return None
        (left, top), (width, _) = resized.placement.offset, resized.placement.scaled
        objects = sample.objects_for(self.spec)
        objects = objects.moved(objects.boxes - np.array([left, top] * 2, np.float32))
        example = Example(resized.unpadded, objects)
        if self.spec.tiling is None:
            return example
        levels = self.spec.tiling.levels(sample.size, self.spec.size)
        zooms = (level.scaled[0] / width * self.spec.size[0] / level.window[0] for level in levels)
        return example._replace(levels=tuple(zooms))


class _Scratch:
    """Arrays in temporary files that are mapped into memory, so that a window reads only its own rows."""

    _FILE_BYTES = 256 << 20

    def __init__(self) -> None:
        self._free, self._room = np.zeros(0, np.uint8), _MAX_DISK_BYTES

    def keep(self, pixels: Pixels) -> Pixels | None:
        """None if the disk has no room."""
        if pixels.size > len(self._free):
            size, folder = max(self._FILE_BYTES, pixels.size), cache_folder("pictures")
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                if size <= min(self._room, shutil.disk_usage(folder).free - KEEP_FREE):
                    with tempfile.TemporaryFile(dir=folder) as file:
                        self._free, self._room = np.memmap(file, np.uint8, "w+", shape=size), self._room - size
        if pixels.size > len(self._free):
            return None
        kept, self._free = np.asarray(self._free[: pixels.size]).reshape(pixels.shape), self._free[pixels.size :]
        kept[...] = pixels
        return kept
