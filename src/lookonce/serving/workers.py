"""The threads that run the detector for a server, behind a queue of bounded length."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
from starlette.exceptions import HTTPException

from lookonce.decoding import TOO_LARGE
from lookonce.detections import Detections
from lookonce.errors import FileError
from lookonce.images import read_header
from lookonce.inference.detector import LARGE_PIXELS, WORKERS, Detector
from lookonce.inference.engine import CORES, MAX_SIDE_BY_SIDE
from lookonce.resize import fit
from lookonce.serving.limits import Limits

# With this many pictures queued, a core for each is faster than all cores for one.
_BUSY_QUEUE = min(CORES, MAX_SIDE_BY_SIDE)


def overloaded() -> HTTPException:
    return HTTPException(503, "the server is busy; try again shortly", {"Retry-After": "1"})


class Workers:
    def __init__(self, detector: Detector, limits: Limits) -> None:
        self._detector, self._limits = detector, limits
        self._pool = ThreadPoolExecutor(WORKERS)
        self._queued = 0  # only the event loop changes it
        self._one_large_picture = threading.Lock()
        # An engine prepares each of its two modes on first use, which no client should have to wait for.
        blank = fit(np.zeros((32, 32, 3), np.uint8), detector.spec)
        for busy in (False, True):
            detector.detect_resized([blank], 1, busy)

    def check_room(self) -> None:
        if self._queued >= self._limits.queue:
            raise overloaded()

    async def detect(self, picture: bytes, conf: float, class_ids: list[int] | None) -> Detections:
        self.check_room()
        self._queued += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._pool, self._detect, picture, conf, class_ids)
        except FileError as error:
            if error.reason == TOO_LARGE:
                raise self._too_many_pixels() from None
            raise HTTPException(400, f"the upload {error.reason}") from None
        finally:
            self._queued -= 1

    def _detect(self, picture: bytes, conf: float, class_ids: list[int] | None) -> Detections:
        (width, height), _ = read_header(picture)
        if width * height > self._limits.megapixels * 10**6:
            raise self._too_many_pixels()
        with self._one_large_picture if width * height > LARGE_PIXELS else nullcontext():
            resized = fit(picture, self._detector.spec)
            return self._detector.detect_resized([resized], conf, self._queued >= _BUSY_QUEUE, class_ids)[0]

    def _too_many_pixels(self) -> HTTPException:
        return HTTPException(413, f"the picture has more than the limit of {self._limits.megapixels:g} million pixels")
