"""Training examples that are made of one augmented picture, or of four side by side."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookonce.data.augment import Augmentation, Warp, warped
from lookonce.data.dataset import Objects
from lookonce.images import Pixels

FEATURE_STRIDE = 16
_TILE_ZOOM = 0.65  # a tile has about half the side, and shows most of its picture

TeacherFeatures = NDArray[np.int8]  # [rows, columns, channels], spread evenly over a picture


class Example(NamedTuple):
    pixels: Pixels
    objects: Objects
    features: TeacherFeatures | None = None


def example(draw: Callable[[int], Example], augmentation: Augmentation | None, rng: np.random.Generator) -> Example:
    """`draw` gives the picture for each tile. The features come back with a cell for each FEATURE_STRIDE pixels."""
    first = draw(0)
    size = first.pixels.shape[1], first.pixels.shape[0]
    if augmentation is None:
        return first._replace(features=_moved(first, Warp(np.ones(2), np.zeros(2), size)))
    if not augmentation.mosaic or rng.random() >= augmentation.mosaic or min(size) < 4 * FEATURE_STRIDE:
        return _changed(first, Warp.random(size, augmentation, rng), augmentation, rng)

    cuts = ((0, FEATURE_STRIDE * round(rng.uniform(0.3, 0.7) * side / FEATURE_STRIDE), side) for side in size[::-1])
    tiles = []
    for index, ((top, bottom), (left, right)) in enumerate(product(*map(pairwise, cuts))):
        window = right - left, bottom - top
        gain = _TILE_ZOOM * Warp.random(size, replace(augmentation, shift=0), rng).gain
        spare = np.abs(gain) * size - window
        offset = (window - gain * size) / 2 + spare * rng.uniform(-0.5, 0.5, 2)
        tile = _changed(draw(index) if index else first, Warp(gain, offset, window), augmentation, rng)
        placed = tile.objects.moved(tile.objects.boxes + np.array([left, top] * 2, np.float32))
        tiles.append(tile._replace(objects=placed))
    pixels, objects, features = zip(*tiles, strict=True)
    columns = zip(*((each.boxes, each.class_ids, each.ignored) for each in objects), strict=True)
    return Example(
        _joined(pixels), Objects(*map(np.concatenate, columns)), None if first.features is None else _joined(features)
    )


def _changed(source: Example, warp: Warp, augmentation: Augmentation, rng: np.random.Generator) -> Example:
    return Example(*warped(source.pixels, source.objects, warp, augmentation, rng), _moved(source, warp))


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


def _joined(tiles: tuple[np.ndarray, ...]) -> np.ndarray:
    return np.vstack([np.hstack(tiles[:2]), np.hstack(tiles[2:])])
