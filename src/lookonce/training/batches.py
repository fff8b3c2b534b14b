"""From samples to batches."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lookonce.boxes import Ints
from lookonce.data.augment import NO_AUGMENTATION, Augmentation
from lookonce.data.dataset import Sample
from lookonce.data.windows import Example, TeacherFeatures, Windows, rarity
from lookonce.errors import LookonceError
from lookonce.models.hardware import Hardware
from lookonce.models.heads import Labels
from lookonce.models.model import Model
from lookonce.team import ALONE, Team
from lookonce.training.distillation.features import NO_FEATURES
from lookonce.training.distillation.teacher import Teacher
from lookonce.training.feature_cache.cache import FeatureCache
from lookonce.training.recipe import Recipe
from lookonce.training.store import PictureStore

_MEMORY_SHARE = 0.25  # of what is free when training starts


class Batch(NamedTuple):
    pixels: Tensor  # uint8 [B, H, W, channels]
    labels: Labels
    features: Tensor | None = None  # a frozen backbone's output for those pixels
    teacher_features: Tensor | None = None  # int8 [B, rows, columns, channels]


class Loader(ABC):
    """Where a run's batches come from."""

    store: PictureStore
    features: FeatureCache | None = None
    views: int | None = None  # that a frozen backbone or a teacher has run on
    backbone_seconds = 0.0  # that a picture's features take, if they are cached

    def __init__(
        self,
        model: Model,
        samples: list[Sample],
        hardware: Hardware,
        augmentation: Augmentation | None,
        memory: float,
        team: Team = ALONE,
        teacher: Teacher | None = None,
    ) -> None:
        self.augmentation, self._samples, self._hardware = augmentation, samples, hardware
        self.max_views, self.whole_share = Recipe.max_views, Recipe.whole_share
        self.window, self._team, self._teacher = model.spec.size, team, teacher
        self._teacher_features: dict[Sample, TeacherFeatures] = {}
        self._allocate(model, memory)

    @abstractmethod
    def _allocate(self, model: Model, memory: float) -> None:
        """Make the store, and any other cache, out of `memory` free bytes."""

    @abstractmethod
    def prepare(
        self, val: list[Sample], seconds: float, epochs: int | None, views: int | None, report: Callable[[float], None]
    ) -> list[Sample]:
        """Do what must precede a run of that length, and return those of the validation pictures that are ready.

        A resumed run gives the `views` that it had.
        """

    @abstractmethod
    def batches(self, drawn: int, size: int, seed: int, pool: Executor) -> Iterator[Batch]:
        """Endless full batches. Each depends only on the seed and on how many pictures the team has `drawn` so far."""

    def _example(self, first: Example, augmentation: Augmentation | None, rng: np.random.Generator) -> Example:
        """A window on that picture. The other pieces of a mosaic are of random pictures."""
        spec, (class_weights, picture_weights) = self.store.spec, self._weights
        crops = spec.tiling is not None or self.window != spec.size

        def draw(piece: int) -> Example:
            if piece == 0:
                return first
            return self._picture(self._samples[np.searchsorted(picture_weights, rng.random())]) or first

        augmentation = replace(augmentation or NO_AUGMENTATION, padding=spec.padding)
        return Windows(self.window, augmentation, crops, class_weights).example(draw, rng)

    def _picture(self, sample: Sample) -> Example | None:
        missing = NO_FEATURES if self._teacher and self._teacher.feature_loss else None
        picture = self.store.example(sample)
        return picture and picture._replace(features=self._teacher_features.get(sample, missing))

    @cached_property
    def _weights(self) -> tuple[np.ndarray, np.ndarray]:
        """Rare classes are drawn more often: each class's weight, and the running total of the pictures' chances."""
        found = [sample.objects.class_ids for sample in self._samples]
        pictures = np.bincount(np.concatenate(list(map(np.unique, found))))
        totals = np.cumsum([(pictures[ids].min() if len(ids) else len(found)) ** -0.5 for ids in found])
        return rarity([sample.objects for sample in self._samples]), totals / totals[-1]


class Pictures(Loader):
    """Pictures that are augmented afresh at each draw. One shuffled epoch runs into the next."""

    def _allocate(self, model: Model, memory: float) -> None:
        self.store = PictureStore(model.spec, _MEMORY_SHARE * memory)
        self._ahead = 0 if self._hardware.device.type == "cpu" else torch.get_num_threads()  # batches

    def prepare(
        self, val: list[Sample], seconds: float, epochs: int | None, views: int | None, report: Callable[[float], None]
    ) -> list[Sample]:
        if self._teacher is not None:
            outputs = self._teacher.teach(self._samples, seconds, views, self._team, report)
            pseudo_labelled, self._teacher_features, self.views = outputs
            self._samples = self._samples + pseudo_labelled
        return val

    def batches(self, drawn: int, size: int, seed: int, pool: Executor) -> Iterator[Batch]:
        def batch(first: int, each: Callable[..., Iterator[Example]] = map) -> Batch:
            pixels, objects, maps, _ = zip(*each(self._drawn, range(first, first + size), [seed] * size), strict=True)
            features = None if maps[0] is None else torch.from_numpy(np.stack(maps))
            return Batch(torch.from_numpy(np.stack(pixels)), Labels.of(objects), teacher_features=features)

        firsts = count(drawn + self._team.rank * size, self._team.size * size)
        # On a CPU the same cores augment and then train. For a GPU they make whole batches in advance.
        waiting = deque(pool.submit(batch, next(firsts)) for _ in range(self._ahead))
        for first in firsts:
            if waiting:
                waiting.append(pool.submit(batch, first))
            yield waiting.popleft().result() if waiting else batch(first, pool.map)

    def _drawn(self, draw: int, seed: int) -> Example:
        for later in range(2 * len(self._samples)):  # a picture that cannot be decoded gives way to the next
            if picture := self._picture(self._samples[shuffled_index(draw + later, len(self._samples), seed)]):
                return self._example(picture, self.augmentation, np.random.default_rng([seed, 1, draw]))
        raise LookonceError("none of the training pictures can be decoded")


def shuffled_index(draw: int, length: int, seed: int) -> int:
    """Which of `length` items comes at `draw`, when each pass over them has an order of its own."""
    return int(_order(draw // length, length, seed)[draw % length])


@lru_cache(8)
def _order(epoch: int, length: int, seed: int) -> Ints:
    return np.random.default_rng([seed, 0, epoch]).permutation(length)
