"""Fitting a picture to a model's input, and moving boxes between the two. Training and prediction share it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np

from lookonce.boxes import Floats, Size
from lookonce.images import Pixels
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


def fit(image: Pixels, spec: ModelSpec) -> Fitted:
    placement = Placement.of((image.shape[1], image.shape[0]), spec.size, spec.resize)
    pixels = cv2.resize(image, placement.scaled, interpolation=cv2.INTER_LINEAR)
    if placement.scaled != spec.size:
        left, top = placement.offset
        right, bottom = spec.size[0] - placement.scaled[0] - left, spec.size[1] - placement.scaled[1] - top
        pixels = cv2.copyMakeBorder(pixels, top, bottom, left, right, cv2.BORDER_CONSTANT, value=(PADDING,) * 3)
    if spec.channels == 1:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[..., None]
    return Fitted(np.asarray(pixels, np.uint8), placement)
