"""Finding the boxes that intersect among very many, without comparing each with all."""

import numpy as np

from lookonce.boxes import Floats, Ints

_BAND_BOXES = 3  # the height of a band, in usual boxes
_MAX_BANDS = 256
_CHUNK = 1 << 18  # pairs that are tested at once


def intersecting_pairs(boxes: Floats, class_ids: Ints) -> Ints:
    """[2, P]: each pair of boxes of one class that share some area, once. The boxes have areas, and are not negative.

    The picture is divided into horizontal bands. Within a band the boxes are sorted by their left side, so those that
    can meet a box are the ones that follow it, up to its right side.
    """
    if not len(boxes):
        return np.zeros((2, 0), np.int64)
    left, top, right, bottom = boxes.T.astype(np.float64)
    height = max(_BAND_BOXES * np.median(bottom - top), bottom.max() / _MAX_BANDS)
    first_band, last_band = (top // height).astype(np.int64), (bottom // height).astype(np.int64)
    box, band = _ranges(first_band, last_band + 1)
    # Laying the bands of all classes end to end makes it one sort.
    shift = (class_ids[box] * (_MAX_BANDS + 1) + band) * (right.max() + 1)
    order = np.argsort(shift + left[box], kind="stable")
    box, band, shift = box[order], band[order], shift[order]
    starts = np.arange(1, len(box) + 1)
    ends = np.searchsorted(shift + left[box], shift + right[box]).clip(starts)

    pairs = []
    for entries in np.split(starts - 1, np.flatnonzero(np.diff(np.cumsum(ends - starts) // _CHUNK)) + 1):
        index, other = _ranges(starts[entries], ends[entries])
        a, b = box[entries[index]], box[other]
        # Two tall boxes meet in several bands, and count in the first of those.
        meet = (top[a] < bottom[b]) & (top[b] < bottom[a]) & (np.maximum(first_band[a], first_band[b]) == band[other])
        pairs.append(np.stack([a[meet], b[meet]]))
    return np.concatenate(pairs, axis=1)


def _ranges(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """For every number in any of the ranges: which range it is in, and the number."""
    counts = ends - starts
    which = np.repeat(np.arange(len(counts)), counts)
    return which, np.arange(len(which)) + (ends - np.cumsum(counts))[which]
