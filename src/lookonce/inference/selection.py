"""From an engine's candidates to the detections of one picture."""

import logging
from collections.abc import Sequence
from functools import cache

import numpy as np

from lookonce import boxes as geometry
from lookonce.boxes import Ints
from lookonce.detections import Detections
from lookonce.inference.engine import Candidates
from lookonce.inference.nms import MIN_VOTER_SCORE, suppress, vote
from lookonce.resize import Placement
from lookonce.settings import parse_conf
from lookonce.spec import ForeignSpec, ModelSpec

log = logging.getLogger(__name__)

MAX_CANDIDATES = 30_000  # pairs of a box and a class that enter NMS, for one image


class Selector:
    def __init__(self, spec: ModelSpec, quiet: bool) -> None:
        self._spec, self._said_cut = spec, quiet
        self._grids = tuple((scale.rows * scale.columns * scale.boxes, scale.cell_size) for scale in spec.scales)

    def floor(self, conf: float) -> float:
        """The score that a candidate needs. Weak boxes vote too, so that a box does not move when `conf` does."""
        conf = parse_conf(conf)
        return min(conf, MIN_VOTER_SCORE) if self._spec.nms.kind == "vote" else conf

    def of_wanted_classes(self, candidates: Candidates, class_ids: Sequence[int] | None) -> Candidates:
        """This comes first, so that unwanted classes take no part of the cap on candidates."""
        if isinstance(self._spec, ForeignSpec) and self._spec.best_class_only:
            order = np.argsort(-candidates.scores, kind="stable")
            candidates = candidates.take(order[np.unique(candidates.rows[order], return_index=True)[1]])
        return candidates if class_ids is None else candidates.take(np.isin(candidates.class_ids, class_ids))

    def __call__(self, candidates: Candidates, placement: Placement, values: int, conf: float) -> Detections:
        """`values` is the number of values in the input, which may have been trimmed."""
        spec = self._spec
        boxes, scores, class_ids, rows = self._capped(candidates, conf)
        found = placement.to_source(boxes)
        # As in Darknet, NMS sees unclipped boxes in fractions of the picture. That matters for its distance term.
        kept = np.flatnonzero(scores > conf)
        relative = np.divide(found[kept], placement.source * 2, dtype=np.float32)
        kept = kept[suppress(relative, scores[kept], class_ids[kept], spec.nms)]
        if spec.nms.kind == "vote":
            found = vote(found, scores, class_ids, kept)
        found = geometry.clip(found[kept], placement.source)
        visible = (geometry.sizes(found) > 0).all(1)
        kept = kept[visible]
        best = np.minimum(scores[kept], 1)  # YOLOv1's scores have no upper bound
        strides = (
            _strides(self._grids, values, spec.shapes[0].values)[rows[kept]] if self._grids else np.zeros_like(kept)
        )
        return Detections(found[visible], best, class_ids[kept], strides, spec.classes, *placement.source)

    def _capped(self, candidates: Candidates, conf: float) -> Candidates:
        if len(candidates.scores) <= MAX_CANDIDATES:
            return candidates
        if not self._said_cut and np.count_nonzero(candidates.scores > conf) > MAX_CANDIDATES:
            self._said_cut = True
            log.warning("Over %d boxes in a picture score above %g; only that many enter NMS.", MAX_CANDIDATES, conf)
        return candidates.take(np.argpartition(-candidates.scores, MAX_CANDIDATES)[:MAX_CANDIDATES])


@cache
def _strides(grids: tuple[tuple[int, int], ...], area: int, whole_area: int) -> Ints:
    """Each row's cell size. `grids` are rows and cell size for the whole input, of which `area` is left."""
    return np.concatenate([np.full(rows * area // whole_area, cell) for rows, cell in grids])
