"""What a model with a frozen backbone trains on: a few fixed views of each picture, with their features.

The backbone costs ten times what the head does, so it runs once for each view, before training.
"""

import logging
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import replace
from functools import cached_property
from itertools import count

import numpy as np

from lookonce import cost
from lookonce.data.augment import Augmentation
from lookonce.data.dataset import Sample
from lookonce.data.scale import size_quantiles
from lookonce.errors import LookonceError
from lookonce.models.model import Model
from lookonce.resize import cut_tile, fit_level
from lookonce.training.batches import Batch, Loader, shuffled_index
from lookonce.training.feature_cache.backbone import Features
from lookonce.training.feature_cache.cache import FeatureCache, one_core_each
from lookonce.training.feature_cache.crops import CropSampler, View
from lookonce.training.plan import MAX_PASS_SHARE
from lookonce.training.store import PictureStore

log = logging.getLogger(__name__)

_MEMORY_SHARE = 0.45  # of what is free when training starts
_VALIDATION_SHARE = 0.04  # of the time, for the pictures that choose the checkpoint
# Further views are made until this share of the time. A short run needs its seconds for steps, and a long one variety.
_RUN_SECONDS, _VIEWS_SHARES = (90, 500), (0.25, 0.5)
_EPOCHS_A_VIEW = 4  # a view that would be used less is not worth computing
_LARGE_OBJECT = 0.1  # of the input's area
_AT_LEAST = 8  # pictures of each split, however short the time

_Key = tuple[Sample, int]  # a picture, and which of its views


class CachedViews(Loader):
    """View 0 of a picture is the picture, unless it is tiled. The others are augmented windows, and odd ones mirrored.

    Each process of a team has its own share of the pictures.
    """

    features: FeatureCache

    def _allocate(self, model: Model, memory: float) -> None:
        self.features = FeatureCache(model, self._hardware, 0.85 * _MEMORY_SHARE * memory, len(self._samples))
        self.store = PictureStore(model.spec, 0.15 * _MEMORY_SHARE * memory)
        order = np.random.default_rng(0).permutation(len(self._samples))
        self._samples = self._team.share([self._samples[i] for i in np.resize(order, max(len(order), self._team.size))])
        self._kept: dict[_Key, View] = {}
        self._ready: list[_Key] = []

    def prepare(
        self, val: list[Sample], seconds: float, epochs: int | None, views: int | None, report: Callable[[float], None]
    ) -> list[Sample]:
        """Run the backbone on as many views as the time allows."""
        start, train, spec = time.monotonic(), self._samples, self.store.spec
        each = self.max_views if self.augmentation or spec.tiling else 1
        each = min(each, math.ceil(epochs / _EPOCHS_A_VIEW)) if epochs else each
        at_least = 1 if spec.tiling else _AT_LEAST
        with one_core_each() as pool:

            def compute(keys: list[_Key], share: float, make: Callable[..., object] = self._view) -> list[_Key]:
                def in_time(key: _Key) -> bool:
                    late = time.monotonic() > start + share * seconds or (key[1] > 0 and self.features.exhausted)
                    return (not late or (key[1] == 0 and key in keys[:at_least])) and make(*key) is not None

                reached = []
                for done, (key, ready) in enumerate(zip(keys, pool.map(in_time, keys), strict=True)):
                    if ready:
                        reached.append(key)
                    report(done / len(keys))
                return reached

            # A resumed run has the views that it had, whose features are most likely still on disk.
            further_share = float(np.interp(seconds, _RUN_SECONDS, _VIEWS_SHARES))
            shares = (_VALIDATION_SHARE, MAX_PASS_SHARE, further_share) if views is None else (1, 1, 1)
            scored = [sample for sample, _ in compute([(sample, 0) for sample in val], shares[0], self._to_score)]
            self._ready = compute([(sample, 0) for sample in train][:views], shares[1])
            pictures = len(self._ready)
            if not pictures:
                raise LookonceError("none of the training pictures can be decoded")
            further = [(sample, view) for view in range(1, each) for sample, _ in self._ready]
            self._ready += compute(further[: views and views - pictures], shares[2])
        self.views = len(self._ready)
        self.backbone_seconds = self.features.seconds_a_picture() * cost.passes(spec, val[0].size) if val else 0
        took, counts = time.monotonic() - start, (self.views, pictures, len(train), len(scored), len(val))
        log.info(
            "The backbone took %.0f s: %d views of %d of %d training pictures, and %d of %d to score.", took, *counts
        )
        return scored

    def batches(self, drawn: int, size: int, seed: int, pool: Executor) -> Iterator[Batch]:
        ready = self._ready
        found = [sample.objects_for(self.store.spec) for sample, view in ready if view == 0]
        sampler = CropSampler(found, self.features.grid, self.augmentation, self._hardware.dtype, self.whole_share)
        for first in count(drawn // self._team.size, size):
            keys = [ready[shuffled_index(draw, len(ready), seed)] for draw in range(first, first + size)]
            views = [self._kept.get(key) for key in keys]
            if None in views:
                views = list(pool.map(self._view, *zip(*keys, strict=True)))
            if None in views:
                raise LookonceError("a training picture can no longer be read; restore it, and add --resume")
            rng = np.random.default_rng([seed, 1, self._team.rank, first])
            yield sampler.batch(list(filter(None, views)), first / len(ready), rng)

    @cached_property
    def _view_augmentation(self) -> Augmentation | None:
        """Mosaics and strong zooms would cut up most of a large object's few views, so those get the mild default."""
        spec, limits = self.store.spec, self.augmentation
        (usual,) = size_quantiles([sample.objects_for(spec) for sample in self._samples], [0.5])
        if limits and limits.mosaic and usual.prod() > _LARGE_OBJECT * math.prod(spec.size):
            return Augmentation(flip=limits.flip)
        return limits

    def _to_score(self, sample: Sample, _: int) -> list[Features] | None:
        """The features of all that prediction will run on."""
        if (resized := self.store.get(sample)) is None or (spec := self.store.spec).tiling is None:
            return resized and [self.features(resized.pixels)]
        levels = (
            (fit_level(resized, level, spec), level.tiles) for level in spec.tiling.levels(sample.size, spec.size)
        )
        return [self.features(cut_tile(level, tile, spec.size)) for level, tiles in levels for tile in tiles]

    def _view(self, sample: Sample, index: int) -> View | None:
        if (sample, index) in self._kept or (resized := self.store.get(sample)) is None:
            return self._kept.get((sample, index))
        pixels, objects, spec = resized.pixels, sample.objects_for(self.store.spec), self.store.spec
        if (index or spec.tiling) and (picture := self._picture(sample)):
            # A view does not depend on the run's seed, so that another run finds it in the cache.
            rng = np.random.default_rng([int(pixels[::8, ::8].sum()), index])
            limits = self._view_augmentation
            limits = limits and replace(limits, flip=index % 2 if limits.flip else 0)
            pixels, objects, *_ = self._example(picture, limits, rng)
        room = not self.features.full
        view = View(pixels, self.features(pixels), objects)
        if room:
            self._kept[sample, index] = view
        return view
