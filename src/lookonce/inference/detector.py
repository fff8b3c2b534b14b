"""A model that is ready to use: pictures in, detections out."""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from PIL import Image

from lookonce import boxes as geometry
from lookonce.boxes import Floats
from lookonce.catalogue import ModelChoice, open_model, summary
from lookonce.detections import Detections
from lookonce.errors import FileError, LookonceError
from lookonce.files import PathLike
from lookonce.images import ImageLike, find_images, read_image
from lookonce.inference.engine import Engine, open_engine
from lookonce.inference.nms import MIN_VOTER_SCORE, suppress, vote
from lookonce.resize import Fitted, Placement, fit
from lookonce.spec import ModelSpec

log = logging.getLogger(__name__)

DEFAULT_CONF = 0.25
MAX_CANDIDATES = 30_000  # pairs of a box and a class that enter NMS, for one image
_WORKERS = 3  # while one thread runs the network, the others decode and suppress


class Detector:
    """Call it on one picture, or `stream` many through it. Several threads may share one."""

    def __init__(self, spec: ModelSpec, engine: Engine, *, quiet: bool = False) -> None:
        self.spec, self.engine = spec, engine
        self._strides = np.concatenate([np.full(s.rows * s.columns * s.boxes, s.cell_size) for s in spec.scales])
        self._said_cut = quiet

    @property
    def classes(self) -> tuple[str, ...]:
        return self.spec.classes

    def __repr__(self) -> str:
        return f"<Detector {summary(self.spec)}; {self.engine}>"

    def __call__(self, image: ImageLike, conf: float = DEFAULT_CONF) -> Detections:
        """Everything that scores above `conf` in a path, a PIL image or an RGB array."""
        source = os.fspath(image) if isinstance(image, str | os.PathLike) else None
        return self.detect_fitted([fit(read_image(image), self.spec)], conf, source)[0]

    def stream(
        self,
        sources: ImageLike | Iterable[ImageLike],
        conf: float = DEFAULT_CONF,
        on_error: Callable[[FileError], object] | None = None,
    ) -> Iterator[Detections]:
        """Detections for each picture, file or folder's file, in order. `on_error` lets it pass unreadable files."""
        with ThreadPoolExecutor(_WORKERS) as pool:
            pending: deque[Future[Detections]] = deque()

            def finish(leaving: int) -> Iterator[Detections]:
                while len(pending) > leaving:
                    try:
                        yield pending.popleft().result()
                    except FileError as error:
                        if on_error is None:
                            raise
                        on_error(error)

            for image in _each_image(sources):
                # A camera loop may refill one array for every frame, so the worker gets a copy.
                pending.append(pool.submit(self, image.copy() if isinstance(image, np.ndarray) else image, conf))
                yield from finish(leaving=_WORKERS)
            yield from finish(leaving=0)

    def detect_fitted(self, batch: list[Fitted], conf: float, source: str | None = None) -> list[Detections]:
        """The same for pictures that are already at the model's size."""
        if not 0 <= conf <= 1:
            raise LookonceError(f"conf {conf} should be from 0 to 1")
        outputs = zip(*self.engine(np.stack([fitted.pixels for fitted in batch])), batch, strict=True)
        return [self._select(boxes, scores, fitted.placement, conf, source) for boxes, scores, fitted in outputs]

    def _select(
        self, boxes: Floats, scores: Floats, placement: Placement, conf: float, source: str | None
    ) -> Detections:
        flat, voting = scores.ravel(), self.spec.nms.kind == "vote"
        # Weak boxes vote too, so that a box does not move when the threshold does.
        candidates = np.flatnonzero(flat > (min(conf, MIN_VOTER_SCORE) if voting else conf))
        if len(candidates) > MAX_CANDIDATES:
            if not self._said_cut and np.count_nonzero(flat > conf) > MAX_CANDIDATES:
                self._said_cut = True
                log.warning(
                    "Over %d boxes in a picture score above %g; only that many enter NMS.", MAX_CANDIDATES, conf
                )
            candidates = candidates[np.argpartition(-flat[candidates], MAX_CANDIDATES)[:MAX_CANDIDATES]]
        rows, class_ids = np.divmod(candidates, scores.shape[1])
        found, scores = placement.to_source(boxes[rows]), flat[candidates]
        # As in Darknet, NMS sees unclipped boxes in fractions of the picture. That matters for its distance term.
        kept = np.flatnonzero(scores > conf)
        relative = np.divide(found[kept], placement.source * 2, dtype=np.float32)
        kept = kept[suppress(relative, scores[kept], class_ids[kept], self.spec.nms)]
        found = geometry.clip(vote(found, scores, class_ids, kept) if voting else found, placement.source)
        kept = kept[(geometry.sizes(found[kept]) > 0).all(1)]
        best = np.minimum(scores[kept], 1)  # YOLOv1's scores have no upper bound
        strides = self._strides[rows[kept]]
        return Detections(found[kept], best, class_ids[kept], strides, self.classes, *placement.source, source)


def _each_image(sources: ImageLike | Iterable[ImageLike]) -> Iterator[ImageLike]:
    single = isinstance(sources, str | os.PathLike | Image.Image) or (
        isinstance(sources, np.ndarray) and sources.ndim < 4
    )
    for source in [sources] if single else sources:  # type: ignore[union-attr]
        yield from find_images([source]) if isinstance(source, str | os.PathLike) else [source]  # type: ignore[misc]


def load(
    model: PathLike,
    *,
    weights: PathLike | None = None,
    cfg: PathLike | None = None,
    names: PathLike | None = None,
    size: int | str | tuple[int, int] | None = None,
    resize: str | None = None,
    nms: str | None = None,
    iou: float | None = None,
    settings: Mapping[str, object] | None = None,
    engine: str | None = None,
    device: str | None = None,
    precision: str | None = None,
) -> Detector:
    """Open a checkpoint, a run folder or Darknet files. The options are those of `lookonce predict`."""
    checkpoint = open_model(ModelChoice(model, weights, cfg, names, size, resize, nms, iou, settings or {}))
    if not checkpoint.complete:
        raise LookonceError(f"{model} has no trained weights; train it first, or give Darknet weights with --weights")
    detector = Detector(checkpoint.spec, open_engine(checkpoint, engine, device, precision))
    log.info("%s; %s", summary(detector.spec), detector.engine)
    return detector
