"""Running a network over the tiles of pictures, on all cores."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from lookonce.detections import Detections
from lookonce.inference.engine import CORES, MAX_SIDE_BY_SIDE, Engine
from lookonce.inference.nms import MIN_VOTER_SCORE
from lookonce.inference.seams import TileResult, join_tiles
from lookonce.inference.selection import Selector
from lookonce.resize import Resized, cut_tile, fit_level
from lookonce.spec import ModelSpec
from lookonce.tiling import Tile, Tiling

_THREADS = min(CORES, MAX_SIDE_BY_SIDE) + 1  # one more than the cores, which stay busy while it cuts or suppresses
_MIN_BATCH = 8  # tiles in a call, for an engine that gives all cores to each call


class _Job(NamedTuple):
    level: int
    resized: Resized  # the whole level
    tile: Tile


class TileRunner:
    def __init__(self, spec: ModelSpec, tiling: Tiling, engine: Engine, select: Selector) -> None:
        self._spec, self._tiling, self._engine, self._select = spec, tiling, engine, select
        # All callers share these threads, so the tiles in memory are few however many pictures are waiting.
        self._pool = ThreadPoolExecutor(_THREADS)

    def detect(
        self, batch: Sequence[Resized], conf: float, busy: bool, class_ids: Sequence[int] | None
    ) -> list[Detections]:
        pictures = [self._jobs(resized) for resized in batch]
        jobs = list(chain.from_iterable(pictures))
        threaded = self._engine.side_by_side and len(jobs) > 1
        size = self._engine.batch if self._engine.side_by_side else max(self._engine.batch, _MIN_BATCH)
        # Weak boxes take part in the joining, so that a box does not change when `conf` does.
        floor = min(self._select.floor(conf), MIN_VOTER_SCORE)

        def run(start: int) -> list[TileResult]:
            return self._run(jobs[start : start + size], floor, busy or threaded, class_ids)

        results = chain.from_iterable((self._pool.map if threaded else map)(run, range(0, len(jobs), size)))
        found = (join_tiles(list(islice(results, len(tiles))), self._spec.nms) for tiles in pictures)
        return [each[each.scores > conf] for each in found]

    def _jobs(self, finest: Resized) -> list[_Job]:
        jobs = []
        for index, level in enumerate(self._tiling.levels(finest.placement.source, self._spec.size)):
            resized = fit_level(finest, level, self._spec)
            jobs += [_Job(index, resized, tile) for tile in level.tiles]
        return jobs

    def _run(self, jobs: list[_Job], floor: float, busy: bool, class_ids: Sequence[int] | None) -> list[TileResult]:
        """NMS, voting and the cap on candidates apply to each tile, so their cost grows only as the tiles do."""
        size = self._spec.size
        pixels = np.stack([cut_tile(job.resized, job.tile, size) for job in jobs])
        results = []
        for (level, resized, tile), candidates in zip(jobs, self._engine.candidates(pixels, floor, busy), strict=True):
            window, neighbours = resized.placement.to_source(np.array(tile, np.float32))
            zoom = np.divide(size * 2, np.tile(np.subtract(tile.window[2:], tile.window[:2]), 2), dtype=np.float32)
            in_level = candidates.boxes / zoom + np.array(tile.window[:2] * 2, np.float32)
            wanted = self._select.of_wanted_classes(candidates._replace(boxes=in_level), class_ids)
            found = self._select(wanted, resized.placement, pixels[0].size, floor)
            pixel = float(window[2] - window[0]) / size[0]
            results.append(TileResult(found, level, window, neighbours, pixel, self._tiling.overlap * pixel))
        return results
