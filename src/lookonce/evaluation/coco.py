"""COCO's average precision, as pycocotools defines it."""

import hotcoco
import numpy as np
from numpy.typing import NDArray

from lookonce.boxes import Floats, areas
from lookonce.data.dataset import Objects
from lookonce.detections import Detections

USUAL_CAP = 100  # detections of one class in one image that COCO scores
SIZES = ("all", "small", "medium", "large")  # small ends at 32² pixels, and medium at 96²


def detection_cap(truths: list[Objects]) -> int:
    """COCO's cap, raised for data so crowded that a perfect detector would hit it."""
    most = max(int(np.bincount(objects.class_ids[~objects.ignored], minlength=1).max()) for objects in truths)
    return USUAL_CAP if most <= USUAL_CAP else 3 * most


def average_precision(truths: list[Objects], found: list[Detections], classes: int, cap: int) -> NDArray[np.float64]:
    """[SIZES, classes, 10]: AP at IoU 0.50, 0.55 and so on to 0.95. It is NaN where there are no labels.

    Objects are sorted into sizes by their stated areas, or else by their boxes'.
    """
    stated = np.concatenate([areas(each.boxes) if each.areas is None else each.areas for each in truths])
    boxes = _corner_and_size(np.concatenate([objects.boxes for objects in truths]))
    labels = hotcoco.COCO.from_arrays(
        [{"id": index, "width": each.width, "height": each.height} for index, each in enumerate(found)],
        [{"id": index, "name": str(index)} for index in range(classes)],
        np.repeat(np.arange(len(truths)), list(map(len, truths))),
        np.concatenate([objects.class_ids for objects in truths]),
        boxes,
        area=stated.astype(np.float64),
        iscrowd=np.concatenate([objects.ignored for objects in truths]),
    )
    rows = [
        np.column_stack([np.full(len(each), index), _corner_and_size(each.boxes), each.scores, each.class_ids])
        for index, each in enumerate(found)
    ]
    evaluation = hotcoco.COCOeval(labels, labels.load_res(np.concatenate(rows)), "bbox")
    evaluation.params.max_dets = [cap]
    evaluation.evaluate()
    evaluation.accumulate()
    assert evaluation.eval is not None
    precision = np.asarray(evaluation.eval["precision"])[..., -1]  # [IoU, recall, class, size]
    return np.where(precision < 0, np.nan, precision).mean(1).T


def _corner_and_size(boxes: Floats) -> NDArray[np.float64]:
    wide = boxes.astype(np.float64)
    return np.hstack([wide[:, :2], wide[:, 2:] - wide[:, :2]])
