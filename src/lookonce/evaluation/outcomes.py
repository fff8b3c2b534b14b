"""Which detections are right and which labels are found, at an IoU of 0.5, and the threshold that balances the two."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from lookonce import boxes
from lookonce.boxes import Flags, Floats
from lookonce.data.dataset import Objects, Sample
from lookonce.detections import Detections
from lookonce.evaluation.matching import greedy, match
from lookonce.evaluation.uncertainty import Share

MATCHING_IOU = 0.5
ENOUGH_BOXES = 50  # to choose a threshold by
_THRESHOLDS = np.arange(2, 96) / 100
_NEARLY_BEST = 0.99

Results = list[tuple[Sample, Detections]]


class Rates(NamedTuple):
    precision: float
    recall: float

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / max(self.precision + self.recall, 1e-9)


@dataclass(frozen=True, eq=False)
class Outcome:
    """Of one picture. Detections on crowds and difficult objects are left out, as those labels are."""

    sample: Sample
    labels: Objects  # those that are not ignored
    found: Detections
    right: Flags  # for each detection
    found_at: Floats  # for each label, the score of the detection that finds it, or 0

    @classmethod
    def of(cls, sample: Sample, found: Detections, floor: float = _THRESHOLDS[0]) -> Self:
        """Of the detections that score above `floor`."""
        found, labels = found[found.scores > floor], sample.objects[~sample.objects.ignored]
        (partner,), (counted,) = match(sample.objects, found, [MATCHING_IOU])
        found_at = np.zeros(len(labels), np.float32)
        found_at[partner[partner >= 0]] = found.scores[partner >= 0]
        return cls(sample, labels, found[counted], partner[counted] >= 0, found_at)

    def missed(self, conf: float) -> Objects:
        return self.labels[self.found_at <= conf]

    def false_alarms(self, conf: float) -> Detections:
        return self.found[~self.right & (self.found.scores > conf)]


def rates(outcomes: list[Outcome], conf: float, classes: int) -> tuple[Rates, list[Rates]]:
    """Over all boxes, and for each class."""
    reported, right, labels = (np.zeros(classes, np.int64) for _ in range(3))
    for each in outcomes:
        above = each.found.scores > conf
        np.add.at(reported, each.found.class_ids[above], 1)
        np.add.at(right, each.found.class_ids[above & each.right], 1)
        np.add.at(labels, each.labels.class_ids, 1)
    counts = np.column_stack([right, reported, labels])
    rows = [counts.sum(0).tolist(), *counts.tolist()]
    overall, *by_class = (Rates(hits / max(said, 1), hits / max(true, 1)) for hits, said, true in rows)
    return overall, by_class


def recall_of(outcomes: list[Outcome], conf: float, which: list[Flags]) -> Share:
    """The share that is found of the labels that `which` picks in each picture."""
    found = [each.found_at[picked] > conf for each, picked in zip(outcomes, which, strict=True)]
    return Share.of([*map(np.count_nonzero, found)], [*map(len, found)])


def rates_by_threshold(outcomes: list[Outcome]) -> dict[float, Rates]:
    scores = np.concatenate([each.found.scores for each in outcomes])
    hits, labels = scores[np.concatenate([each.right for each in outcomes])], sum(len(e.found_at) for e in outcomes)
    counts = ((int((hits > conf).sum()), int((scores > conf).sum())) for conf in _THRESHOLDS)
    return {
        conf: Rates(right / max(said, 1), right / max(labels, 1))
        for conf, (right, said) in zip(_THRESHOLDS.tolist(), counts, strict=True)
    }


def best_threshold(outcomes: list[Outcome]) -> float | None:
    """The middle of the thresholds with nearly the best F1, or None if there are too few boxes to tell."""
    f1 = np.array([each.f1 for each in rates_by_threshold(outcomes).values()])
    if sum(len(each.found_at) for each in outcomes) < ENOUGH_BOXES or not f1.any():
        return None
    good = _THRESHOLDS[f1 >= _NEARLY_BEST * f1.max()]
    return float(good[len(good) // 2])


def confusion(outcomes: list[Outcome], conf: float, classes: int) -> dict[tuple[int, int], int]:
    """Counts by labelled and detected class. The class number `classes` stands for nothing."""
    pairs = []
    for each in outcomes:
        missed, alarms = each.missed(conf), each.false_alarms(conf)
        (partner,) = greedy(boxes.iou(alarms.boxes, missed.boxes), [MATCHING_IOU])
        pairs += [(index, index) for index in each.labels.class_ids[each.found_at > conf].tolist()]
        pairs += zip(np.append(missed.class_ids, classes)[partner].tolist(), alarms.class_ids.tolist(), strict=True)
        pairs += [(index, classes) for index in np.delete(missed.class_ids, partner[partner >= 0]).tolist()]
    return Counter(pairs)
