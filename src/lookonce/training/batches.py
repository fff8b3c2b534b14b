"""From samples to batches. Each picture is decoded once, as far as memory allows."""

import logging
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lookonce.boxes import Ints
from lookonce.data.augment import Augmentation
from lookonce.data.dataset import Sample
from lookonce.data.mosaic import Example, TeacherFeatures, example
from lookonce.errors import FileError, LookonceError
from lookonce.models.hardware import Hardware
from lookonce.models.heads import Labels
from lookonce.models.model import Model
from lookonce.resize import Fitted, fit
from lookonce.spec import ModelSpec
from lookonce.team import ALONE, Team
from lookonce.training.distillation.features import NO_FEATURES
from lookonce.training.distillation.teacher import Teacher
from lookonce.training.feature_cache.cache import FeatureCache

log = logging.getLogger(__name__)

_MEMORY_SHARE = 0.25  # of what is free when training starts


class Batch(NamedTuple):
    pixels: Tensor  # uint8 [B, H, W, channels]
    labels: Labels
    features: Tensor | None = None  # a frozen backbone's output for those pixels
    teacher_features: Tensor | None = None  # int8 [B, rows, columns, channels]


class PictureStore:
    """Pictures at the model's size. Those that do not fit in `budget` bytes are decoded at each use."""

    def __init__(self, spec: ModelSpec, budget: float) -> None:
        self.spec = spec
        self._capacity = budget // spec.shapes[0].values
        self._kept: dict[Sample, Fitted] = {}
        self.unreadable: set[Sample] = set()

    def get(self, sample: Sample) -> Fitted | None:
        """None for a picture that cannot be decoded, which is reported once."""
        if sample in self._kept or sample in self.unreadable:
            return self._kept.get(sample)
        try:
            fitted = fit(sample.image, self.spec)
        except FileError as error:
            log.warning("%s; left out", error)
            self.unreadable.add(sample)
            return None
        if len(self._kept) < self._capacity:
            self._kept[sample] = fitted
        return fitted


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
        self._team, self._teacher = team, teacher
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


class Pictures(Loader):
    """Pictures that are augmented afresh at each draw. One shuffled epoch runs into the next."""

    def _allocate(self, model: Model, memory: float) -> None:
        self.store = PictureStore(model.spec, _MEMORY_SHARE * memory)
        self._teacher_features: dict[Sample, TeacherFeatures] = {}
        self._ahead = 0 if self._hardware.device.type == "cpu" else torch.get_num_threads()  # batches

    def prepare(
        self, val: list[Sample], seconds: float, epochs: int | None, views: int | None, report: Callable[[float], None]
    ) -> list[Sample]:
        if self._teacher is not None:
            lessons = self._teacher.teach(self._samples, seconds, views, self._team, report)
            pseudo_labelled, self._teacher_features, self.views = lessons
            self._samples = self._samples + pseudo_labelled
        return val

    def batches(self, drawn: int, size: int, seed: int, pool: Executor) -> Iterator[Batch]:
        def batch(first: int, each: Callable[..., Iterator[Example]] = map) -> Batch:
            pixels, objects, maps = zip(*each(self._example, range(first, first + size), [seed] * size), strict=True)
            features = None if maps[0] is None else torch.from_numpy(np.stack(maps))
            return Batch(torch.from_numpy(np.stack(pixels)), Labels.of(objects), teacher_features=features)

        firsts = count(drawn + self._team.rank * size, self._team.size * size)
        # On a CPU the same cores augment and then train. For a GPU they make whole batches in advance.
        waiting = deque(pool.submit(batch, next(firsts)) for _ in range(self._ahead))
        for first in firsts:
            if waiting:
                waiting.append(pool.submit(batch, first))
            yield waiting.popleft().result() if waiting else batch(first, pool.map)

    def _example(self, draw: int, seed: int) -> Example:
        rng = np.random.default_rng([seed, 1, draw])

        def for_tile(tile: int) -> Example:
            return self._picture(draw + int(rng.integers(len(self._samples))) if tile else draw, seed)

        return example(for_tile, self.augmentation, rng)

    def _picture(self, draw: int, seed: int) -> Example:
        for later in range(2 * len(self._samples)):  # a picture that cannot be decoded gives way to the next
            sample = self._samples[shuffled_index(draw + later, len(self._samples), seed)]
            if (fitted := self.store.get(sample)) is not None:
                missing = NO_FEATURES if self._teacher and self._teacher.feature_loss else None
                features = self._teacher_features.get(sample, missing)
                return Example(fitted.pixels, sample.objects_for(self.store.spec), features)
        raise LookonceError("none of the training pictures can be decoded")


def shuffled_index(draw: int, length: int, seed: int) -> int:
    """Which of `length` items comes at `draw`, when each pass over them has an order of its own."""
    return int(_order(draw // length, length, seed)[draw % length])


@lru_cache(8)
def _order(epoch: int, length: int, seed: int) -> Ints:
    return np.random.default_rng([seed, 0, epoch]).permutation(length)
