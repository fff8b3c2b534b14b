"""The kind of each mistake, and the AP50 that each kind costs, after TIDE (Bolya et al., ECCV 2020)."""

from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from lookonce import boxes
from lookonce.boxes import Flags, Floats, Ints
from lookonce.evaluation.matching import average_precision, capped
from lookonce.evaluation.outcomes import MATCHING_IOU, Outcome, Results

BACKGROUND_IOU = 0.1


class Kind(IntEnum):
    RIGHT = 0
    MISSED = 1
    BADLY_PLACED = 2
    WRONG_CLASS = 3
    BOTH = 4  # badly placed and of the wrong class
    DOUBLED = 5
    BACKGROUND = 6


MISTAKES = tuple(kind for kind in Kind if kind != Kind.RIGHT)


class Diagnosis(NamedTuple):
    """Of one picture."""

    outcome: Outcome
    kinds: Ints  # for each detection
    targets: Ints  # for each detection, the label that its kind refers to; it means nothing for background

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        found, labels = outcome.found, outcome.labels
        if not len(labels):
            return cls(outcome, np.full(len(found), Kind.BACKGROUND), np.zeros(len(found), np.int64))
        overlap = boxes.iou(found.boxes, labels.boxes)
        same = found.class_ids[:, None] == labels.class_ids
        own, other = overlap * same, overlap * ~same
        own_iou, other_iou = own.max(1), other.max(1)
        rules = {  # the first that holds decides
            Kind.RIGHT: outcome.right,
            Kind.BADLY_PLACED: (own_iou >= BACKGROUND_IOU) & (own_iou < MATCHING_IOU),
            Kind.WRONG_CLASS: other_iou >= MATCHING_IOU,
            Kind.DOUBLED: own_iou >= MATCHING_IOU,
            Kind.BOTH: other_iou > BACKGROUND_IOU,
        }
        kinds = np.select(list(rules.values()), list(rules), Kind.BACKGROUND)
        of_other_class = (kinds == Kind.WRONG_CLASS) | (kinds == Kind.BOTH)
        return cls(outcome, kinds, np.where(of_other_class, other.argmax(1), own.argmax(1)))

    def near_misses(self, conf: float) -> Ints:
        """The detections that would find a free label if they had its place or its class, the best for each label."""
        repairable = (self.kinds == Kind.BADLY_PLACED) | (self.kinds == Kind.WRONG_CLASS)
        rows = np.flatnonzero(repairable & (self.outcome.found.scores > conf))
        rows = rows[self.outcome.found_at[self.targets[rows]] <= conf]
        return rows[np.unique(self.targets[rows], return_index=True)[1]]

    def missed(self, conf: float) -> Flags:
        """For each label, whether it has neither a right detection nor a near miss."""
        missed = self.outcome.found_at <= conf
        missed[self.targets[self.near_misses(conf)]] = False
        return missed


def lost_ap(results: Results, cap: int) -> dict[Kind, float]:
    """How far AP50 would rise if all mistakes of one kind were repaired, and no others.

    A near miss is repaired by making it right, and any other wrong detection by dropping it. A miss loses its label.
    """
    pictures = [Diagnosis.of(Outcome.of(sample, capped(found, cap), floor=0)) for sample, found in results]
    scores = np.concatenate([each.outcome.found.scores for each in pictures])
    class_ids = np.concatenate([each.outcome.found.class_ids for each in pictures])
    kinds = np.concatenate([each.kinds for each in pictures])
    repaired_ids = np.concatenate([*map(_repaired_classes, pictures)])
    label_ids = np.concatenate([each.outcome.labels.class_ids for each in pictures])
    labels = np.bincount(label_ids)
    missed = np.bincount(label_ids[np.concatenate([each.missed(0) for each in pictures])], minlength=len(labels))

    classes, right = np.flatnonzero(labels), kinds == Kind.RIGHT
    before = _mean_ap(scores, class_ids, right, labels, classes)
    lost: dict[Kind, float] = {}
    for kind in MISTAKES:
        chosen, left = kinds == kind, labels - missed if kind == Kind.MISSED else labels
        after = _mean_ap(scores, np.where(chosen, repaired_ids, class_ids), right | chosen, left, classes)
        lost[kind] = max(0.0, after - before)
    return lost


def _repaired_classes(picture: Diagnosis) -> Ints:
    """For each detection, the class of the label that it finds once it is repaired, or -1 if it is then dropped."""
    class_ids, rows = np.full(len(picture.kinds), -1), picture.near_misses(0)
    class_ids[rows] = picture.outcome.labels.class_ids[picture.targets[rows]]
    return class_ids


def _mean_ap(scores: Floats, class_ids: Ints, right: Flags, labels: Ints, classes: Ints) -> float:
    """A class that has no label left has nothing left to lose, so its AP is 1."""
    total = 0.0
    for class_id in classes:
        own = np.flatnonzero(class_ids == class_id)
        reported = np.flatnonzero(right[own[np.argsort(-scores[own], kind="stable")]]) + 1
        hits = np.arange(1, len(reported) + 1)
        total += average_precision(hits[None], reported[None], labels[[class_id]])[0] if labels[class_id] else 1
    return float(total / len(classes))
