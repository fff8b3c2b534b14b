"""Frames into a video file.

OpenCV's wheels have no H.264 encoder, and the packages that bring one bundle x264, which is under the GPL. So H.264
comes from the user's own `ffmpeg` program, where there is one, and OpenCV's encoders are the fallback.
"""

import logging
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import cv2

from lookonce.boxes import Size
from lookonce.errors import FileError
from lookonce.images import Pixels
from lookonce.inference.video import opencv_silenced, utf8_name

log = logging.getLogger(__name__)

SUFFIXES = ".mp4", ".mov", ".mkv", ".avi", ".webm"
_KEY_FRAME_SECONDS = 4
# An ordinary MP4's index grows in memory and is written last, so a power cut would lose a whole recording.
_FRAGMENTED = "frag_keyframe+empty_moov"


def default_suffix(live: bool) -> str:
    """OpenCV cannot write a fragmented MP4, so its recordings are Matroska, which also plays if it was never closed."""
    return ".mkv" if live and not _ffmpeg_for(".mp4") else ".mp4"


class VideoWriter:
    """VP8 in a .webm file. In the others, H.264 if `ffmpeg` is installed, and else MPEG-4 Part 2."""

    def __init__(self, path: Path, rate: float, size: Size, live: bool = False) -> None:
        self._path, self._name = path, utf8_name(str(path.absolute()))
        self._size, self._written = (size[0] + size[0] % 2, size[1] + size[1] % 2), 0
        self._first: int | None = None
        program = _ffmpeg_for(path.suffix)
        self._encoder = _Ffmpeg(program, path, rate, self._size, live) if program else _OpenCv(path, rate, self._size)

    def write(self, pixels: Pixels, number: int) -> None:
        """The picture is repeated for any frames dropped before it, so that the video keeps its timing."""
        sized = pixels if pixels.shape[1::-1] == self._size else cv2.resize(pixels, self._size)
        converted = cv2.cvtColor(sized, self._encoder.conversion)
        if self._first is None:
            self._first = number
        while self._written <= number - self._first:
            self._written += 1
            if not self._encoder.write(converted):
                raise FileError(self._path, "cannot be written; the disk may be full")

    def close(self) -> None:
        """Encoders do not report every failed write, so the file's frames are counted."""
        complaint = self._encoder.close()
        with opencv_silenced():
            undecoded = cv2.VideoCapture(self._name, cv2.CAP_FFMPEG, [cv2.CAP_PROP_FORMAT, -1])
            kept = sum(1 for _ in iter(undecoded.grab, False))
            undecoded.release()
        if not kept:
            self._path.unlink(missing_ok=True)
        if complaint or kept < self._written:
            reason = f"ffmpeg said: {complaint}" if complaint else "the disk may be full"
            raise FileError(self._path, f"only {kept} of {self._written} frames were written; {reason}")


class _Ffmpeg:
    conversion = cv2.COLOR_RGB2YUV_I420  # by BT.601, which the file must say or players would guess BT.709

    def __init__(self, program: str, path: Path, rate: float, size: Size, live: bool) -> None:
        frames = f"-f rawvideo -pix_fmt yuv420p -colorspace smpte170m -s {size[0]}x{size[1]} -r {rate} -i -"
        codec = f"-c:v {_ffmpeg_codec(path.suffix)} -colorspace smpte170m -g {_key_frame_interval(rate)}"
        if _is_webm(path.suffix):
            codec += f" -deadline realtime -cpu-used 12 -b:v {_bit_rate(size, rate)}"
        else:  # the fastest preset, with two of the tools that it drops, which save a fifth of the size at little cost
            codec += " -preset ultrafast -x264-params cabac=1:deblock=1 -crf 29"
        if path.suffix.lower() in (".mp4", ".mov"):
            codec += f" -movflags {_FRAGMENTED if live else 'faststart'}"
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [program, "-v", "error", "-n", *frames.split(), *codec.split(), f"file:{path.absolute()}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=self._errors,
            # Ctrl-C must not reach ffmpeg, which has the last frames still to come.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def write(self, frame: cv2.typing.MatLike) -> bool:
        assert self._process.stdin is not None
        try:
            self._process.stdin.write(frame.data)
        except OSError:  # ffmpeg has stopped, and `close` says why
            return False
        return True

    def close(self) -> str:
        with suppress(OSError):
            self._process.communicate()
        with self._errors as errors:
            errors.seek(0)
            return errors.readline().decode(errors="replace").strip() if self._process.wait() else ""


class _OpenCv:
    conversion = cv2.COLOR_RGB2BGR

    def __init__(self, path: Path, rate: float, size: Size) -> None:
        code = cv2.VideoWriter.fourcc(*("VP80" if _is_webm(path.suffix) else "mp4v"))
        rate = round(rate, 3 if rate < 65 else 1)  # MPEG-4 keeps the rate as a fraction of 16-bit numbers
        arguments = str(path.absolute()), cv2.CAP_FFMPEG, code, rate, size
        settings = [cv2.VIDEOWRITER_PROP_BITRATE, _bit_rate(size, rate)]
        settings += [cv2.VIDEOWRITER_PROP_GOP_SIZE, _key_frame_interval(rate)]
        self._writer = cv2.VideoWriter()
        with _without_stderr():
            if not self._writer.open(*arguments, settings):
                raise FileError(path, "cannot be written as a video")
        if _is_webm(path.suffix):
            log.info("Without the ffmpeg program, writing WebM is about 15 times slower than writing MP4.")
        else:
            log.info("%s will play in VLC and the like. For one that plays in browsers too, install ffmpeg.", path.name)

    def write(self, frame: cv2.typing.MatLike) -> bool:
        with opencv_silenced():
            return self._writer.write(frame) is not False  # OpenCV 4 returns None, whatever happened

    def close(self) -> str:
        self._writer.release()
        return ""


def _is_webm(suffix: str) -> bool:
    return suffix.lower() == ".webm"


def _ffmpeg_codec(suffix: str) -> str:
    return "libvpx" if _is_webm(suffix) else "libx264"


def _ffmpeg_for(suffix: str) -> str | None:
    """The program, if it is installed and has the encoder for this kind of file."""
    program = shutil.which("ffmpeg")
    return program if program and f" {_ffmpeg_codec(suffix)} " in _ffmpeg_encoders(program) else None


@cache
def _ffmpeg_encoders(program: str) -> str:
    """Its list of them, which is empty if it does not run."""
    try:
        return subprocess.check_output([program, "-v", "quiet", "-encoders"], text=True)
    except OSError, subprocess.CalledProcessError:
        return ""


def _bit_rate(size: Size, rate: float) -> int:
    """6 Mbit/s for 1080p at 25 frames a second. Smaller pictures and lower rates need more bits for each pixel."""
    return round(6e6 * (size[0] * size[1] * rate / (1920 * 1080 * 25)) ** 0.7)


def _key_frame_interval(rate: float) -> int:
    return max(1, round(_KEY_FRAME_SECONDS * rate))


@contextmanager
def _without_stderr() -> Iterator[None]:
    """OpenCV wrongly prints that WebM lacks VP8."""
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
