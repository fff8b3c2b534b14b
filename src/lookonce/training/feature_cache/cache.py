"""A frozen backbone's output for a picture, computed once and kept in memory and on disk."""

import hashlib
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import torch

from lookonce import cost
from lookonce.cache import DiskCache, code_digest
from lookonce.images import Pixels
from lookonce.models.hardware import Hardware
from lookonce.models.model import Model
from lookonce.models.threads import using_threads
from lookonce.training.feature_cache import backbone
from lookonce.training.feature_cache.backbone import Features

MAX_DISK_BYTES = 20 << 30
_COMPILING_GFLOPS = 2000  # from this much work on, OpenVINO repays its start


class FeatureCache:
    """An entry's key is a digest of the pixels and the backbone, so it cannot be stale."""

    def __init__(self, model: Model, hardware: Hardware, budget: float, pictures: int = 0) -> None:
        """`budget` is in bytes of memory. `pictures` is how many the backbone is expected to run on."""
        spec, self._threads = model.spec, torch.get_num_threads()
        assert spec.cached_layer is not None
        self._compiled = backbone.can_compile(hardware) and pictures * cost.gflops(spec) > _COMPILING_GFLOPS
        self._compute = (
            backbone.in_openvino(model, hardware, self._threads)
            if self._compiled
            else backbone.in_pytorch(model, hardware)
        )
        channels, rows, columns = spec.shapes[spec.cached_layer + 1]
        self.grid, self._shape, self._input_shape = (columns, rows), (rows, columns, channels), (*spec.size[::-1], 3)
        made_by = spec.layers[: spec.cached_layer + 1], self._shape, hardware.dtype, self._compiled
        self._digest = hashlib.sha256(repr(made_by).encode())
        self._digest.update(code_digest("models/dinov2.py", "models/blocks.py", "training/feature_cache/backbone.py"))
        for tensor in model.layers[: spec.cached_layer + 1].state_dict().values():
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

    def of_batch(self, pixels: Pixels) -> Features:
        with ThreadPoolExecutor(self._threads) as pool:
            return np.stack(list((pool.map if self._compiled else map)(self, pixels)))

    def seconds_a_picture(self) -> float:
        """What the backbone takes for a picture that is not cached, when there are many."""
        times = []
        for _ in range(2):  # the first sets kernels up
            start = time.monotonic()
            self._compute(np.zeros(self._input_shape, np.uint8))
            times.append(time.monotonic() - start)
        return min(times) / (self._threads if self._compiled else 1)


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
