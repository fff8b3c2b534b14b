"""Frames from video files, cameras and network streams."""

import logging
import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from lookonce.decoding import check_size
from lookonce.errors import FileError
from lookonce.images import Pixels
from lookonce.inference.tracking.clips import USUAL_RATE

log = logging.getLogger(__name__)

SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".ts", ".mts", ".wmv", ".flv", ".3gp", ".gif"}
)
SCHEMES = frozenset({"http", "https", "rtsp", "rtsps", "rtmp", "rtmps", "rtp", "tcp", "udp", "srt"})
_TIMEOUT_MS = 15_000
_MAX_RATE = 1000.0  # some streams report no rate, or that of their clock

# FFmpeg would print its own complaints beside ours, with any password that a URL holds.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


class VideoFrame(NamedTuple):
    pixels: Pixels  # upright RGB
    number: int  # from 0, counting skipped and dropped frames too
    seconds: float


class Video:
    """A file, a URL or a camera's number. A live one gives its newest frame, and drops those that came meanwhile."""

    def __init__(self, source: Path | str | int, stride: int = 1) -> None:
        self.name, self._stride = name_of(source), stride
        with opencv_silenced():
            if isinstance(source, int):
                self._capture = cv2.VideoCapture(source)
            else:
                # FFmpeg would take the start of a relative name such as "12:30.mp4" for a protocol.
                address = source if isinstance(source, str) else str(source.absolute())
                limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, _TIMEOUT_MS, cv2.CAP_PROP_READ_TIMEOUT_MSEC, _TIMEOUT_MS]
                self._capture = cv2.VideoCapture(utf8_name(address), cv2.CAP_FFMPEG, limits)
        if not self._capture.isOpened():
            raise FileError(self.name, "is not a readable video" if isinstance(source, Path) else "cannot be opened")
        sides = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT
        check_size(self.name, *(int(self._capture.get(side)) for side in sides))
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        rate = self._capture.get(cv2.CAP_PROP_FPS)
        self.rate = rate if 0 < rate <= _MAX_RATE else USUAL_RATE
        self.length = int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT))  # an estimate in some containers
        self.live = not isinstance(source, Path) and self.length <= 0

    def __iter__(self) -> Iterator[VideoFrame]:
        last = None
        for last in _newest(self._every()) if self.live else self._every():
            yield last
        if last is None:
            raise FileError(self.name, "has no frames that can be decoded")
        reached = max(last.seconds, last.number / self.rate) + (self._stride - 1) / self.rate
        if not self.live and reached + 1 < (promised := self.length / self.rate):
            log.warning("%s: its frames end at %.1f s of %.1f; it may be cut short", self.name, last.seconds, promised)

    def frame(self, number: int) -> Pixels:
        """One frame of a file, after which the video is closed."""
        self._capture.set(cv2.CAP_PROP_POS_FRAMES, number)
        if (frame := next(self._every(), None)) is None:
            raise FileError(self.name, f"has no frame {number} that can be decoded")
        return frame.pixels

    def _every(self) -> Iterator[VideoFrame]:
        start, number = time.monotonic(), 0
        try:
            while (bgr := self._capture.read()[1]) is not None:
                seconds = time.monotonic() - start if self.live else self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                yield VideoFrame(np.asarray(bgr, np.uint8)[..., ::-1], number, seconds)
                number += self._stride
                if not all(self._capture.grab() for _ in range(self._stride - 1)):
                    break
        finally:
            self._capture.release()


def _newest(frames: Iterator[VideoFrame]) -> Iterator[VideoFrame]:
    """A thread reads all the time, so that frames never queue up in the source."""
    changed, done = threading.Condition(), threading.Event()
    waiting: list[VideoFrame] = []

    def read() -> None:
        try:
            for frame in frames:
                with changed:
                    waiting[:] = [frame]
                    changed.notify()
                if done.is_set():
                    break
        finally:
            with changed:
                done.set()
                changed.notify()

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    try:
        while True:
            with changed:
                changed.wait_for(lambda: waiting or done.is_set())
                if not waiting:
                    return
                frame = waiting.pop()
            yield frame
    finally:
        done.set()
        reader.join()


def is_video(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def name_of(source: Path | str | int) -> str:
    """What results and messages call a source. A URL's user, password and query may be secrets, and are left out."""
    if not isinstance(source, str):
        return str(source) if isinstance(source, Path) else f"camera {source}"
    scheme, slashes, rest = source.partition("://") if "://" in source else ("", "", source)
    login, _, place = rest.rpartition("@")
    if "?" in login:  # either a password holds the ?, or a query holds the @
        return f"{scheme}{slashes}…"
    return scheme + slashes + re.sub(r"(?i)(pass\w*|pwd|token|key)=[^&/]*", r"\1=", place.partition("?")[0])


@contextmanager
def opencv_silenced() -> Iterator[None]:
    level = cv2.utils.logging.setLogLevel(0)
    try:
        yield
    finally:
        cv2.utils.logging.setLogLevel(level)


def utf8_name(name: str) -> str:
    """OpenCV crashes on a file name that is not valid Unicode."""
    try:
        name.encode()
    except UnicodeEncodeError:
        raise FileError(name, "has a name that is not UTF-8, which the video library cannot open") from None
    return name
