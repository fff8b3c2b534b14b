"""Greedy non-maximum suppression, class by class."""

import numpy as np

from lookonce import boxes as geometry
from lookonce.boxes import Flags, Floats, Ints
from lookonce.spec import Nms

_BLOCK = 128
AGREEING_IOU = 0.65
MIN_VOTER_SCORE = 0.02


def suppress(boxes: Floats, scores: Floats, class_ids: Ints, nms: Nms) -> Ints:
    """Indices of the boxes that no better surviving box of their class overlaps, best first.

    The result is that of the usual loop over boxes. Working on blocks keeps both Python's share and memory small.
    """
    order = np.lexsort((-scores, class_ids))
    boxes, class_ids = boxes[order], class_ids[order]
    keep = np.zeros(len(order), bool)
    for start in range(0, len(order), _BLOCK):
        block = np.arange(start, min(start + _BLOCK, len(order)))
        # Only the block's first class can have survivors in earlier blocks.
        first = np.searchsorted(class_ids, class_ids[start])
        if (earlier := first + np.flatnonzero(keep[first:start])).size:
            block = block[~_clashes(boxes, class_ids, earlier, block, nms).any(0)]
        beats = np.triu(_clashes(boxes, class_ids, block, block, nms), 1)
        # A box suppresses others only if it survives itself. Each pass settles at least one more box.
        alive = np.ones(len(block), bool)
        while not np.array_equal(alive, update := beats[alive].sum(0) == 0):
            alive = update
        keep[block[alive]] = True
    kept = order[keep]
    return kept[np.argsort(-scores[kept], kind="stable")]


def _clashes(boxes: Floats, class_ids: Ints, these: Ints, those: Ints, nms: Nms) -> Flags:
    overlap = geometry.iou(boxes[these], boxes[those])
    clashes = (overlap > nms.iou) & (class_ids[these, None] == class_ids[those])
    if nms.kind == "diou":
        i, j = clashes.nonzero()
        a, b = boxes[these[i]], boxes[those[j]]
        distance = np.square(geometry.centres(a) - geometry.centres(b)).sum(1)
        diagonal = np.square(np.maximum(a[:, 2:], b[:, 2:]) - np.minimum(a[:, :2], b[:, :2])).sum(1)
        clashes[i, j] = overlap[i, j] - (distance / diagonal) ** nms.beta > nms.iou
    return clashes


def vote(boxes: Floats, scores: Floats, class_ids: Ints, kept: Ints) -> Floats:
    """A copy of `boxes` in which each of `kept` is the weighted mean of the boxes of its class that nearly match it."""
    voted, voters = boxes.copy(), np.flatnonzero(scores > MIN_VOTER_SCORE)
    kept = kept[scores[kept] > MIN_VOTER_SCORE]
    for block in np.split(kept, range(_BLOCK, len(kept), _BLOCK)):
        agree = _clashes(boxes, class_ids, block, voters, Nms(iou=AGREEING_IOU)) | (block[:, None] == voters)
        weights = agree * np.square(scores[voters])
        voted[block] = np.einsum("kv,vc->kc", weights, boxes[voters]) / weights.sum(1, keepdims=True)
    return voted
