"""Training examples: a window on one augmented picture, or a mosaic of windows on four.

A window is either the whole picture, or a crop of it at full scale. Crops make small objects cheap to learn: the
picture stays large enough to see them, and the network runs only around them.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from lookonce import boxes
from lookonce.boxes import Floats, Size
from lookonce.data.augment import Augmentation, Warp, warped
from lookonce.data.dataset import Objects
from lookonce.data.scale import FITTING_SHARE
from lookonce.images import Pixels
from lookonce.names import MAX_CLASSES

FEATURE_STRIDE = 16
_PIECE_ZOOM = 0.65  # a mosaic's piece has about half the side, and shows most of a whole picture
_AROUND_AN_OBJECT = 0.8  # the share of crops that are placed around one; the others teach background
_OVERHANG = 0.1  # of a window, which may lie past the picture's edge, as padding does in prediction
_REACH = 2  # in windows: how far from its centre a zoomed-out crop can see
_VISIBLE_PIXELS = 6  # at a coarser level, smaller objects are left to the finer one

TeacherFeatures = NDArray[np.int8]  # [rows, columns, channels], spread evenly over a picture


class Example(NamedTuple):
    pixels: Pixels
    objects: Objects
    features: TeacherFeatures | None = None
    levels: tuple[float, ...] = (1.0,)  # the zooms at which prediction will see these pixels, finest first


@dataclass(frozen=True)
class Windows:
    size: Size
    augmentation: Augmentation
    crops: bool = False  # whether windows are crops of pictures
    class_weights: np.ndarray | None = None  # how often a crop is placed around an object of each class

    def example(self, draw: Callable[[int], Example], rng: np.random.Generator) -> Example:
        """`draw` gives the picture for each piece. Features come back with a cell for each FEATURE_STRIDE pixels."""
        limits = self.augmentation
        if not limits.mosaic or rng.random() >= limits.mosaic or min(self.size) < 4 * FEATURE_STRIDE:
            return self._window(draw(0), self.size, limits, rng)

        cuts = [FEATURE_STRIDE * round(rng.uniform(0.3, 0.7) * side / FEATURE_STRIDE) for side in self.size]
        columns, rows = (pairwise((0, cut, side)) for cut, side in zip(cuts, self.size, strict=True))
        pieces = []
        for index, ((top, bottom), (left, right)) in enumerate(product(rows, columns)):
            piece = self._window(draw(index), (right - left, bottom - top), limits, rng)
            placed = piece.objects.moved(piece.objects.boxes + np.array([left, top] * 2, np.float32))
            pieces.append(piece._replace(objects=placed))
        pixels, objects, features, _ = zip(*pieces, strict=True)
        labels = zip(*((each.boxes, each.class_ids, each.ignored) for each in objects), strict=True)
        joined = None if features[0] is None else _joined(features)
        return Example(_joined(pixels), Objects(*map(np.concatenate, labels)), joined)

    def _window(self, source: Example, size: Size, limits: Augmentation, rng: np.random.Generator) -> Example:
        gain, window = limits.random_gain(rng), np.array(size)
        if self.crops:
            source, centre, level = self._choose_crop(source, rng)
            gain = gain * level
            start = centre * gain - rng.uniform(0.2, 0.8, 2) * window
            low, high = np.sort([(0, 0), gain * source.pixels.shape[1::-1]], axis=0)
            ends = np.sort([low - _OVERHANG * window, high - (1 - _OVERHANG) * window], axis=0)
            offset = -np.clip(start, *ends)
        elif size == self.size:
            offset = (window - gain * source.pixels.shape[1::-1]) // 2 + window * rng.uniform(-1, 1, 2) * limits.shift
        else:
            scaled = (gain := _PIECE_ZOOM * gain) * source.pixels.shape[1::-1]
            offset = (window - scaled) / 2 + (np.abs(scaled) - window) * rng.uniform(-0.5, 0.5, 2)
        warp = Warp(gain, offset, size)
        return Example(*warped(source.pixels, source.objects, warp, limits, rng), _moved(source, warp))

    def _choose_crop(self, source: Example, rng: np.random.Generator) -> tuple[Example, np.ndarray, float]:
        """The picture at one of its levels, a point in it, and the zoom that is still to be applied."""
        levels = source.levels
        if (box := box_to_crop_around(source.objects, self.class_weights, rng)) is not None:
            largest = FITTING_SHARE * min(self.size) / boxes.sizes(box).max()
            centre, level = boxes.centres(box), next((each for each in levels if each <= largest), levels[-1])
        else:
            centre = (rng.random(2) * source.pixels.shape[1::-1]).astype(np.float32)
            level = levels[rng.integers(len(levels))]
        if level >= 1:
            return source, centre, level
        if source.features is None:  # only the surroundings are needed
            corner = np.maximum(centre - np.array(self.size) * _REACH / level, 0).astype(int)
            (left, top), (right, bottom) = corner, (centre + np.array(self.size) * _REACH / level).astype(int)
            near = source.objects.moved(source.objects.boxes - np.tile(corner, 2).astype(np.float32))
            source, centre = Example(source.pixels[top:bottom, left:right], near), centre - corner.astype(np.float32)
        # Warping alone would skip pixels, where prediction averages them.
        size = [max(1, round(side * level)) for side in source.pixels.shape[1::-1]]
        pixels = np.asarray(cv2.resize(source.pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
        gain = np.divide(size, source.pixels.shape[1::-1], dtype=np.float32)
        objects = source.objects.moved(source.objects.boxes * np.tile(gain, 2))
        objects = replace(objects, ignored=objects.ignored | (boxes.areas(objects.boxes) < _VISIBLE_PIXELS**2))
        return source._replace(pixels=pixels.reshape(*size[::-1], -1), objects=objects), centre * gain, 1.0


def rarity(found: list[Objects]) -> np.ndarray:
    """A weight for each class, by which crops are placed around rare ones more often."""
    counts = np.bincount(np.concatenate([objects.class_ids for objects in found]), minlength=MAX_CLASSES)
    return np.maximum(counts, 1) ** -0.5


def box_to_crop_around(objects: Objects, class_weights: np.ndarray | None, rng: np.random.Generator) -> Floats | None:
    """None for a crop that is to be placed anywhere."""
    objects = objects[~objects.ignored]
    if not len(objects) or rng.random() >= _AROUND_AN_OBJECT:
        return None
    weights = np.ones(len(objects)) if class_weights is None else class_weights[objects.class_ids]
    return objects.boxes[rng.choice(len(objects), p=weights / weights.sum())]


def _moved(source: Example, warp: Warp) -> TeacherFeatures | None:
    """Each cell takes the features that lie under its centre, or zeros outside the picture."""
    if source.features is None:
        return None
    features = source.features
    for axis in (0, 1):
        centres = FEATURE_STRIDE * (np.arange(warp.size[1 - axis] // FEATURE_STRIDE) + 0.5)
        shares = (centres - warp.offset[1 - axis]) / warp.gain[1 - axis] / source.pixels.shape[axis]
        features = features.take((shares * features.shape[axis]).astype(int), axis, mode="clip")
        features.swapaxes(0, axis)[(shares < 0) | (shares > 1)] = 0
    return features


def _joined(pieces: tuple[np.ndarray, ...]) -> np.ndarray:
    return np.vstack([np.hstack(pieces[:2]), np.hstack(pieces[2:])])
