"""Training batches from a set of photos that grows while the model trains."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from lookonce.data.dataset import Sample
from lookonce.data.windows import Example, Windows
from lookonce.machine import free_memory
from lookonce.models.hardware import Hardware
from lookonce.models.heads import Labels
from lookonce.models.model import Model
from lookonce.training import plan
from lookonce.training.batches import Batch
from lookonce.training.feature_cache.cache import FeatureCache
from lookonce.training.feature_cache.crops import CropSampler, View
from lookonce.training.recipe import Recipe
from lookonce.training.store import PictureStore

_BATCH = 4  # small, so that a few seconds hold many steps
_MEMORY_SHARE = 0.1  # of what is free, for the pictures and again for their features
MAX_PHOTOS = 400  # past this, the oldest make way
_VIEWS_EACH = 4


class Examples:
    """A model with a frozen backbone gets crops of cached views. Any other gets windows that are augmented afresh."""

    def __init__(self, model: Model, recipe: Recipe, hardware: Hardware) -> None:
        self.spec, self._dtype, self._rng = model.spec, hardware.dtype, np.random.default_rng(0)
        memory = _MEMORY_SHARE * free_memory()
        self.features = None if self.spec.cached_layer is None else FeatureCache(model, hardware, memory)
        self._store = PictureStore(self.spec, memory)
        # A few photos cannot show whether a class has a left and a right, so none is mirrored.
        self._augmentation = replace(recipe.augmentation, flip=0, mosaic=0, padding=self.spec.padding)
        self._takes_windows = bool(recipe.max_side) and self.features is None
        self._samples: dict[Path, Sample] = {}  # oldest first
        self._views: dict[Path, list[View]] = {}
        self._draws = 0

    def __len__(self) -> int:
        return len(self._samples)

    def add(self, sample: Sample) -> None:
        """It replaces any earlier labels of its photo. A photo that cannot be decoded is left out."""
        self._forget(sample.image)
        if self._store.get(sample) is None:
            return
        if len(self._samples) == MAX_PHOTOS:
            self._forget(next(iter(self._samples)))
        self._samples[sample.image] = sample
        if self.features:
            self._views[sample.image] = [self._view(sample, 0, self.features)]

    def add_view(self) -> bool:
        """Run a frozen backbone on one more augmented view, and say whether any photo needed one."""
        if not self.features or not self._views or self.features.full:
            return False
        path = min(reversed(self._views), key=lambda path: len(self._views[path]))  # the newest with the fewest
        if len(views := self._views[path]) == _VIEWS_EACH:
            return False
        views.append(self._view(self._samples[path], len(views), self.features))
        return True

    def batch(self, including: Sequence[Path]) -> Batch:
        """Random photos, after the last of `including`."""
        samples, rng = list(self._samples.values()), self._rng
        drawn = [self._samples[path] for path in including if path in self._samples][1 - _BATCH :]
        drawn += [samples[index] for index in rng.integers(len(samples), size=_BATCH - len(drawn))]
        self._draws += _BATCH
        if self.features:
            found = [sample.objects_for(self.spec) for sample in samples]
            sampler = CropSampler(found, self.features.grid, self._augmentation, self._dtype)
            views = [each[rng.integers(len(each))] for each in (self._views[sample.image] for sample in drawn)]
            return sampler.batch(views, self._draws / sum(map(len, self._views.values())), rng)
        size = plan.window_size(self.spec, samples) if self._takes_windows else self.spec.size
        pixels, objects, *_ = zip(*(self._window(sample, size, rng) for sample in drawn), strict=True)
        return Batch(torch.from_numpy(np.stack(pixels)), Labels.of(objects))

    def _forget(self, path: Path) -> None:
        self._samples.pop(path, None)
        self._views.pop(path, None)

    def _view(self, sample: Sample, index: int, features: FeatureCache) -> View:
        """View 0 of a photo that is not tiled is the one that it was drafted on, so its features are there already."""
        resized = self._store.get(sample)
        assert resized is not None
        pixels, objects = resized.pixels, sample.objects_for(self.spec)
        if index or self.spec.tiling:
            # The seed depends only on the photo, so that the features are found on disk after a restart.
            rng = np.random.default_rng([int(pixels[::8, ::8].sum()), index])
            pixels, objects, *_ = self._window(sample, self.spec.size, rng)
        return View(pixels, features(pixels), objects)

    def _window(self, sample: Sample, size: tuple[int, int], rng: np.random.Generator) -> Example:
        picture = self._store.example(sample)
        assert picture is not None
        crops = self.spec.tiling is not None or size != self.spec.size
        return Windows(size, self._augmentation, crops).example(lambda _: picture, rng)
