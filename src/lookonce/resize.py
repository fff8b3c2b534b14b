"""Fitting a picture to a model's input, and moving boxes between the two. Training and prediction share it."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import cv2
import numpy as np

from lookonce.boxes import Floats, Size
from lookonce.images import ImageLike, Pixels, read_scaled
from lookonce.spec import ModelSpec, ResizeRule

PADDING = 128  # Darknet's grey of 0.5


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
        return cls(source, (width, height), ((size[0] - width) // 2, (size[1] - height) // 2))

    def to_input(self, boxes: Floats) -> Floats:
        return boxes * self._gain + np.array(self.offset * 2, np.float32)

    def to_source(self, boxes: Floats) -> Floats:
        return (boxes - np.array(self.offset * 2, np.float32)) / self._gain

    @property
    def _gain(self) -> Floats:
        return np.divide(self.scaled * 2, self.source * 2, dtype=np.float32)


class Fitted(NamedTuple):
    pixels: Pixels  # [H, W, channels] at the model's size
    placement: Placement


def fit(image: ImageLike, spec: ModelSpec) -> Fitted:
    pixels, source = read_scaled(image, lambda source: Placement.of(source, spec.size, spec.resize).scaled)
    placement = Placement.of(source, spec.size, spec.resize)
    if placement.scaled != spec.size:
        left, top = placement.offset
        right, bottom = spec.size[0] - placement.scaled[0] - left, spec.size[1] - placement.scaled[1] - top
        padded = cv2.copyMakeBorder(pixels, top, bottom, left, right, cv2.BORDER_CONSTANT, value=(PADDING,) * 3)
        pixels = np.asarray(padded, np.uint8)
    if spec.channels == 1:
        pixels = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)[..., None]
    return Fitted(pixels, placement)


def trim(fitted: Fitted, stride: int) -> Fitted:
    """With no more padding than makes each side a multiple of `stride`."""
    placement = fitted.placement
    width, height = (side + -side % stride for side in placement.scaled)
    offset = (width - placement.scaled[0]) // 2, (height - placement.scaled[1]) // 2
    left, top = placement.offset[0] - offset[0], placement.offset[1] - offset[1]
    return Fitted(fitted.pixels[top : top + height, left : left + width], replace(placement, offset=offset))
