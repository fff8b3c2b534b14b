"""Average precision, overall and by class, from labels and detections."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from lookonce.data.dataset import Objects, counted_class_ids
from lookonce.detections import Detections
from lookonce.errors import LookonceError
from lookonce.evaluation import coco, voc


@dataclass(frozen=True)
class ClassScore:
    ap: float
    ap50: float
    boxes: int
    class_id: int


@dataclass(frozen=True)
class Scores:
    """Means over the classes that have labels, from 0 to 1. With "voc07", `ap50` is the VOC mAP and `ap` is COCO's."""

    ap: float
    ap50: float
    per_class: dict[str, ClassScore]
    metric: str
    images: int
    max_detections: int  # that COCO's AP scores for one class in one image
    unreadable: tuple[str, ...] = ()  # pictures that were left out
    by_size: dict[str, float | None] = field(default_factory=dict)  # AP of small, medium and large objects, if any
    total_images: int | None = None  # the size of the split, when only a sample of it was scored

    @property
    def images_text(self) -> str:
        """The number of pictures, as "57", or as "57 of 130" for a sample."""
        sampled = self.total_images is not None and self.total_images > self.images
        return f"{self.images:,} of {self.total_images:,}" if sampled else f"{self.images:,}"

    @property
    def ap50_name(self) -> str:
        return "VOC07 AP" if self.metric == "voc07" else "AP50"

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def score(truths: list[Objects], found: list[Detections], classes: tuple[str, ...], metric: str = "coco") -> Scores:
    """`truths` and `found` have one item for each picture, and share their class ids."""
    counts = np.bincount(counted_class_ids(truths), minlength=len(classes))
    if not counts.any():
        raise LookonceError("the pictures to be scored have no boxes of the model's classes")
    cap = coco.detection_cap(truths)
    by_iou, *sized = coco.average_precision(truths, found, len(classes), cap)
    tables = zip(coco.SIZES[1:], sized, strict=True)
    by_size = {size: None if np.isnan(table).all() else float(np.nanmean(table)) for size, table in tables}
    ap = by_iou.mean(1)
    ap50 = voc.average_precision(truths, found, len(classes)) if metric == "voc07" else by_iou[:, 0]
    per_class = {}
    for index in np.flatnonzero(counts):
        name = classes[index] if classes.count(classes[index]) == 1 else f"{classes[index]} ({index})"
        per_class[name] = ClassScore(float(ap[index]), float(ap50[index]), int(counts[index]), int(index))
    means = float(ap[counts > 0].mean()), float(ap50[counts > 0].mean())
    return Scores(*means, per_class, metric, len(truths), cap, by_size=by_size)
