"""How much work the drafts have saved on the latest photos, and the threshold that would have saved the most."""

from typing import NamedTuple

import numpy as np

from lookonce import boxes
from lookonce.boxes import Floats, Ints
from lookonce.data.dataset import Objects

KEPT_IOU = 0.6  # a draft that overlaps a confirmed box by this much was good enough
SMALL_EDIT = 1 / 3  # the work of deleting a box or changing its class, where drawing one is 1
LATEST = 10  # photos
_FOR_THRESHOLD = 30  # photos
_THRESHOLDS = np.arange(10, 81, 5) / 100
_USUAL_THRESHOLD = 0.3
_PRIOR = 20  # boxes of work for each squared unit that a threshold is from the usual one
_GOOD, _LEVEL = 0.9, 0.02


class _Judged(NamedTuple):
    scores: Floats
    gains: Floats  # the work that showing each draft saves, which is negative for one that must be deleted
    saved: float  # by the drafts that were shown
    boxes: int  # that were confirmed


class Quality:
    def __init__(self) -> None:
        self._photos: list[_Judged] = []
        self.threshold = _USUAL_THRESHOLD

    def record(self, corners: Floats, scores: Floats, class_ids: Ints, threshold: float, confirmed: Objects) -> None:
        """The drafts of a photo, best first, of which those from `threshold` up were shown."""
        confirmed = confirmed[~confirmed.ignored]
        gains, overlap = np.full(len(scores), -SMALL_EDIT, np.float32), boxes.iou(corners, confirmed.boxes)
        for draft, row in enumerate(overlap):
            if row.max(initial=0) >= KEPT_IOU:
                gains[draft] = 1 if class_ids[draft] == confirmed.class_ids[row.argmax()] else 1 - SMALL_EDIT
                overlap[:, row.argmax()] = 0
        self._photos.append(_Judged(scores, gains, float(gains[scores >= threshold].sum()), len(confirmed)))
        latest = self._photos[-_FOR_THRESHOLD:]
        saved = np.array([sum(each.gains[each.scores >= level].sum() for each in latest) for level in _THRESHOLDS])
        self.threshold = float(_THRESHOLDS[(saved - _PRIOR * (_THRESHOLDS - _USUAL_THRESHOLD) ** 2).argmax()])

    def summary(self) -> dict[str, object]:
        """`trend` is "early", "good", "level" or "rising"."""
        photos, span = self._photos, 2 * LATEST
        if len(photos) < LATEST:
            trend = "early"
        elif _share(photos[-LATEST:]) >= _GOOD:
            trend = "good"
        elif len(photos) >= 2 * span and _share(photos[-span:]) < _share(photos[-2 * span : -span]) + _LEVEL:
            trend = "level"
        else:
            trend = "rising"
        return {
            "saved": _share(photos[-LATEST:]) if photos else None,
            "photos": min(LATEST, len(photos)),
            "each": [_share([photo]) for photo in photos[-_FOR_THRESHOLD:]],
            "trend": trend,
        }


def _share(photos: list[_Judged]) -> float:
    """Of the work of drawing every box. An empty photo that got no drafts needed none, which counts as all saved."""
    saved, drawn = sum(photo.saved for photo in photos), sum(photo.boxes for photo in photos)
    return max(0.0, saved / drawn) if drawn else float(saved == 0)
