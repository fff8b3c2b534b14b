"""How alike two labelled pictures are, by their thumbnails and their boxes.

Thumbnails alone cannot tell a copy from another scene before a fixed camera. The boxes can, since the objects move.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lookonce import boxes
from lookonce.boxes import Floats, Ints
from lookonce.data.dataset import Sample
from lookonce.data.thumbnails import SIDE, thumbnails


class _Rule(NamedTuple):
    """What two pictures must meet to be copies."""

    distance: float  # at most, between the thumbnails
    iou: float  # at least, for two boxes to be one object
    share: float  # of the boxes, at least, that both have


_LOOSE = _Rule(0.08, 0.5, 0.55)  # allows for a copy that was labelled separately
_STRICT = _Rule(0.03, 0.85, 0.7)  # for a background that many pictures have, where boxes also agree by chance
_MANY = 8  # pictures that look alike; also the most candidates that one picture gets
_BOXES = 12  # the largest of each picture, which are the ones compared
_LEAST_CONTRAST = 1.0  # in grey levels; a flatter picture is only rounding noise
_CROWD, _CROWD_RATIO = 32, 0.06  # a copy is this much nearer than the 32nd nearest picture, in squared distance
_LEAF = 512  # points that the search compares all with all
_CHUNK = 8192  # pairs that are compared at once


class Similarity:
    """Methods take pairs as [P, 2] indices of samples. Index `i + len(samples)` is sample i, mirrored."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._count = len(samples)
        grey = thumbnails([sample.image for sample in samples]).astype(np.float32)
        grey -= grey.mean((1, 2), keepdims=True)
        grey /= SIDE * np.maximum(grey.std((1, 2), keepdims=True), _LEAST_CONTRAST)
        self._grey = np.concatenate([grey, grey[..., ::-1]]).reshape(-1, SIDE * SIDE)
        corners, classes = _largest_boxes(samples)
        mirrored = corners.copy()
        mirrored[..., [0, 2]] = 1 - corners[..., [2, 0]]
        self._boxes, self._classes = np.concatenate([corners, mirrored]), np.concatenate([classes, classes])

    def distance(self, pairs: Ints) -> Floats:
        """One minus the correlation of the thumbnails: 0 for equal pictures, and about 1 for unrelated ones."""
        return np.concatenate([1 - np.einsum("pk,pk->p", self._grey[a], self._grey[b]) for a, b in _chunks(pairs)])

    def shared_boxes(self, pairs: Ints, iou: float, when_empty: float = 0) -> Floats:
        """The share of the boxes that the other picture has too, in the same class. `when_empty` is for no boxes."""
        shares = []
        for a, b in _chunks(pairs):
            ours, theirs = self._boxes[a][:, :, None], self._boxes[b][:, None]
            sides = np.minimum(ours[..., 2:], theirs[..., 2:]) - np.maximum(ours[..., :2], theirs[..., :2])
            common = np.maximum(sides[..., 0], 0) * np.maximum(sides[..., 1], 0)
            matches = common > iou * (boxes.areas(ours) + boxes.areas(theirs) - common)
            matches &= self._classes[a][:, :, None] == self._classes[b][:, None]
            total = (self._classes[a] >= 0).sum(1) + (self._classes[b] >= 0).sum(1)
            matched = matches.any(1).sum(1) + matches.any(2).sum(1)
            shares.append(np.where(total, matched / np.maximum(total, 1), when_empty))
        return np.concatenate(shares)

    def near_copies(self) -> Ints:
        """The pairs of samples that show one photo: resized, recompressed, brightened, mirrored or taken twice."""
        half = SIDE // 2
        coarse = (self._grey.reshape(-1, half, 2, half, 2).sum((2, 4)) / 2).reshape(-1, half * half).astype(np.float32)
        present = (self._classes >= 0)[..., None]
        mean_box = (self._boxes * present).sum(1) / np.maximum(present.sum(1), 1)
        points = np.hstack([coarse, mean_box], dtype=np.float32)
        leaves = [_nearest(coarse[rows], mean_box[rows], rows) for rows in _leaves(points, np.arange(len(points)))]
        copies = []
        for rule, candidates in zip((_LOOSE, _STRICT), zip(*leaves, strict=True), strict=True):
            pairs = np.concatenate(candidates)
            pairs = pairs[(pairs[:, 0] < self._count) & (pairs[:, 0] != pairs[:, 1] % self._count)]
            pairs = pairs[self.distance(pairs) < rule.distance]
            copies.append(pairs[self.shared_boxes(pairs, rule.iou, when_empty=1) >= rule.share])
        return np.concatenate(copies) % self._count


