"""From samples to batches. Each picture is decoded once, as far as memory allows."""

import logging
from collections.abc import Iterator
from concurrent.futures import Executor
from itertools import count, islice
from typing import NamedTuple

import numpy as np
import psutil
import torch
from torch import Tensor

from lookonce.data.augment import Augmentation, augment
from lookonce.data.dataset import Objects, Sample
from lookonce.errors import FileError, LookonceError
from lookonce.images import Pixels, read_image
from lookonce.models.heads import Labels
from lookonce.resize import Fitted, fit
from lookonce.spec import ModelSpec

log = logging.getLogger(__name__)

MEMORY_SHARE = 0.25  # of what is free when training starts


class Batch(NamedTuple):
    pixels: Tensor  # uint8 [B, H, W, channels]
    labels: Labels
    features: Tensor | None = None  # a frozen backbone's output for those pixels


class PictureStore:
    """Pictures at the model's size. Those that do not fit in `budget` bytes are decoded at each use."""

    def __init__(self, spec: ModelSpec, budget: float | None = None) -> None:
        budget = MEMORY_SHARE * psutil.virtual_memory().available if budget is None else budget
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
            fitted = fit(read_image(sample.image), self.spec)
        except FileError as error:
            log.warning("%s; left out", error)
            self.unreadable.add(sample)
            return None
        if len(self._kept) < self._capacity:
            self._kept[sample] = fitted
        return fitted


def batches(
    samples: list[Sample], store: PictureStore, size: int, limits: Augmentation | None, seed: int, pool: Executor
) -> Iterator[Batch]:
    """Endless full batches. One shuffled epoch runs into the next."""

    def example(draw: tuple[int, int]) -> tuple[Pixels, Objects] | None:
        sample = samples[draw[1]]
        if (fitted := store.get(sample)) is None:
            return None
        objects = sample.objects_for(store.spec)
        if limits is None:
            return fitted.pixels, objects
        # Each draw has a generator of its own, so the threads' timing cannot change a run.
        return augment(fitted.pixels, objects, limits, np.random.default_rng([seed, 1, *draw]))

    draws = (
        (epoch, index)
        for epoch in count()
        for index in np.random.default_rng([seed, 0, epoch]).permutation(len(samples)).tolist()
    )
    while True:
        examples: list[tuple[Pixels, Objects]] = []
        while len(examples) < size:
            examples += filter(None, pool.map(example, islice(draws, size - len(examples))))
            if store.unreadable.issuperset(samples):
                raise LookonceError("none of the training pictures can be decoded")
        pixels, objects = zip(*examples, strict=True)
        yield Batch(torch.from_numpy(np.stack(pixels)), Labels.of(objects))
