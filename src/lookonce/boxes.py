"""Box geometry on NumPy arrays. A box is x1, y1, x2, y2 in pixels, where pixel i spans i to i + 1."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Size = tuple[int, int]  # width, height


def sizes(boxes: Floats) -> Floats:
    """Width and height of each box."""
    return boxes[..., 2:] - boxes[..., :2]


def centres(boxes: Floats) -> Floats:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def areas(boxes: Floats) -> Floats:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def clip(boxes: Floats, size: Size) -> Floats:
    return np.clip(boxes, 0, np.array(size * 2, np.float32))


def iou(a: Floats, b: Floats) -> Floats:
    """Intersection over union of every box in `a` [N, 4] with every box in `b` [M, 4], as [N, M]."""
    width = np.minimum(a[:, 2, None], b[:, 2]) - np.maximum(a[:, 0, None], b[:, 0])
    height = np.minimum(a[:, 3, None], b[:, 3]) - np.maximum(a[:, 1, None], b[:, 1])
    shared = np.maximum(width, 0) * np.maximum(height, 0)
    return shared / np.maximum(areas(a)[:, None] + areas(b) - shared, 1e-12)


def intersection(a: Floats, b: Floats) -> Floats:
    """The box that each of `a` shares with its partner in `b`. It has no area if they are apart."""
    corner = np.maximum(a[..., :2], b[..., :2])
    return np.concatenate([corner, np.maximum(corner, np.minimum(a[..., 2:], b[..., 2:]))], -1)


def paired_iou(a: Floats, b: Floats) -> Floats:
    """IoU of each box in `a` [N, 4] with the same row of `b`."""
    shared = areas(intersection(a, b))
    return shared / (areas(a) + areas(b) - shared).clip(1e-12)


def shape_iou(a: Floats, b: Floats) -> Floats:
    """IoU of widths and heights `a` [N, 2] and `b` [M, 2], as if all boxes shared one centre."""
    shared = np.minimum(a[:, 0, None], b[:, 0]) * np.minimum(a[:, 1, None], b[:, 1])
    return shared / ((a[:, 0] * a[:, 1])[:, None] + b[:, 0] * b[:, 1] - shared)
