"""COCO's rule for which detection finds which label, and its AP from those matches.

`coco.py` gives the scores. The report's analyses need the matches themselves, to repair or to resample them.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lookonce import boxes
from lookonce.boxes import Flags, Floats, Ints
from lookonce.data.dataset import Objects
from lookonce.detections import Detections

_RECALL_LEVELS = np.linspace(0, 1, 101)


def capped(found: Detections, cap: int) -> Detections:
    """The best `cap` detections of each class, which are those that AP scores."""
    return found if len(found) <= cap else found[ranks_within(found.class_ids) < cap]


def ranks_within(groups: Ints) -> Ints:
    """For each item, how many before it are of the same group."""
    order, ranks = np.argsort(groups, kind="stable"), np.empty(len(groups), np.int64)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks


def match(objects: Objects, found: Detections, ious: Sequence[float]) -> tuple[Ints, Flags]:
    """Two arrays of [ious, detections]: the label that each finds or -1, and whether it counts at all.

    Labels are numbered without the ignored ones. A detection that finds none and lies on an ignored one does not count.
    """
    same = found.class_ids[:, None] == objects.class_ids
    overlap = boxes.iou(found.boxes, objects.boxes) * same
    partners = greedy(overlap[:, ~objects.ignored], ious)
    crowds, area = overlap[:, objects.ignored], boxes.areas(found.boxes)[:, None]
    shared = crowds * (area + boxes.areas(objects.boxes[objects.ignored])) / (1 + crowds)
    inside = (shared / area.clip(1e-12)).max(1, initial=0)
    return partners, (partners >= 0) | (inside < np.array(ious)[:, None])


def greedy(overlap: Floats, ious: Sequence[float]) -> Ints:
    """Each detection, best first, takes the free label that it overlaps most. Returns [ious, detections]."""
    partners = np.full((len(ious), len(overlap)), -1)
    for partner, least in zip(partners, ious, strict=True):
        rows, columns = np.nonzero(overlap >= least)
        order = np.lexsort((-overlap[rows, columns], rows))
        taken, latest = set(), -1
        for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
            if row != latest and column not in taken:
                partner[row], latest = column, row
                taken.add(column)
    return partners


def average_precision(hits: NDArray[np.number], reported: NDArray[np.number], labels: Ints) -> NDArray[np.float64]:
    """The mean precision at 101 levels of recall, for B curves of one class.

    `hits` and `reported` are [B, K]: the right detections and all detections so far, at each right one.
    `labels` is [B].
    """
    precision = hits / np.maximum(reported, 1)
    best_from_here = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
    reached = np.searchsorted(_RECALL_LEVELS, hits / np.maximum(labels, 1)[:, None], "right")
    return (best_from_here * np.diff(reached, axis=1, prepend=0)).sum(1) / len(_RECALL_LEVELS)
