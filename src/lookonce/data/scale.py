"""The scale at which a data set's objects can be seen, and the windows and tiles that hold them at that scale."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from lookonce import boxes
from lookonce.boxes import Floats, Ints, Size
from lookonce.data.dataset import Objects, Sample
from lookonce.tiling import MAX_SIDE, Tiling

# The smallest quarter of the objects should reach the first size, and the second as far as _CHEAP_SIDE allows.
_SMALL_OBJECT_PIXELS, _BETTER_PIXELS = 28, 35
_MIN_SIDE, _CHEAP_SIDE = 320, 512
_MAX_ENLARGEMENT, _MAX_ENLARGED_SIDE = 2, 1024  # enlarging shows nothing new, so it is done only while it is cheap
_MAX_ASPECT = 4
_LEVEL_STEP = 3
_FEW_BOXES = 20  # a class with fewer counts for less, so that one stray label decides nothing
FITTING_SHARE = 0.7  # an object fits in a tile or a window if it takes no more than this share of its side
_TOO_LARGE_SHARE = 0.03  # of the objects; with more than this too large for a tile, a coarser level is added


@dataclass(frozen=True)
class ObjectSizes:
    """A data set's objects when its pictures are scaled and padded into one shape, whose area is 1.

    A `side` is that of a square with the same area as that shape, in pixels.
    """

    aspect: float  # of the shape, as width over height
    shapes: Floats  # [N, 2], the objects' widths and heights
    weights: Floats  # [N], with which every class counts the same
    native_side: float  # at which the usual picture has its own resolution

    @classmethod
    def of(cls, samples: list[Sample]) -> Self:
        """The shape is that of the median picture."""
        sizes = np.array([sample.size for sample in samples], np.float32)
        aspect = float(np.clip(np.median(sizes[:, 0] / sizes[:, 1]), 1 / _MAX_ASPECT, _MAX_ASPECT))
        gains = (np.sqrt([aspect, 1 / aspect]) / sizes).min(1)
        found = [sample.objects[~sample.objects.ignored] for sample in samples]
        shapes = np.concatenate([boxes.sizes(each.boxes) * gain for each, gain in zip(found, gains, strict=True)])
        class_ids = np.concatenate([each.class_ids for each in found])
        if not len(shapes):
            shapes, class_ids = np.ones((1, 2)), np.zeros(1, np.int64)
        weights = _weights(class_ids)
        return cls(aspect, shapes.astype(np.float32), weights, float(np.median(1 / gains)))

    @property
    def wanted_side(self) -> float:
        small = self._quantile(np.sqrt(self.shapes.prod(1)), 0.25)
        largest = max(self.native_side, min(_MAX_ENLARGEMENT * self.native_side, _MAX_ENLARGED_SIDE))
        wanted = max(_SMALL_OBJECT_PIXELS / small, min(_BETTER_PIXELS / small, _CHEAP_SIDE))
        return max(_MIN_SIDE, min(wanted, largest))

    def large(self, side: float, quantile: float = 0.9) -> float:
        """The longer side of a large object, in pixels."""
        return side * self._quantile(self.shapes.max(1), quantile)

    def size(self, side: float) -> Size:
        """The shape in pixels, in multiples of 32."""
        width = 32 * max(1, round(side * math.sqrt(self.aspect) / 32))
        return width, 32 * max(1, round(side * side / width / 32))

    def fit_in(self, tile: int, side: float) -> bool:
        """Whether nearly all the objects do."""
        return self.large(side, 1 - _TOO_LARGE_SHARE) <= FITTING_SHARE * tile

    def tiling(self, side: float, tile: int) -> Tiling:
        """With as many levels as it takes for the largest objects to fit in a tile."""
        longer = math.sqrt(max(self.aspect, 1 / self.aspect))
        sides = [min(side, MAX_SIDE / longer)]
        while not self.fit_in(tile, sides[-1]) and sides[-1] * longer > tile + 1:
            sides.append(max(sides[-1] / _LEVEL_STEP, tile / longer))
        overlap = int(np.clip(self.large(side), tile // 8, tile // 4))
        return Tiling(tuple(round(each * longer) for each in sides), overlap)

    def _quantile(self, values: Floats, share: float) -> float:
        return float(np.quantile(values, share, weights=self.weights, method="inverted_cdf"))


def size_quantiles(found: list[Objects], shares: list[float]) -> Floats:
    """[shares, 2]: those quantiles of the objects' widths and heights, with every class counting the same."""
    class_ids = np.concatenate([each.class_ids for each in found])
    if not len(class_ids):
        return np.zeros((len(shares), 2), np.float32)
    shapes = np.concatenate([boxes.sizes(each.boxes) for each in found])
    return np.quantile(shapes, shares, axis=0, weights=_weights(class_ids), method="inverted_cdf")


def _weights(class_ids: Ints) -> Floats:
    return (1 / np.maximum(np.bincount(class_ids), _FEW_BOXES)[class_ids]).astype(np.float32)
