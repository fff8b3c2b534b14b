"""The photos in a folder, and the frames that its videos offer."""

import logging
import math
from dataclasses import dataclass
from pathlib import Path

from lookonce.data.readers.confirmed import RealPaths
from lookonce.errors import FileError
from lookonce.files import walk
from lookonce.images import ImageLike, is_image
from lookonce.inference.video import Video, is_video

log = logging.getLogger(__name__)

FRAMES_FOLDER = "frames"
_SECONDS_APART = 1.0
_MAX_FRAMES = 300  # of one video


@dataclass(frozen=True)
class Photo:
    """A picture file, or a frame of a video that becomes one when it is confirmed."""

    path: Path
    video: Path | None = None
    frame: int = 0

    @property
    def file(self) -> Path:
        """The file that its pixels come from now."""
        return self.path if self.video is None or self.path.exists() else self.video

    def image(self) -> ImageLike:
        return self.path if self.file == self.path else Video(self.file).frame(self.frame)


def find_photos(source: Path) -> tuple[Path, list[Photo]]:
    """The folder that gets the labels, and its photos. For a single video, that is the folder of frames beside it."""
    if not source.exists():
        raise FileError(source, "no such folder")
    root, frames = source.resolve(), []
    if source.is_file() and is_video(source):
        frames = _frames_of(source.parent.resolve() / source.name)
        root = frames[0].path.parent
        root.mkdir(exist_ok=True)
    elif not source.is_dir():
        raise FileError(source, "is not a folder or a video; give the folder that holds the photos")
    media = [file for file in walk(root) if is_image(file) or is_video(file)]
    inside = [
        file for file in map(RealPaths(), media) if file.is_relative_to(root) and file.resolve().is_relative_to(root)
    ]
    if outside := len(media) - len(inside):
        log.warning("Files that are links to somewhere outside %s are not shown: %d.", source, outside)
    for video in (file for file in inside if not is_image(file)):
        try:
            frames += _frames_of(video)
        except FileError as error:
            log.warning("%s; left out", error)
    photos = {photo.path: photo for photo in (*frames, *map(Photo, filter(is_image, inside)))}
    if not photos:
        raise FileError(source, "holds no photos or videos")
    return root, [photos[path] for path in sorted(photos)]


def _frames_of(path: Path) -> list[Photo]:
    """Their names say which video they are from, so that training keeps neighbours on one side of its split."""
    video = Video(path)
    step = max(round(_SECONDS_APART * video.rate), math.ceil(video.length / _MAX_FRAMES), 1)
    folder, stem = path.parent / FRAMES_FOLDER, f"{path.stem}_{path.suffix[1:]}"
    return [Photo(folder / f"{stem}-{frame:06}.jpg", path, frame) for frame in range(0, max(1, video.length), step)]
