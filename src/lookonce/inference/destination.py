"""Where `predict` writes, and in which formats. `--out` is a folder, or a file whose suffix names its format."""

from collections.abc import Iterable
from pathlib import Path

from lookonce import decoding
from lookonce.drawing import PICTURE_FORMATS
from lookonce.errors import FileError, LookonceError
from lookonce.files import PathLike, check_absent, unused
from lookonce.inference import video, video_writer

FORMATS = "pictures", "csv", "jsonl", "coco", "yolo"
_FORMAT_OF_SUFFIX = dict.fromkeys([*video_writer.SUFFIXES, *PICTURE_FORMATS], "pictures")
_FORMAT_OF_SUFFIX |= {".csv": "csv", ".jsonl": "jsonl", ".json": "coco"}
# The files of each format: their names in a folder, and what they add to the stem of a file that `--out` names.
_FILES = {
    "csv": {"detections.csv": ".csv", "counts.csv": "-counts.csv"},
    "jsonl": {"detections.jsonl": ".jsonl"},
    "coco": {"coco-results.json": ".json"},
}


class Destination:
    """Making one checks the choice and writes nothing, so that a mistake is refused before any work."""

    def __init__(self, out: PathLike | None, formats: str | Iterable[str] | None) -> None:
        chosen = [formats] if isinstance(formats, str) else list(formats or ())
        if unknown := [name for name in chosen if name not in FORMATS]:
            raise LookonceError(f"results cannot be saved as {unknown[0]}; choose from {', '.join(FORMATS)}")
        self.file = Path(out) if out is not None and _names_a_file(Path(out)) else None
        self.folder = out if self.file is None else self.file.parent
        self.drawing: Path | None = None  # the one picture or video to draw, if `out` names it
        if self.file is None:
            self.formats = list(dict.fromkeys(["pictures"] if formats is None else chosen))
            return
        implied = _FORMAT_OF_SUFFIX[self.file.suffix.lower()]
        self.formats = list(dict.fromkeys([implied, *chosen]))
        if implied == "pictures":
            self.drawing = self.file
        check_absent(self.named_files())

    def named_files(self) -> list[Path]:
        """The file that `out` names, and those of the other formats beside it."""
        if self.file is None:
            return []
        beside = [path for name in self.formats for path in self.files(name, self.file.parent)]
        return list(dict.fromkeys([self.file, *beside]))

    def files(self, format_name: str, folder: Path) -> list[Path]:
        names = _FILES.get(format_name, {})
        if self.file is None:
            return [unused(folder / name) for name in names]
        stem, suffix = self.file.stem, self.file.suffix
        return [folder / (stem + (suffix if ending == suffix.lower() else ending)) for ending in names.values()]

    def check_sources(self, videos: int, pictures: int) -> None:
        """A video can be drawn from one video or from pictures, and a picture from one picture."""
        if self.drawing is None:
            return
        if not video.is_video(self.drawing) and videos:
            raise FileError(self.drawing, "is a picture, which cannot hold a video; choose a name that ends in .mp4")
        if videos + pictures > 1 and (videos or not video.is_video(self.drawing)):
            raise FileError(self.drawing, "cannot hold several sources; choose a folder for --out")


def _names_a_file(out: Path) -> bool:
    suffix = out.suffix.lower()
    if out.is_dir():
        return False
    if suffix not in _FORMAT_OF_SUFFIX and suffix in {*video.SUFFIXES, *decoding.SUFFIXES, ".xlsx", ".xls", ".txt"}:
        raise FileError(out, f"cannot be written as {suffix}; choose a folder, or {', '.join(_FORMAT_OF_SUFFIX)}")
    return suffix in _FORMAT_OF_SUFFIX
