"""Pascal VOC 2007's average precision: IoU 0.5, eleven recall levels, difficult objects ignored."""

import numpy as np
from numpy.typing import NDArray

from lookonce import boxes
from lookonce.boxes import Flags
from lookonce.data.dataset import Objects, counted_class_ids
from lookonce.detections import Detections


def average_precision(truths: list[Objects], found: list[Detections], classes: int) -> NDArray[np.float64]:
    """[classes], NaN for a class with no labels."""
    hit, counted = map(np.concatenate, zip(*map(_match, truths, found, strict=True), strict=True))
    order = np.argsort(-np.concatenate([each.scores for each in found]), kind="stable")
    order = order[counted[order]]
    hit, class_ids = hit[order], np.concatenate([each.class_ids for each in found])[order]
    wanted = np.bincount(counted_class_ids(truths), minlength=classes)

    result = np.full(classes, np.nan)
    for class_id in np.flatnonzero(wanted):
        hits = np.cumsum(hit[class_ids == class_id])
        precision = hits / np.arange(1, len(hits) + 1)
        # Recall is compared in whole numbers, because 3 × 0.1 is above 0.3 in floating point.
        result[class_id] = np.mean(
            [precision[10 * hits >= level * wanted[class_id]].max(initial=0) for level in range(11)]
        )
    return result


def _match(truth: Objects, found: Detections) -> tuple[Flags, Flags]:
    """For each detection: whether it is the first to find an object, and whether it counts at all."""
    hit = np.zeros(len(found), bool)
    if not len(truth):
        return hit, ~hit
    # These boxes span whole pixels, so their plain IoU is the devkit's, which adds 1 to each side.
    overlap = boxes.iou(found.boxes, truth.boxes) * (found.class_ids[:, None] == truth.class_ids)
    nearest, close = overlap.argmax(1), overlap.max(1) >= 0.5
    claims = np.flatnonzero(close)
    hit[claims[np.unique(nearest[claims], return_index=True)[1]]] = True  # detections come best first
    return hit, ~(close & truth.ignored[nearest])
