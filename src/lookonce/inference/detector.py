"""A model that is ready to use: pictures in, detections out."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, overload

import numpy as np

from lookonce.catalogue import summary
from lookonce.detections import Detections
from lookonce.errors import FileError, LookonceError
from lookonce.images import ImageLike, read_header, read_image, swap_red_and_blue
from lookonce.inference.engine import CORES, MAX_SIDE_BY_SIDE, Engine
from lookonce.inference.selection import Selector
from lookonce.inference.sources import Frame, Sources, frames_of
from lookonce.inference.tiles import TileRunner
from lookonce.inference.tracking.counting import ObjectCounter
from lookonce.inference.tracking.regions import Points
from lookonce.inference.tracking.tracker import WEAK_SCORE, Tracker
from lookonce.names import Classes, find_class_ids
from lookonce.resize import Resized, fit, trim
from lookonce.spec import ForeignSpec, ModelSpec
from lookonce.team import ALONE, Team

WORKERS = min(CORES, 2 * MAX_SIDE_BY_SIDE) + 1  # while some run the network, the others decode and suppress
_MANY = 8  # pictures that repay setting the engine up for several at once
LARGE_PIXELS = 20_000_000  # larger pictures are tiled one at a time, which bounds the memory

Images = list[ImageLike] | tuple[ImageLike, ...]
_Input = ImageLike | Resized | FileError


class _Options(NamedTuple):
    conf: float
    class_ids: list[int] | None
    bgr: bool

    def in_rgb(self, frame: Frame) -> Frame:
        """`bgr` is about the caller's own arrays. The frames of a video are RGB already."""
        return frame._replace(image=swap_red_and_blue(frame.image)) if self.bgr and frame.source is None else frame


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

    @overload
    def __call__(
        self, image: ImageLike, conf: float | None = None, *, classes: Classes | None = None, bgr: bool = False
    ) -> Detections: ...

    @overload
    def __call__(
        self, image: Images, conf: float | None = None, *, classes: Classes | None = None, bgr: bool = False
    ) -> list[Detections]: ...

    def __call__(
        self, image: ImageLike | Images, conf: float | None = None, *, classes: Classes | None = None, bgr: bool = False
    ) -> Detections | list[Detections]:
        """What is in a path, a picture file's bytes, a PIL image or an array. A list of them gives a list.

        `conf` is the score to exceed, and defaults to the model's. `classes` are the names or ids to keep. `bgr` says
        that arrays are in OpenCV's channel order, and not RGB.
        """
        options = self._options(conf, classes, bgr)
        if isinstance(image, list | tuple):
            frames = [Frame.of(each) for each in image]
            results = self._results(frames, options, _raise, keep_images=False, team=ALONE)
            return [options.in_rgb(frame).label(found, True) for frame, found in zip(frames, results, strict=True)]
        frame = options.in_rgb(Frame.of(image))
        (found,) = self.detect_resized([fit(frame.image, self.spec)], options.conf, class_ids=options.class_ids)
        return frame.label(replace(found, bgr=bgr), keep_image=True)

    def stream(
        self,
        sources: Sources,
        conf: float | None = None,
        on_error: Callable[[FileError], object] = _raise,
        *,
        classes: Classes | None = None,
        bgr: bool = False,
        keep_images: bool = False,
        stride: int = 1,
        team: Team = ALONE,
    ) -> Iterator[Detections]:
        """Detections for each picture or frame, in order and in constant memory.

        `sources` is a file, folder, glob, URL, camera number or image, or any iterable of them. `on_error` lets it pass
        unreadable files. With `keep_images`, the results for frames and arrays hold them, ready to be drawn. The
        members of a `team` share the work, and each gets all the results. Of a video, every `stride`th frame is taken.
        """
        return self._results(frames_of(sources, stride), self._options(conf, classes, bgr), on_error, keep_images, team)

    def track(
        self,
        sources: Sources,
        conf: float | None = None,
        *,
        classes: Classes | None = None,
        lines: Iterable[Points] = (),
        polygons: Iterable[Points] = (),
        **stream_options: Any,
    ) -> Iterator[Detections]:
        """As `stream`, with `track_ids`, and with `counts` of the objects, at each of `lines` and in `polygons`."""
        options = self._options(conf, classes, bgr=False)
        tracker, counter = Tracker(options.conf), ObjectCounter(lines, polygons, options.class_ids)
        # Every class is tracked, so that a lorry which looks like a car for a few frames is not counted as one.
        results = self.stream(sources, min(options.conf, WEAK_SCORE), **stream_options)
        return (counter(tracker(found)) for found in results)

    def detect_resized(
        self, batch: Sequence[Resized], conf: float, busy: bool = False, class_ids: Sequence[int] | None = None
    ) -> list[Detections]:
        """The same for pictures that `fit` has prepared. Classes outside `class_ids` never enter NMS."""
        if self._tiles:
            return self._tiles.detect(batch, conf, busy, class_ids)
        if self.spec.trims and self.engine.any_size:
            batch = [trim(resized, self.spec.stride) for resized in batch]
        found: dict[int, Detections] = {}
        for shape in {resized.pixels.shape for resized in batch}:
            alike = [index for index, resized in enumerate(batch) if resized.pixels.shape == shape]
            pixels = np.stack([batch[index].pixels for index in alike])
            for index, each in zip(alike, self.engine.candidates(pixels, self._select.floor(conf), busy), strict=True):
                wanted = self._select.of_wanted_classes(each, class_ids)
                found[index] = self._select(wanted, batch[index].placement, pixels[0].size, conf)
        return [found[index] for index in range(len(batch))]

    def for_scoring(self) -> Detector:
        """Another maker's model is scored on every class of each box, as ours are, and as Ultralytics scores it."""
        if isinstance(self.spec, ForeignSpec):
            return Detector(replace(self.spec, best_class_only=False), self.engine)
        return self

    def _options(self, conf: float | None, classes: Classes | None, bgr: bool) -> _Options:
        class_ids = None if classes is None else find_class_ids(classes, self.classes)
        return _Options(self.spec.threshold if conf is None else conf, class_ids, bgr)

    def _results(
        self,
        all_frames: Iterable[Frame | FileError],
        options: _Options,
        on_error: Callable[[FileError], object],
        keep_images: bool,
        team: Team,
    ) -> Iterator[Detections]:
        pending: deque[_Job] = deque()

        def finish(leaving: int) -> Iterator[Detections]:
            while len(pending) > leaving:
                frames, owner, work = pending.popleft()
                for frame, outcome in zip(frames, team.broadcast(work.result() if work else [], owner), strict=True):
                    if isinstance(frame, Frame) and isinstance(outcome, Detections):
                        yield frame.label(replace(outcome, bgr=options.bgr), keep_images)
                    elif isinstance(outcome, FileError):
                        on_error(outcome)

        pool = ThreadPoolExecutor(WORKERS)
        try:
            for turn, (frames, inputs) in enumerate(self._batches(all_frames, options, keep_images)):
                live = isinstance(frames[-1], Frame) and frames[-1].live
                if live and team.size > 1:
                    raise LookonceError("a camera or a live stream cannot be shared among processes")
                owner, busy = turn % team.size, turn >= _MANY * team.size and not live
                work = pool.submit(self._detect, inputs, options, busy) if owner == team.rank else None
                pending.append(_Job(frames, owner, work))
                yield from finish(leaving=0 if live else (WORKERS + 1) * team.size)
            yield from finish(leaving=0)
        finally:
            pool.shutdown(cancel_futures=True)

    def _batches(
        self, all_frames: Iterable[Frame | FileError], options: _Options, keep_images: bool
    ) -> Iterator[tuple[list[Frame | FileError], list[_Input]]]:
        frames: list[Frame | FileError] = []
        inputs: list[_Input] = []
        batch = 1 if self._tiles else self.engine.batch  # the tiles of one picture make their own batches
        for frame in all_frames:
            if isinstance(frame, Frame) and frame.source is None and not isinstance(frame.image, bytes):
                # The caller may refill an array or close an image once we ask for the next, so it is read now.
                frame = options.in_rgb(frame)
                inputs.append(self._resized(frame.image))
                if keep_images and isinstance(inputs[-1], Resized):
                    frame = frame._replace(image=np.array(read_image(frame.image)))
            else:
                inputs.append(frame if isinstance(frame, FileError) else frame.image)
            frames.append(frame)
            if len(frames) == batch or (isinstance(frame, Frame) and frame.live):
                yield frames, inputs
                frames, inputs = [], []
        if frames:
            yield frames, inputs

    def _detect(self, inputs: list[_Input], options: _Options, busy: bool) -> list[Detections | FileError]:
        with self._one_large_picture if self._tiles and any(map(_is_large_file, inputs)) else nullcontext():
            ready = [self._resized(each) for each in inputs]
            readable = [each for each in ready if isinstance(each, Resized)]
            found = iter(self.detect_resized(readable, options.conf, busy, options.class_ids))
            return [each if isinstance(each, FileError) else next(found) for each in ready]

    def _resized(self, image: _Input) -> Resized | FileError:
        try:
            return image if isinstance(image, Resized | FileError) else fit(image, self.spec)
        except FileError as error:
            return error


def _is_large_file(image: _Input) -> bool:
    try:
        file = Path(image) if isinstance(image, str | PathLike) else image
        return isinstance(file, Path | bytes) and math.prod(read_header(file)[0]) > LARGE_PIXELS
    except FileError:  # decoding it will report that
        return False
