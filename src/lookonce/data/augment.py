"""Random changes to a training picture that leave its labels true."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from lookonce import boxes
from lookonce.boxes import Size
from lookonce.data.dataset import Objects
from lookonce.images import Pixels

_MIN_VISIBLE = 0.3  # an object cut down further than this is neither a target nor background


@dataclass(frozen=True)
class Augmentation:
    """Each number is the largest change. Factors apply both ways, so 1.4 means from 1/1.4 to 1.4."""

    flip: float = 0.5  # the chance of mirroring
    zoom: float = 1.35
    aspect: float = 1.15
    shift: float = 0.1  # of the picture's size
    hue: float = 0.015  # of the colour circle
    saturation: float = 1.5
    exposure: float = 1.35
    mosaic: float = 0.0  # the chance of four pictures in one
    padding: int = 128  # the grey of what a change uncovers; a model's own is `ModelSpec.padding`

    def random_gain(self, rng: np.random.Generator) -> np.ndarray:
        """The zoom of x and y. A negative one mirrors."""
        gain = _factor(self.zoom, rng) * _factor(self.aspect, rng) ** np.array([0.5, -0.5])
        return gain * (-1 if rng.random() < self.flip else 1, 1)


NO_AUGMENTATION = Augmentation(flip=0, zoom=1, aspect=1, shift=0, hue=0, saturation=1, exposure=1)


class Warp(NamedTuple):
    """Takes a point to point · gain + offset, in a picture of `size`."""

    gain: np.ndarray
    offset: np.ndarray
    size: Size


def warped(
    pixels: Pixels, objects: Objects, warp: Warp, limits: Augmentation, rng: np.random.Generator
) -> tuple[Pixels, Objects]:
    """Moved by `warp`, and in other colours."""
    gain, offset, size = warp
    # OpenCV maps pixel centres, which lie half a pixel inside the edges that boxes are measured from.
    matrix = np.column_stack([np.diag(gain), offset + gain / 2 - 0.5])
    changed = np.asarray(cv2.warpAffine(pixels, matrix, size, borderValue=(limits.padding,) * 3), np.uint8)
    changed = _recolour(changed.reshape(*size[::-1], -1), limits, rng)

    moved = np.sort(objects.boxes.reshape(-1, 2, 2) * gain + offset, axis=1).reshape(-1, 4).astype(np.float32)
    return changed.reshape(*size[::-1], -1), cropped(objects.moved(moved), size)


def cropped(objects: Objects, size: Size) -> Objects:
    """What remains of the objects inside a picture of `size`."""
    visible = boxes.clip(objects.boxes, size)
    cut = boxes.areas(visible) < _MIN_VISIBLE * boxes.areas(objects.boxes)
    return Objects(visible, objects.class_ids, objects.ignored | cut)[boxes.areas(visible) > 0]


def _recolour(pixels: Pixels, limits: Augmentation, rng: np.random.Generator) -> Pixels:
    """Hue, saturation and exposure as one matrix on RGB, which takes a single pass over the pixels."""
    exposure = _factor(limits.exposure, rng)
    if pixels.shape[2] == 1:
        return np.asarray(cv2.convertScaleAbs(pixels, alpha=exposure), np.uint8)
    grey = np.full((3, 3), 1 / 3)
    angle = 2 * np.pi * rng.uniform(-limits.hue, limits.hue)
    quarter_turn = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / np.sqrt(3)  # about the grey axis
    colour = np.cos(angle) * (np.eye(3) - grey) + np.sin(angle) * quarter_turn
    return np.asarray(cv2.transform(pixels, exposure * (grey + _factor(limits.saturation, rng) * colour)), np.uint8)


def _factor(limit: float, rng: np.random.Generator) -> float:
    return limit ** rng.uniform(-1, 1)
