"""Joining what the tiles of a picture found into one box for each object.

A box is *cut* on a side where it reaches an edge of its tile that is not the picture's. There are three steps:

1. A box is dropped if another tile has a better view: a neighbour that sees all of a cut box and what lies beyond
   the cut, or a finer level in which the box is sure to be whole.
2. The cut boxes that remain are pieces of objects larger than the overlap. Pieces that agree where their tiles overlap
   are joined.
3. Boxes from different tiles suppress each other as in NMS, and a piece gives way to a box that contains it.

Boxes of one tile have been through NMS, and never suppress each other here, so touching objects stay apart. All
coordinates are in the source picture's pixels.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lookonce import boxes as geometry
from lookonce.boxes import Flags, Floats, Ints
from lookonce.detections import Detections
from lookonce.inference.nms import AGREEING_IOU, MIN_VOTER_SCORE
from lookonce.inference.pairs import intersecting_pairs
from lookonce.spec import Nms

# A side this close to the tile's edge is cut: input pixels, plus a share of the box.
_EDGE_PIXELS, _EDGE_SHARE = 2.0, 0.03
_FACING_IOU = 0.15  # in the overlap, for two pieces that are cut towards each other; a slanted object gives little
_SAME_IOU = 0.5  # for two tiles' boxes to be one object
_CONTAINED = 0.7  # the share of a piece that lies in the box that it belongs to
_MIN_SCORE_RATIO = 0.25  # a box this much weaker than a piece says nothing about it
_JOINED_RANK, _CUT_RANK = 0.6, 0.4  # factors on the score, in deciding which box of an object is kept
_UNCONFIRMED = 0.75  # factor on the score of a piece that no other tile continues; many are parts of something else
_OUTWARD = np.array([-1, -1, 1, 1], np.float32)  # times a box, this makes each side grow as it moves outward


class TileResult(NamedTuple):
    found: Detections
    level: int
    window: Floats  # [4]
    neighbours: Floats  # [4], as in `Tile`
    pixel: float  # the size of an input pixel
    overlap: float  # the least, in this level


class _Boxes(NamedTuple):
    boxes: Floats  # [N, 4]
    scores: Floats
    class_ids: Ints
    strides: Ints
    tiles: Ints
    cut: Flags  # [N, 4], for each side
    joined: Flags  # whether it was made of several pieces

    def take(self, rows: Ints | Flags) -> _Boxes:
        return _Boxes(*(column[rows] for column in self))  # type: ignore[arg-type]


def join_tiles(results: list[TileResult], nms: Nms) -> Detections:
    if len(results) == 1:
        return results[0].found
    overlaps = {result.level: result.overlap for result in results}
    parts = [_best_seen(result, index, overlaps.get(result.level - 1, 0)) for index, result in enumerate(results)]
    found = _Boxes(*map(np.concatenate, zip(*parts, strict=True)))
    levels, windows = np.array([each.level for each in results]), np.stack([each.window for each in results])
    found = _suppress_doubles(_join_pieces(found, levels, windows), nms)
    found = found.take(np.argsort(-found.scores, kind="stable"))
    return replace(
        results[0].found, boxes=found.boxes, scores=found.scores, class_ids=found.class_ids, strides=found.strides
    )


def _best_seen(result: TileResult, tile: int, finer_overlap: float) -> _Boxes:
    """Step 1, for one tile."""
    found, window = result.found, result.window
    boxes = np.clip(found.boxes, np.tile(window[:2], 2), np.tile(window[2:], 2))
    sizes = geometry.sizes(boxes)
    margin = _EDGE_PIXELS * result.pixel + _EDGE_SHARE * np.tile(sizes, 2)
    cut = ((window - boxes) * _OUTWARD < margin) & ~np.isnan(result.neighbours)
    # Twice the margin ensures that two tiles do not each leave an object to the other.
    in_neighbour = (boxes[:, [2, 3, 0, 1]] - result.neighbours) * _OUTWARD > 2 * margin
    kept = (sizes > 0).all(1) & ~(cut & in_neighbour).any(1) & (sizes.max(1) > finer_overlap / 2)
    tiles, joined = np.full(len(boxes), tile), np.zeros(len(boxes), bool)
    return _Boxes(boxes, found.scores, found.class_ids, found.strides, tiles, cut, joined).take(kept)


def _join_pieces(found: _Boxes, levels: Ints, windows: Floats) -> _Boxes:
    """Step 2. An object takes at most one piece from each tile, so a crowd does not merge into one box."""
    groups: dict[int, list[int]] = {}
    for first, second in _matches(found, levels, windows):
        these, those = groups.get(first, [first]), groups.get(second, [second])
        if set(found.tiles[these]).isdisjoint(found.tiles[those]):
            groups |= dict.fromkeys(these + those, these + those)
    kept = np.ones(len(found.scores), bool)
    for members in {group[0]: group for group in groups.values()}.values():
        best = members[found.scores[members].argmax()]
        outermost = np.array(members)[(found.boxes[members] * _OUTWARD).argmax(0)], np.arange(4)
        found.boxes[best], found.cut[best], found.joined[best] = found.boxes[outermost], found.cut[outermost], True
        kept[members] = False
        kept[best] = True
    return found.take(kept)


def _matches(found: _Boxes, levels: Ints, windows: Floats) -> list[list[int]]:
    """Pairs of pieces that may be one object, from tiles in one row or column of a level. The likeliest come first."""
    rows = np.flatnonzero(found.scores > MIN_VOTER_SCORE)
    pairs = rows[intersecting_pairs(found.boxes[rows], found.class_ids[rows])]
    pairs = np.sort(pairs[:, found.cut[pairs].any((0, 2))], axis=0)  # the first's tile is on the left, or above
    tiles = found.tiles[pairs]
    moved = windows[tiles[0], :2] != windows[tiles[1], :2]
    beside = (levels[tiles[0]] == levels[tiles[1]]) & (moved.sum(1) == 1)
    pairs, tiles, axis = pairs[:, beside], tiles[:, beside], moved[beside].argmax(1)

    shared = geometry.intersection(*windows[tiles])
    agreement = geometry.paired_iou(*geometry.intersection(found.boxes[pairs], shared))
    facing = found.cut[pairs[0], axis + 2], found.cut[pairs[1], axis]
    needed = np.select([facing[0] & facing[1], facing[0] | facing[1]], [_FACING_IOU, _SAME_IOU], np.inf)
    weaker, stronger = np.sort(found.scores[pairs], axis=0)
    likely = np.flatnonzero((agreement > needed) & (weaker > _MIN_SCORE_RATIO * stronger))
    return pairs[:, likely[np.argsort(-(agreement**2 * weaker)[likely], kind="stable")]].T.tolist()


def _suppress_doubles(found: _Boxes, nms: Nms) -> _Boxes:
    """Step 3. A survivor takes the best score of the boxes that it stands for."""
    is_piece = found.cut.sum(1) > 0
    rank = found.scores * np.select([is_piece, found.joined], [_CUT_RANK, _JOINED_RANK], 1)
    pairs = intersecting_pairs(found.boxes, found.class_ids)
    pairs = pairs[:, (found.tiles[pairs[0]] != found.tiles[pairs[1]]) | found.joined[pairs].any(0)]
    pairs = np.sort(pairs, axis=0)
    winner, loser = np.where(rank[pairs[0]] >= rank[pairs[1]], pairs, pairs[::-1])

    overlap = geometry.paired_iou(found.boxes[winner], found.boxes[loser])
    shared = geometry.areas(geometry.intersection(found.boxes[winner], found.boxes[loser]))
    contained = is_piece[loser] & (shared > _CONTAINED * geometry.areas(found.boxes[loser]))
    beats = (overlap > min(nms.iou, _SAME_IOU)) | contained
    winner, loser, overlap = winner[beats], loser[beats], overlap[beats]
    # A box suppresses others only if it survives itself. Each pass settles at least one more box.
    alive = np.ones(len(rank), bool)
    while not np.array_equal(alive, update := np.bincount(loser[alive[winner]], minlength=len(rank)) == 0):
        alive = update

    scores, boxes = found.scores.copy(), found.boxes
    np.maximum.at(scores, winner, found.scores[loser])
    scores[is_piece] *= _UNCONFIRMED
    if nms.kind == "vote":
        votes = (overlap > AGREEING_IOU) & ~is_piece[loser] & (found.scores[loser] > MIN_VOTER_SCORE)
        boxes = _voted(found, winner[votes], loser[votes])
    return found._replace(boxes=boxes, scores=scores).take(alive)


def _voted(found: _Boxes, winners: Ints, voters: Ints) -> Floats:
    """Each box as the mean of itself and its voters, weighted as `nms.vote` weights them."""
    weights = np.square(found.scores, dtype=np.float64)[:, None]
    totals = np.hstack([weights * found.boxes, weights])
    np.add.at(totals, winners, totals[voters])
    return (totals[:, :4] / totals[:, 4:]).astype(np.float32)
