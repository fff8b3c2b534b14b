"""Fitting a picture to a model's input, and moving boxes between the two. Training and prediction share it."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import cv2
import numpy as np

from lookonce.boxes import Floats, Size
from lookonce.images import AVERAGE_ABOVE, ImageLike, Pixels, read_scaled
from lookonce.spec import ForeignSpec, ModelSpec, ResizeRule
from lookonce.tiling import Level, Tile, scaled_by

_PAD_AVERAGES_ABOVE = 6_000_000  # pixels; fewer than a phone's photo has, and more than 1440p video


@dataclass(frozen=True)
class Placement:
    """Where a picture of size `source` lies in the input: scaled to `scaled`, with its corner at `offset`."""

    source: Size
    scaled: Size
    offset: Size

    @classmethod
    def of(cls, source: Size, size: Size, rule: ResizeRule) -> Self:
        width, height = size
        if rule == "letterbox":
            width = max(1, min(size[0], source[0] * size[1] // source[1]))
            height = max(1, min(size[1], source[1] * size[0] // source[0]))
        elif rule == "pad":
            width, height = scaled_by(source, min(size[0] / source[0], size[1] / source[1]))
        return cls.centred(source, (width, height), size)

    @classmethod
    def centred(cls, source: Size, scaled: Size, size: Size) -> Self:
        return cls(source, scaled, ((size[0] - scaled[0]) // 2, (size[1] - scaled[1]) // 2))

    def to_input(self, boxes: Floats) -> Floats:
        return boxes * self._gain + np.array(self.offset * 2, np.float32)

    def to_source(self, boxes: Floats) -> Floats:
        return (boxes - np.array(self.offset * 2, np.float32)) / self._gain

    @property
    def _gain(self) -> Floats:
        return np.divide(self.scaled * 2, self.source * 2, dtype=np.float32)


class Resized(NamedTuple):
    pixels: Pixels  # [H, W, channels] at the model's size; for a tiled model a whole level, at least a tile in size
    placement: Placement

    @property
    def unpadded(self) -> Pixels:
        (left, top), (width, height) = self.placement.offset, self.placement.scaled
        return self.pixels[top : top + height, left : left + width]


def place(source: Size, spec: ModelSpec) -> Placement:
    """Where `fit` puts a picture of that size."""
    if spec.tiling is None:
        return Placement.of(source, spec.size, spec.resize)
    return _in_level(source, spec.tiling.levels(source, spec.size)[0])


def fit(image: ImageLike, spec: ModelSpec) -> Resized:
    """The picture as the network's input or, for a tiled model, as the finest level that tiles are cut from."""
    pixels, source = read_scaled(image, lambda source: place(source, spec).scaled, _average_above(spec))
    if spec.channels == 1:
        pixels = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)[..., None]
    size = spec.size if spec.tiling is None else spec.tiling.levels(source, spec.size)[0].padded
    return _padded(pixels, place(source, spec), size, spec.padding)


def fit_level(finest: Resized, level: Level, spec: ModelSpec) -> Resized:
    """Any level of a tiled model's picture, from what `fit` gave."""
    placement = _in_level(finest.placement.source, level)
    if placement == finest.placement and finest.pixels.shape[1::-1] == level.padded:
        return finest
    pixels, _ = read_scaled(finest.unpadded, lambda _: level.scaled)
    return _padded(pixels[..., : spec.channels], placement, level.padded, spec.padding)


def cut_tile(level: Resized, tile: Tile, size: Size) -> Pixels:
    """A tile's pixels at the network's `size`."""
    left, top, right, bottom = tile.window
    pixels = level.pixels[top:bottom, left:right]
    if pixels.shape[1::-1] == size:
        return pixels
    return np.asarray(cv2.resize(pixels, size), np.uint8).reshape(*size[::-1], -1)


def trim(resized: Resized, stride: int) -> Resized:
    """With no more padding than makes each side a multiple of `stride`."""
    placement = resized.placement
    width, height = (side + -side % stride for side in placement.scaled)
    offset = (width - placement.scaled[0]) // 2, (height - placement.scaled[1]) // 2
    left, top = placement.offset[0] - offset[0], placement.offset[1] - offset[1]
    return Resized(resized.pixels[top : top + height, left : left + width], replace(placement, offset=offset))


def _average_above(spec: ModelSpec) -> float:
    """Ultralytics never averages. "pad" gives its very pixels, except for photos that are slow to decode whole."""
    if spec.resize != "pad" or spec.tiling:
        return AVERAGE_ABOVE
    return math.inf if isinstance(spec, ForeignSpec) else _PAD_AVERAGES_ABOVE


def _in_level(source: Size, level: Level) -> Placement:
    return Placement.centred(source, level.scaled, level.padded)


def _padded(pixels: Pixels, placement: Placement, size: Size, grey: int) -> Resized:
    if placement.scaled != size:
        left, top = placement.offset
        right, bottom = size[0] - placement.scaled[0] - left, size[1] - placement.scaled[1] - top
        padded = cv2.copyMakeBorder(pixels, top, bottom, left, right, cv2.BORDER_CONSTANT, value=(grey,) * 3)
        pixels = np.asarray(padded, np.uint8).reshape(*size[::-1], -1)
    return Resized(pixels, placement)
