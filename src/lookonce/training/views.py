"""What a model with a frozen backbone trains on: a few fixed views of each picture, with their features.

The backbone costs ten times what the head does, so it runs once for each view, before training.
"""

import logging
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import count, islice

import numpy as np
import psutil
import torch

from lookonce import boxes
from lookonce.data.augment import Augmentation, augment
from lookonce.data.dataset import Sample
from lookonce.errors import LookonceError
from lookonce.models.hardware import Hardware
from lookonce.models.model import Model
from lookonce.training.batches import Batch, PictureStore
from lookonce.training.features import FeatureCache
from lookonce.training.mixing import Mixer, View
from lookonce.training.plan import MAX_PASS_SHARE

log = logging.getLogger(__name__)

_MEMORY_SHARE = 0.45  # of what is free when training starts
# Shares of the time: for the validation pictures, and the point at which no further view is begun.
_VALIDATION_SHARE, _VIEWS_SHARE = 0.05, 0.4
_ENOUGH_VIEWS, _MAX_VIEWS_EACH = 2500, 32
_EPOCHS_A_VIEW = 4  # a view that would be used less is not worth computing
_AT_LEAST = 8  # pictures of each split, however short the time


class Views:
    """View 0 of a picture is the picture. The others are augmented, and odd ones are mirrored."""

    def __init__(
        self, model: Model, hardware: Hardware, limits: Augmentation | None, budget: float | None = None
    ) -> None:
        budget = _MEMORY_SHARE * psutil.virtual_memory().available if budget is None else budget
        self.features = FeatureCache(model, hardware, 0.85 * budget)
        self.store = PictureStore(model.spec, 0.15 * budget)
        self._limits, self._grid, self._dtype = limits, model.spec.shapes[1][1:], hardware.dtype
        self._kept: dict[tuple[Sample, int], View] = {}
        self._ready: list[tuple[Sample, int]] = []

    def prepare(
        self,
        train: list[Sample],
        val: list[Sample],
        deadline: float | None,
        epochs: int | None,
        report: Callable[[float], None],
    ) -> list[Sample]:
        """Run the backbone on as many views as `deadline` allows. Returns the validation pictures that it reached."""
        start = time.monotonic()
        seconds = math.inf if deadline is None else deadline - start
        each = 1 if self._limits is None else int(np.clip(_ENOUGH_VIEWS / len(train), 2, _MAX_VIEWS_EACH))
        each = min(each, math.ceil(epochs / _EPOCHS_A_VIEW)) if epochs else each
        order = [train[index] for index in np.random.default_rng(0).permutation(len(train))]
        with _one_core_each() as pool:

            def run(keys: list[tuple[Sample, int]], share: float) -> list[tuple[Sample, int]]:
                def reach(key: tuple[Sample, int]) -> bool:
                    late = time.monotonic() > start + share * seconds or (key[1] > 0 and self.features.full)
                    return (not late or (key[1] == 0 and key in keys[:_AT_LEAST])) and self._view(*key) is not None

                reached = []
                for done, (key, ready) in enumerate(zip(keys, pool.map(reach, keys), strict=True)):
                    reached += [key] * ready
                    report(done / len(keys))
                return reached

            scored = [sample for sample, _ in run([(sample, 0) for sample in val], _VALIDATION_SHARE)]
            self._ready = run([(sample, 0) for sample in order], MAX_PASS_SHARE)
            pictures = len(self._ready)
            if not pictures:
                raise LookonceError("none of the training pictures can be decoded")
            self._ready += run([(sample, view) for view in range(1, each) for sample, _ in self._ready], _VIEWS_SHARE)
        took, counts = time.monotonic() - start, (len(self._ready), pictures, len(train), len(scored), len(val))
        log.info(
            "The backbone took %.0f s: %d views of %d of %d training pictures, and %d of %d to score.", took, *counts
        )
        return scored

    def batches(self, size: int, seed: int) -> Iterator[Batch]:
        rng = np.random.default_rng(seed)
        sides = [boxes.sizes(s.objects.boxes) / s.size * self._grid[::-1] for s, view in self._ready if view == 0]
        mixer = Mixer(np.concatenate(sides), self._grid[::-1], self._limits, self._dtype, rng)
        order = (self._ready[index] for _ in count() for index in rng.permutation(len(self._ready)))
        views = filter(None, (self._view(*key) for key in order))
        for step in count():
            yield mixer.batch(list(islice(views, size)), draws_a_view=step * size / len(self._ready))

    def _view(self, sample: Sample, index: int) -> View | None:
        if (sample, index) in self._kept or (fitted := self.store.get(sample)) is None:
            return self._kept.get((sample, index))
        pixels, objects = fitted.pixels, sample.objects_for(self.store.spec)
        if index and self._limits is not None:
            # A view depends on the picture alone, not on the run's seed, so that another run finds it in the cache.
            rng = np.random.default_rng([int(pixels[::8, ::8].sum()), index])
            limits = replace(self._limits, flip=float(self._limits.flip > 0 and index % 2))
            pixels, objects = augment(pixels, objects, limits, rng)
        room = not self.features.full
        view = View(pixels, self.features(pixels), objects)
        if room:
            self._kept[sample, index] = view
        return view


@contextmanager
def _one_core_each() -> Iterator[ThreadPoolExecutor]:
    """A picture for each core is faster than all cores on each picture."""
    cores = torch.get_num_threads()
    torch.set_num_threads(1)
    pool = ThreadPoolExecutor(cores)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)
