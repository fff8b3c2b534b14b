"""A frozen backbone's output for a picture, computed once and kept in memory and on disk."""

import copy
import hashlib
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import torch
from numpy.typing import NDArray

from lookonce.cache import DiskCache, code_digest
from lookonce.images import Pixels
from lookonce.models import dinov2
from lookonce.models.hardware import Hardware
from lookonce.models.model import Model, as_input
from lookonce.models.threads import using_threads

Features = NDArray[np.int8]  # [rows, columns, channels], in steps of dinov2.FEATURE_STEP

MAX_DISK_BYTES = 20 << 30


class FeatureCache:
    """An entry's key is a digest of the pixels and the backbone, so it cannot be stale."""

    def __init__(self, model: Model, hardware: Hardware, budget: float) -> None:
        spec, self._hardware = model.spec, hardware
        assert spec.cached_layer is not None
        self._model, self._layer = copy.deepcopy(model).to(hardware.dtype).eval(), spec.cached_layer
        channels, rows, columns = spec.shapes[self._layer + 1]
        self.grid, self._shape, self._input_shape = (columns, rows), (rows, columns, channels), (*spec.size[::-1], 3)
        self._digest = hashlib.sha256(repr((spec.layers[: self._layer + 1], self._shape, hardware.dtype)).encode())
        self._digest.update(code_digest("models/dinov2.py", "models/blocks.py"))
        for tensor in model.layers[: self._layer + 1].state_dict().values():
            self._digest.update(tensor.cpu().contiguous().numpy().data)
        self._disk = DiskCache("features", MAX_DISK_BYTES)
        self._disk_room = 0.8 * MAX_DISK_BYTES  # before this run's entries would push each other out
        self._kept: dict[str, Features] = {}
        self._capacity = budget // (spec.shapes[0].values + rows * columns * channels)  # with their pictures

    @property
    def full(self) -> bool:
        return len(self._kept) >= self._capacity

    @property
    def exhausted(self) -> bool:
        """Whether more features would have to be computed again at each use."""
        return self.full and self._disk_room <= 0

    def __call__(self, pixels: Pixels) -> Features:
        digest = self._digest.copy()
        digest.update(np.ascontiguousarray(pixels).data)
        if (key := digest.hexdigest()) in self._kept:
            return self._kept[key]
        if blob := self._disk.fetch(key):
            features = np.frombuffer(blob, np.int8).reshape(self._shape)
        else:
            features = self._compute(pixels)
            if not self._disk.store(key, features.data):
                self._disk_room = 0
        self._disk_room -= features.nbytes
        if not self.full:
            self._kept[key] = features
        return features

    def seconds_a_picture(self) -> float:
        """What the backbone takes for a picture that is not cached."""
        times = []
        for _ in range(2):  # the first sets kernels up
            start = time.monotonic()
            self._compute(np.zeros(self._input_shape, np.uint8))
            times.append(time.monotonic() - start)
        return min(times)

    @torch.inference_mode()
    def _compute(self, pixels: Pixels) -> Features:
        with self._hardware.exclusive():
            image = as_input(torch.tensor(pixels[None], device=self._hardware.device), self._hardware.dtype)
            steps = (self._model.maps([self._layer], image)[0][0].permute(1, 2, 0) / dinov2.FEATURE_STEP).round()
            return steps.to(torch.int8).contiguous().cpu().numpy()


@contextmanager
def one_core_each() -> Iterator[ThreadPoolExecutor]:
    """A picture for each core is faster than all cores on each picture."""
    cores = torch.get_num_threads()
    with using_threads(1):
        pool = ThreadPoolExecutor(cores)
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
