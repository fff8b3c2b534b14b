"""From whatever a user points at to a sequence of frames."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple, TypeGuard

import numpy as np
from PIL import Image

from lookonce.detections import Detections
from lookonce.errors import FileError, LookonceError
from lookonce.files import walk
from lookonce.images import ImageLike, is_image
from lookonce.inference import video

Source = ImageLike | int
Sources = Source | Iterable[Source]


class Frame(NamedTuple):
    """A picture, or a frame of a video, that may not be decoded yet."""

    image: ImageLike
    source: str | None
    number: int | None = None
    seconds: float | None = None
    rate: float | None = None
    live: bool = False
    stride: int = 1

    @classmethod
    def of(cls, image: ImageLike) -> Frame:
        return cls(image, os.fspath(image) if isinstance(image, str | os.PathLike) else None)

    def label(self, found: Detections, keep_image: bool) -> Detections:
        """`found` with this frame's source, number and time."""
        image = self.image if keep_image or isinstance(self.image, str | os.PathLike) else None
        return replace(
            found,
            source=self.source,
            frame=self.number,
            seconds=self.seconds,
            frame_rate=self.rate,
            frame_stride=self.stride,
            live=self.live,
            image=image,
        )


def frames_of(sources: Sources, stride: int = 1) -> Iterator[Frame | FileError]:
    """A source that cannot be found or opened is yielded as an error, so that the caller can go on to the next.

    Of a video, every `stride`th frame is taken.
    """
    if not isinstance(stride, int | np.integer) or stride < 1:
        raise LookonceError(f"stride {stride} should be a whole number from 1 up")
    single = isinstance(sources, str | int | bytes | bytearray | os.PathLike | Image.Image)
    single = single or not isinstance(sources, Iterable) or (isinstance(sources, np.ndarray) and sources.ndim < 4)
    for source in [sources] if single else sources:  # type: ignore[union-attr]
        if not isinstance(source, str | int | os.PathLike):
            yield Frame.of(source)  # type: ignore[arg-type]
            continue
        try:
            places = find_sources([source])
        except FileError as error:
            yield error
            continue
        for place in places:
            if is_picture_file(place):
                yield Frame.of(place)
                continue
            try:
                clip = video.Video(place, stride)
                for pixels, number, seconds in clip:
                    yield Frame(pixels, clip.name, number, seconds, clip.rate, clip.live, stride)
            except FileError as error:
                yield error


def find_sources(sources: Iterable[str | int | os.PathLike[str]]) -> list[Path | str | int]:
    """Files as paths, URLs as text and cameras as numbers. An existing file or folder takes precedence."""
    found: list[Path | str | int] = []
    for source in sources:
        text = str(source) if isinstance(source, int) else os.fspath(source)
        if not isinstance(source, int) and os.path.exists(text):  # noqa: PTH110, for which "" is not the current folder
            found += _files_in(Path(text))
        elif text.isdecimal() and len(text) < 4 and not isinstance(source, os.PathLike):
            found.append(int(text))
        elif "://" in text:
            if text.partition("://")[0].lower() not in video.SCHEMES:
                raise LookonceError(f"{video.name_of(text)}: a URL starts with {', '.join(sorted(video.SCHEMES))}")
            found.append(text)
        elif matches := [path for path in _matches(text) if _is_media(path)]:
            found += sorted(matches, key=_natural_order)
        else:
            name = video.name_of(text) if re.search(r":.*@", text) else text  # a URL with a mistyped scheme
            raise FileError(name, "matches no picture or video" if "*" in text else "no such file or folder")
    return found


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if files := [file for file in walk(path) if _is_media(file)]:
        return sorted(files, key=_natural_order)
    raise FileError(path, "holds no pictures or videos")


def _natural_order(path: Path) -> list[list[str | int]]:
    """Puts frame2.jpg before frame10.jpg, so that the frames of a clip are tracked in order."""
    return [[int(piece) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", part)] for part in path.parts]


def _matches(pattern: str) -> list[Path]:
    """Brackets are common in file names, so only * and ? are wildcards."""
    parts = Path(pattern.replace("[", "[[]")).parts
    if "**" not in parts:
        return sorted(map(Path, glob.glob(pattern.replace("[", "[[]"))))  # noqa: PTH207
    # The glob module's ** would follow loops of links, and would match our own drawn pictures.
    start = parts.index("**")
    tops = [top for top in map(Path, glob.glob(str(Path(*parts[:start])))) if top.is_dir()]  # noqa: PTH207
    return sorted(file for top in tops for file in walk(top) if _fits(file.relative_to(top).parts, parts[start:]))


def _fits(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    """Whether a path's parts match a pattern's, in which ** stands for any number of them."""
    if not parts or not pattern:
        return not parts and not pattern
    if pattern[0] == "**":
        return any(_fits(parts[skipped:], pattern[1:]) for skipped in range(len(parts) + 1))
    return fnmatch(parts[0], pattern[0]) and _fits(parts[1:], pattern[1:])


def is_picture_file(place: Path | str | int) -> TypeGuard[Path]:
    return isinstance(place, Path) and not video.is_video(place)


def _is_media(path: Path) -> bool:
    return is_image(path) or video.is_video(path)
