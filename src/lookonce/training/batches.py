"""From samples to batches. Each picture is decoded once, as far as memory allows."""

import logging
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from functools import lru_cache
from itertools import count
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from lookonce.boxes import Ints
from lookonce.data.augment import Augmentation
from lookonce.data.dataset import Sample
from lookonce.data.mosaic import Example, Hints, example
from lookonce.errors import FileError, LookonceError
from lookonce.models.hardware import Hardware
from lookonce.models.heads import Labels
from lookonce.models.model import Model
from lookonce.resize import Fitted, fit
from lookonce.spec import ModelSpec
from lookonce.team import ALONE, Team
from lookonce.training.features import FeatureCache
from lookonce.training.hints import NO_HINTS
from lookonce.training.teacher import Teacher

log = logging.getLogger(__name__)

_MEMORY_SHARE = 0.25  # of what is free when training starts


class Batch(NamedTuple):
    pixels: Tensor  # uint8 [B, H, W, channels]
    labels: Labels
    features: Tensor | None = None  # a frozen backbone's output for those pixels
    hints: Tensor | None = None  # a teacher's, int8 [B, rows, columns, channels]


class PictureStore:
    """Pictures at the model's size. Those that do not fit in `budget` bytes are decoded at each use."""

    def __init__(self, spec: ModelSpec, budget: float) -> None:
        self.spec = spec
        self._capacity = budget // spec.shapes[0].values
        self._kept: dict[Sample, Fitted] = {}
        self.unreadable: set[Sample] = set()

    def __len__(self) -> int:
        return len(self._kept)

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


class Feed(Protocol):
    """Where a run's batches come from."""

    store: PictureStore
    limits: Augmentation | None
    features: FeatureCache | None
    views: int | None
    backbone_seconds: float  # that a picture took, if features are cached

    def prepare(
        self,
        scored: list[Sample],
        seconds: float,
        epochs: int | None,
        views: int | None,
        report: Callable[[float], None],
    ) -> list[Sample]:
        """Do what must precede a run of that length, and return those of the pictures to score that are ready.

        A resumed run gives the `views` that it had.
        """
        ...

    def batches(self, drawn: int, size: int, seed: int, pool: Executor) -> Iterator[Batch]:
        """Endless full batches. Each depends only on the seed and on how many pictures the team has `drawn` so far."""
        ...


class Pictures:
    """Pictures that are augmented afresh at each draw. One shuffled epoch runs into the next."""

    features: FeatureCache | None = None
    views: int | None = None
    backbone_seconds = 0.0

    def __init__(
        self,
        model: Model,
        samples: list[Sample],
        hardware: Hardware,
        limits: Augmentation | None,
        memory: float,
        team: Team = ALONE,
        teacher: Teacher | None = None,
    ) -> None:
        self.store, self._teacher = PictureStore(model.spec, _MEMORY_SHARE * memory), teacher
        self._samples, self.limits, self._team = samples, limits, team
        self._hints: dict[Sample, Hints] = {}
        self._no_hints = NO_HINTS if teacher and teacher.hinted_layer else None
        self._ahead = 0 if hardware.device.type == "cpu" else torch.get_num_threads()  # batches

    def prepare(
        self,
        scored: list[Sample],
        seconds: float,
        epochs: int | None,
        views: int | None,
        report: Callable[[float], None],
    ) -> list[Sample]:
        if self._teacher is not None:
            labelled, self._hints, self.views = self._teacher.teach(self._samples, seconds, views, self._team, report)
            self._samples = self._samples + labelled
        return scored

    def batches(self, drawn: int, size: int, seed: int, pool: Executor) -> Iterator[Batch]:
        def batch(first: int, each: Callable[..., Iterator[Example]] = map) -> Batch:
            pixels, objects, hints = zip(*each(self._example, range(first, first + size), [seed] * size), strict=True)
            hinted = None if hints[0] is None else torch.from_numpy(np.stack(hints))
            return Batch(torch.from_numpy(np.stack(pixels)), Labels.of(objects), hints=hinted)

        firsts = count(drawn + self._team.rank * size, self._team.size * size)
        # On a CPU the cores take turns at pictures and at learning. Beside a GPU they make whole batches in advance.
        waiting = deque(pool.submit(batch, next(firsts)) for _ in range(self._ahead))
        for first in firsts:
            if waiting:
                waiting.append(pool.submit(batch, first))
            yield waiting.popleft().result() if waiting else batch(first, pool.map)

    def _example(self, draw: int, seed: int) -> Example:
        rng = np.random.default_rng([seed, 1, draw])

        def for_tile(tile: int) -> Example:
            return self._picture(draw + (tile and int(rng.integers(len(self._samples)))), seed)

        return example(for_tile, self.limits, rng)

    def _picture(self, draw: int, seed: int) -> Example:
        for later in range(2 * len(self._samples)):  # a picture that cannot be decoded gives way to the next
            sample = self._samples[shuffled_index(draw + later, len(self._samples), seed)]
            if (fitted := self.store.get(sample)) is not None:
                hints = self._hints.get(sample, self._no_hints)
                return Example(fitted.pixels, sample.objects_for(self.store.spec), hints)
        raise LookonceError("none of the training pictures can be decoded")


def shuffled_index(draw: int, length: int, seed: int) -> int:
    """Which of `length` items comes at `draw`, when each pass over them has an order of its own."""
    return int(_order(draw // length, length, seed)[draw % length])


@lru_cache(8)
def _order(epoch: int, length: int, seed: int) -> Ints:
    return np.random.default_rng([seed, 0, epoch]).permutation(length)
