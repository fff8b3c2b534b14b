"""Whether a data set may be mirrored. A mirrored left arrow is a right arrow, and would be taught as a left one.

Mirroring is safe when objects face either way. So each object is compared with its own mirror image, and a class has a
direction when its objects differ from their mirror images in the same way in most pictures.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

import cv2
import numpy as np

from lookonce import boxes
from lookonce.boxes import Floats
from lookonce.data.dataset import Objects, Sample
from lookonce.images import Pixels

_PICTURES_A_CLASS, _MAX_PICTURES, _OBJECTS_A_PICTURE = 24, 200, 3
_LEAST_A_CLASS = 8  # pictures that are examined, however many classes there are
_MIN_PICTURES = 5
_SIDE, _CELLS, _ANGLES = 32, 4, 8  # of the histograms of gradients that describe an object
_MIN_PIXELS = 6  # a smaller object shows no shape
_AGREEMENT = 0.85
_MIN_ASYMMETRY = 0.25  # light from one side, or a label that is always off centre, gives less


def pictures_to_examine(samples: list[Sample]) -> list[Sample]:
    """A few pictures of each class, always the same ones, with the rarest classes first."""
    by_class = defaultdict(list)
    for index in np.random.default_rng(0).permutation(len(samples)):
        for class_id in np.unique(samples[index].objects.class_ids):
            by_class[class_id].append(samples[index])
    rarest_first = sorted(by_class.values(), key=len)
    in_turn = (each[turn] for turn in range(_PICTURES_A_CLASS) for each in rarest_first if turn < len(each))
    return list(dict.fromkeys(in_turn))[: max(_MAX_PICTURES, _LEAST_A_CLASS * len(by_class))]


def directed_classes(pictures: Iterable[tuple[Pixels, Objects]], classes: tuple[str, ...]) -> list[str]:
    """The classes that a mirror would change. Boxes are in the pixels given."""
    differences = defaultdict(list)  # by class, one for each picture
    for pixels, objects in pictures:
        objects = objects[~objects.ignored & (boxes.sizes(objects.boxes).min(1) >= _MIN_PIXELS)]
        for class_id in np.unique(objects.class_ids):
            own = objects.boxes[objects.class_ids == class_id][:_OBJECTS_A_PICTURE]
            differences[class_id].append(np.array([_mirror_difference(pixels, box) for box in own]))
    # Shape alone cannot tell a left hand from a right one in every pose, so such names count too.
    return [
        name
        for index, name in enumerate(classes)
        if re.search(r"(?<![a-z])(left|right)(?![a-z])", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
        or _consistent(differences[index])
    ]


def _consistent(by_picture: list[Floats]) -> bool:
    """Whether the other pictures predict which of an object and its mirror image is the real one."""
    if len(by_picture) < _MIN_PICTURES:
        return False
    means = np.array([each.mean(0) for each in by_picture])
    others = (means.sum(0) - means) / (len(means) - 1)
    agreement = np.mean([np.mean(own @ rest > 0) for own, rest in zip(by_picture, others, strict=True)])
    asymmetry = np.sqrt(max(0, np.mean(np.sum(means * others, 1))))
    # A few pictures can agree by chance, so they must show more.
    return bool(agreement >= _AGREEMENT and asymmetry >= max(_MIN_ASYMMETRY, len(means) ** -0.5))


def _mirror_difference(pixels: Pixels, box: Floats) -> Floats:
    margin = 0.1 * np.tile(boxes.sizes(box), 2) * [-1, -1, 1, 1]
    left, top, right, bottom = np.rint(boxes.clip(box + margin, pixels.shape[1::-1])).astype(int)
    crop = cv2.resize(pixels[top:bottom, left:right], (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    histograms = _gradient_histograms(crop.reshape(_SIDE, _SIDE, -1).astype(np.float32))
    return (histograms - histograms[:, ::-1, -np.arange(_ANGLES)]).ravel()


def _gradient_histograms(crop: Floats) -> Floats:
    """[rows, columns, angles], of length 1: the strength of the edges at each angle in each cell, in any colour."""
    dy, dx = np.gradient(crop, axis=(0, 1))
    angle = np.rint(np.arctan2(dy, dx) * _ANGLES / np.pi).astype(int) % _ANGLES
    band = np.arange(_SIDE) * _CELLS // _SIDE
    cell = (band[:, None] * _CELLS + band)[..., None]
    sums = np.bincount((cell * _ANGLES + angle).ravel(), np.hypot(dx, dy).ravel(), _CELLS**2 * _ANGLES)
    return (sums / (np.linalg.norm(sums) + 1e-9)).astype(np.float32).reshape(_CELLS, _CELLS, _ANGLES)