def _largest_boxes(samples: Sequence[Sample]) -> tuple[Floats, Ints]:
    """[N, _BOXES, 4] in fractions of the picture, and their classes. Padding has no area, and class -1."""
    counts = np.array([len(sample.objects) for sample in samples])
    owners = np.repeat(np.arange(len(samples)), counts)
    scales = np.array([sample.size * 2 for sample in samples], np.float32)
    corners = np.concatenate([sample.objects.boxes for sample in samples]) / scales[owners]
    class_ids = np.concatenate([sample.objects.class_ids for sample in samples])
    order = np.lexsort((-boxes.areas(corners), owners))
    ranks = np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts)
    kept, ranks = order[ranks < _BOXES], ranks[ranks < _BOXES]
    width = ranks.max(initial=0) + 1
    table, classes = np.zeros((len(samples), width, 4), np.float32), np.full((len(samples), width), -1)
    table[owners[kept], ranks], classes[owners[kept], ranks] = corners[kept], class_ids[kept]
    return table, classes


def _leaves(points: Floats, rows: Ints) -> Iterator[Ints]:
    """The leaves of a spill tree: the halves of each split overlap, so that close points stay together in one."""
    if len(rows) <= _LEAF:
        yield rows
        return
    some = points[rows[:: len(rows) // 256]]
    some = some - some.mean(0)
    widest = np.linalg.eigh(some.T @ some)[1][:, -1]
    rows = rows[np.argsort(points[rows] @ widest, kind="stable")]
    size = round(0.54 * len(rows))
    yield from _leaves(points, rows[:size])
    yield from _leaves(points, rows[-size:])


def _nearest(looks: Floats, layouts: Floats, rows: Ints) -> tuple[Ints, Ints]:
    """Candidate pairs of `rows`: those for the loose rule, and those for the strict one."""
    distances = _squared_distances(looks)
    np.fill_diagonal(distances, np.inf)
    alike = distances < 2 * _LOOSE.distance  # between unit vectors, the squared distance is twice ours
    common = alike.sum(1) > _MANY
    loose = np.argwhere(alike & ~common & ~common[:, None])
    # On a conveyor every part has the same look and box. A copy must stand out from such a crowd.
    distances = (distances + _squared_distances(layouts))[common]
    order = np.argsort(distances, axis=1)
    ranked = np.take_along_axis(distances, order[:, : _CROWD + 1], 1)
    crowd = ranked[:, _CROWD, None] if len(rows) > 2 * _CROWD else np.inf
    row, rank = np.nonzero(ranked[:, :_MANY] < _CROWD_RATIO * crowd)
    return rows[loose], np.column_stack([rows[common][row], rows[order[row, rank]]])


def _squared_distances(points: Floats) -> Floats:
    points = (points - points.mean(0)).astype(np.float32)
    lengths = (points * points).sum(1)
    return np.maximum(lengths[:, None] + lengths - 2 * points @ points.T, 0)


def _chunks(pairs: Ints) -> Iterator[Ints]:
    return (pairs[start : start + _CHUNK].T for start in range(0, max(1, len(pairs)), _CHUNK))
