"""What every way of running a network does."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from lookonce.boxes import Flags, Floats, Ints
from lookonce.images import Pixels
from lookonce.machine import usable_cores

CORES = usable_cores()
MAX_SIDE_BY_SIDE = 8  # pictures in the network at once on a CPU; each takes memory for its activations


class Candidates(NamedTuple):
    """The pairs of a box and a class in one picture that score above some floor."""

    boxes: Floats  # [K, 4] in input pixels
    scores: Floats  # [K]
    class_ids: Ints  # [K]
    rows: Ints  # [K], which of the model's N boxes

    def take(self, which: Ints | Flags) -> Candidates:
        return Candidates(self.boxes[which], self.scores[which], self.class_ids[which], self.rows[which])


class Engine(ABC):
    """Any number of threads may call one at the same time."""

    batch = 1  # pictures that a call should hold when many are waiting
    any_size = True  # whether it takes inputs that are trimmed to less than the spec's size
    side_by_side = True  # whether `busy` calls from several threads share out the cores

    @abstractmethod
    def __call__(self, pixels: Pixels, busy: bool = False) -> tuple[Floats, Floats]:
        """Images [B, H, W, channels] to boxes [B, N, 4] in input pixels and scores [B, N, C].

        `busy` says that other threads are calling too. A core for each picture is then faster than all for one.
        """

    def candidates(self, pixels: Pixels, floor: float, busy: bool = False) -> list[Candidates]:
        found = []
        for boxes, scores in zip(*self(pixels, busy), strict=True):
            rows, class_ids = np.divmod(np.flatnonzero(scores > floor), scores.shape[1])
            found.append(Candidates(boxes[rows], scores[rows, class_ids], class_ids, rows))
        return found
