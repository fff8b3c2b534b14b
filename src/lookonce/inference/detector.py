"""A model that is ready to use: pictures in, detections out."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lookonce.catalogue import summary
from lookonce.detections import Detections
from lookonce.errors import FileError, LookonceError
from lookonce.images import ImageLike, read_header, read_image
from lookonce.inference.engine import CORES, MAX_SIDE_BY_SIDE, Engine
from lookonce.inference.selection import Selector
from lookonce.inference.sources import Frame, Sources, frames_of
from lookonce.inference.tiles import TileRunner
from lookonce.resize import Resized, fit, trim
from lookonce.spec import ModelSpec
from lookonce.team import ALONE, Team

_WORKERS = min(CORES, 2 * MAX_SIDE_BY_SIDE) + 1  # while some run the network, the others decode and suppress
_MANY = 8  # pictures that repay setting the engine up for several at once
_LARGE_PIXELS = 20_000_000  # larger pictures are tiled one at a time, which bounds the memory

_Input = ImageLike | Resized | FileError


class _Job(NamedTuple):
    frames: list[Frame | FileError]
    owner: int  # the rank that does it
    work: Future[list[Detections | FileError]] | None


def _raise(error: FileError) -> None:
    raise error


class Detector:
    """Call it on one picture, or `stream` many through it. Several threads may share one."""

    def __init__(self, spec: ModelSpec, engine: Engine, *, quiet: bool = False) -> None:
        self.spec, self.engine = spec, engine
        self._select = Selector(spec, quiet)
        self._tiles = spec.tiling and TileRunner(spec, spec.tiling, engine, self._select)
        self._one_large_picture = threading.Lock()

    @property
    def classes(self) -> tuple[str, ...]:
        return self.spec.classes

    def __repr__(self) -> str:
        return f"<Detector {summary(self.spec)}; {self.engine}>"

    def __call__(self, image: ImageLike, conf: float | None = None) -> Detections:
        """Everything that scores above `conf` in a path, a PIL image or an RGB array. It defaults to the model's."""
        conf = self.spec.threshold if conf is None else conf
        return Frame.of(image).label(self.detect_resized([fit(image, self.spec)], conf)[0], keep_image=True)

    def stream(
        self,
        sources: Sources,
        conf: float | None = None,
        on_error: Callable[[FileError], object] = _raise,
        *,
        keep_images: bool = False,
        team: Team = ALONE,
    ) -> Iterator[Detections]:
        """Detections for each picture or frame, in order and in constant memory.

        `sources` is a file, folder, glob, URL, camera number or image, or any iterable of them. `on_error` lets it pass
        unreadable files. With `keep_images`, the results for frames and arrays hold them, ready to be drawn. The
        members of a `team` share the work, and each gets all the results.
        """
        conf = self.spec.threshold if conf is None else conf
        pending: deque[_Job] = deque()

        def finish(leaving: int) -> Iterator[Detections]:
            while len(pending) > leaving:
                frames, owner, work = pending.popleft()
                for frame, outcome in zip(frames, team.broadcast(work.result() if work else [], owner), strict=True):
                    if isinstance(frame, Frame) and isinstance(outcome, Detections):
                        yield frame.label(outcome, keep_images)
                    elif isinstance(outcome, FileError):
                        on_error(outcome)

        pool = ThreadPoolExecutor(_WORKERS)
        try:
            for turn, (frames, inputs) in enumerate(self._batches(sources, keep_images)):
                live = isinstance(frames[-1], Frame) and frames[-1].live
                if live and team.size > 1:
                    raise LookonceError("a camera or a live stream cannot be shared among processes")
                owner, busy = turn % team.size, turn >= _MANY * team.size and not live
                work = pool.submit(self._detect, inputs, conf, busy) if owner == team.rank else None
                pending.append(_Job(frames, owner, work))
                yield from finish(leaving=0 if live else (_WORKERS + 1) * team.size)
            yield from finish(leaving=0)
        finally:
            pool.shutdown(cancel_futures=True)

    def detect_resized(self, batch: Sequence[Resized], conf: float, busy: bool = False) -> list[Detections]:
        """The same for pictures that `fit` has prepared."""
        if self._tiles:
            return self._tiles.detect(batch, conf, busy)
        if self.spec.trims and self.engine.any_size:
            batch = [trim(resized, self.spec.stride) for resized in batch]
        found: dict[int, Detections] = {}
        for shape in {resized.pixels.shape for resized in batch}:
            alike = [index for index, resized in enumerate(batch) if resized.pixels.shape == shape]
            pixels = np.stack([batch[index].pixels for index in alike])
            for index, each in zip(alike, self.engine.candidates(pixels, self._select.floor(conf), busy), strict=True):
                found[index] = self._select(each, batch[index].placement, pixels[0].size, conf)
        return [found[index] for index in range(len(batch))]

    def _batches(self, sources: Sources, keep_images: bool) -> Iterator[tuple[list[Frame | FileError], list[_Input]]]:
        frames: list[Frame | FileError] = []
        inputs: list[_Input] = []
        batch = 1 if self._tiles else self.engine.batch  # the tiles of one picture make their own batches
        for frame in frames_of(sources):
            if isinstance(frame, Frame) and frame.source is None:
                # The caller may refill an array or close an image once we ask for the next, so it is read now.
                frame = frame._replace(image=np.array(read_image(frame.image))) if keep_images else frame
                inputs.append(fit(frame.image, self.spec))
            else:
                inputs.append(frame if isinstance(frame, FileError) else frame.image)
            frames.append(frame)
            if len(frames) == batch or (isinstance(frame, Frame) and frame.live):
                yield frames, inputs
                frames, inputs = [], []
        if frames:
            yield frames, inputs

    def _detect(self, inputs: list[_Input], conf: float, busy: bool) -> list[Detections | FileError]:
        with self._one_large_picture if self._tiles and any(map(_is_large_file, inputs)) else nullcontext():
            ready = [self._resized(each) for each in inputs]
            found = iter(self.detect_resized([each for each in ready if isinstance(each, Resized)], conf, busy))
            return [each if isinstance(each, FileError) else next(found) for each in ready]

    def _resized(self, image: _Input) -> Resized | FileError:
        try:
            return image if isinstance(image, Resized | FileError) else fit(image, self.spec)
        except FileError as error:
            return error


def _is_large_file(image: _Input) -> bool:
    try:
        return isinstance(image, str | PathLike) and math.prod(read_header(Path(image))[0]) > _LARGE_PIXELS
    except FileError:  # decoding it will report that
        return False
