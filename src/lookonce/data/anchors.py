"""Anchor boxes by k-means over the shapes of the labels, as in the YOLOv2 paper."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from lookonce import boxes
from lookonce.boxes import Floats, Ints
from lookonce.data.dataset import Sample
from lookonce.errors import LookonceError
from lookonce.layer_specs import Anchors
from lookonce.spec import ModelSpec

COVERED_IOU = 0.5
MAX_ANCHORS = 100
_MAX_SHAPES = 5000
_RESTARTS = 5


@dataclass(frozen=True)
class AnchorFit:
    """How well some anchors suit some shapes."""

    mean_iou: float  # of each shape with its best anchor
    coverage: float  # the share of shapes whose best IoU is at least COVERED_IOU
    nearest: Ints  # each shape's best anchor

    @classmethod
    def of(cls, shapes: Floats, anchors: ArrayLike) -> Self:
        overlap = boxes.shape_iou(shapes, np.array(anchors, np.float32))
        best = overlap.max(1)
        return cls(float(best.mean()), float((best >= COVERED_IOU).mean()), overlap.argmax(1))

    @property
    def poor(self) -> bool:
        return self.mean_iou < 0.65 or self.coverage < 0.9


def label_shapes(samples: list[Sample], spec: ModelSpec) -> Floats:
    """Width and height of every label as the model sees it, in input pixels: [N, 2]."""
    shapes = [boxes.sizes(sample.objects_for(spec).boxes[~sample.objects.ignored]) for sample in samples]
    if not sum(map(len, shapes)):
        raise LookonceError("the training pictures have no boxes")
    return np.concatenate(shapes)


def cluster(shapes: Floats, count: int, distance: str = "iou", seed: int = 0) -> Anchors:
    """`count` anchors sorted by area. With the "iou" distance, 1 − IoU, large boxes weigh no more than small ones."""
    if distance not in ("iou", "euclidean"):
        raise LookonceError(f"distance {distance} should be iou or euclidean")
    if not 1 <= count <= MAX_ANCHORS:
        raise LookonceError(f"the number of anchors should be from 1 to {MAX_ANCHORS}")
    if (distinct := len(np.unique(shapes.round(1), axis=0))) < count:
        raise LookonceError(f"{count} anchors need at least as many different box shapes, and the data has {distinct}")
    rng = np.random.default_rng(seed)
    shapes = rng.permutation(shapes)[:_MAX_SHAPES]
    attempts = [_k_means(shapes, count, distance, rng) for _ in range(_RESTARTS)]
    best = min(attempts, key=lambda centres: float(_distances(shapes, centres, distance).min(1).mean()))
    rounded = [(max(0.1, round(width, 1)), max(0.1, round(height, 1))) for width, height in best.tolist()]
    return tuple(sorted(rounded, key=lambda anchor: anchor[0] * anchor[1]))


def _k_means(shapes: Floats, count: int, distance: str, rng: np.random.Generator) -> Floats:
    centres = shapes[[rng.integers(len(shapes))]]
    while len(centres) < count:  # k-means++: start from shapes that lie far from each other
        weights = _distances(shapes, centres, distance).min(1).astype(np.float64) ** 2 + 1e-12
        centres = np.vstack([centres, shapes[rng.choice(len(shapes), p=weights / weights.sum())]])
    # IoU depends on ratios of sides, so its clusters are centred by geometric means. Plain means drift to large boxes.
    values = np.log(shapes) if distance == "iou" else shapes
    for _ in range(100):
        nearest = _distances(shapes, centres, distance).argmin(1)
        members = np.bincount(nearest, minlength=count)[:, None]
        means = np.stack([np.bincount(nearest, side, count) for side in values.T], 1) / np.maximum(members, 1)
        means = np.exp(means) if distance == "iou" else means
        previous, centres = centres, np.where(members, means, centres).astype(np.float32)
        if np.array_equal(previous, centres):
            break
    return centres


def _distances(shapes: Floats, centres: Floats, distance: str) -> Floats:
    if distance == "iou":
        return 1 - boxes.shape_iou(shapes, centres)
    return np.linalg.norm(shapes[:, None] - centres, axis=-1)
