"""Writing detections as they come: drawn, as spreadsheets, as JSON lines, as COCO results, or as a YOLO data set."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from PIL import Image

from lookonce.detections import Detections
from lookonce.drawing import save_picture, scale_colours, write_picture
from lookonce.errors import FileError, LookonceError
from lookonce.files import Drawings, PathLike, numbered, results_folder, unused
from lookonce.inference import spreadsheet
from lookonce.inference.destination import Destination
from lookonce.inference.draft_labels import DraftLabels
from lookonce.inference.tracking.clips import USUAL_RATE, same_clip
from lookonce.inference.tracking.summary import summarising
from lookonce.inference.video import is_video
from lookonce.inference.video_writer import VideoWriter, default_suffix
from lookonce.interrupts import sigterm_as_interrupt, uninterrupted
from lookonce.spec import ModelSpec

Write = Callable[[Detections, str], None]  # a result, and the name of its picture or video

NEED_IMAGES = {"pictures", "yolo"}


@sigterm_as_interrupt()
def save(
    results: Iterable[Detections],
    out: PathLike | None = None,
    formats: str | Iterable[str] | None = None,
    *,
    spec: ModelSpec | None = None,
    colour_by: str = "class",
) -> Path:
    """Write `results` into the folder `out`, by default as pictures, and never over a file. Returns the folder.

    `out` can also name a video, a picture or a table. Other `formats` then go beside it, and that file is returned.
    The model's `spec` gives COCO results their category ids, and is needed to colour by scale.
    """
    destination = Destination(out, formats)
    check_colour_by(colour_by)
    if colour_by == "scale" and spec is None:
        raise LookonceError("colouring by scale needs spec=detector.spec")
    if colour_by == "scale" and spec and not spec.scales:
        raise LookonceError(f"{spec.name} is another maker's model, whose scales are unknown; colour it by class")
    folder = results_folder(destination.folder, "predict")
    openers: dict[str, Callable[..., AbstractContextManager[Write]]] = {
        "pictures": partial(_pictures, folder, destination, spec if colour_by == "scale" else None),
        "csv": _spreadsheets,
        "jsonl": _lines,
        "coco": partial(_coco, spec.category_ids if spec else None),
        "yolo": partial(_labels, folder),
    }
    with ExitStack() as stack:
        writers = [stack.enter_context(openers[name](*destination.files(name, folder))) for name in destination.formats]
        names, name, previous = Names(), "", None
        for found in results:
            if found.frame is None or not same_clip(previous, found):
                name = names(found.source)
            previous = found
            if found.image is None and NEED_IMAGES.intersection(destination.formats):
                raise LookonceError("these results do not hold their images; stream them with keep_images=True")
            with uninterrupted():  # each result is in every format or in none
                for write in writers:
                    write(found, name)
    return destination.file or folder


def check_colour_by(colour_by: str) -> None:
    if colour_by not in ("class", "scale"):
        raise LookonceError(f"--colour-by {colour_by} should be class or scale")


def coco_results(found: Detections, image_id: int | str, category_ids: tuple[int, ...] | None) -> list[dict[str, Any]]:
    return [
        {
            "image_id": image_id,
            "category_id": category_ids[index] if category_ids else index,
            "bbox": [round(value, 3) for value in (x, y, right - x, bottom - y)],
            "score": round(score, 6),
        }
        for (x, y, right, bottom), score, index in zip(
            found.boxes.tolist(), found.scores.tolist(), found.class_ids.tolist(), strict=True
        )
    ]


class Names:
    """Gives each picture or video a unique name that is a valid file name on any system."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(map(str.lower, taken))
        self._candidates: dict[str, Iterator[str]] = {}

    def __call__(self, source: PathLike | None) -> str:
        stem = re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", Path(source or "").stem).lstrip(".")[:120] or "image"
        candidates = self._candidates.setdefault(stem, numbered(stem)) if stem.lower() in self._taken else [stem]
        name = next(name for name in candidates if name.lower() not in self._taken)
        self._taken.add(name.lower())
        return name


def coco_id(name: str) -> int | str:
    """A number if the name is one, which is how COCO names its files."""
    return int(name) if name.isdecimal() else name


def _with_frame(name: str, found: Detections) -> str:
    return name if found.frame is None else f"{name}_{found.frame:06}"


@contextmanager
def _pictures(folder: Path, destination: Destination, by_scale: ModelSpec | None) -> Iterator[Write]:
    legend = {} if by_scale is None else scale_colours(by_scale)
    drawings, stills = Drawings(folder), Names(path.stem for path in folder.glob("*.jpg"))
    named, videos, pictures = destination.drawing, 0, 0
    clip: VideoWriter | None = None
    clip_name = ""

    def write(found: Detections, name: str) -> None:
        nonlocal clip, clip_name, videos, pictures
        from_video = found.frame is not None and found.frame_rate is not None
        starts_video = from_video and name != clip_name
        if starts_video:
            videos, clip_name = videos + 1, name
        elif not from_video:
            pictures += 1
        destination.check_sources(videos, pictures)
        pixels = found.drawn_pixels(colours=[legend[stride][1] for stride in found.strides.tolist() if legend])
        if named is None and not from_video:
            save_picture(Image.fromarray(pixels), Path(f"{stills(found.source)}.jpg"), drawings)
        elif named is not None and not is_video(named):
            write_picture(Image.fromarray(pixels), named, drawings)
        else:
            if clip is None or starts_video:
                open_clip.close()
                drawings.add(path := named or unused(folder / (name + default_suffix(found.live))))
                rate = (found.frame_rate or USUAL_RATE) / found.frame_stride
                clip = VideoWriter(path, rate, (found.width, found.height), found.live)
                open_clip.callback(uninterrupted()(clip.close))
            clip.write(pixels, pictures if found.frame is None else found.frame // found.frame_stride)

    with ExitStack() as open_clip:  # also closed by Ctrl-C, which is how a camera's run ends
        yield write


@contextmanager
def _appending(path: Path, ending: bytes = b"") -> Iterator[Callable[[str], None]]:
    """Yield a function that adds text before the file's `ending`. A full disk or a kill leaves the file valid."""

    def append(text: str) -> None:
        start, rest = file.tell(), text.encode(errors="backslashreplace") + ending
        try:
            while rest:
                rest = rest[file.write(rest) :]
        except OSError as error:
            file.seek(start)
            file.write(ending if start else b"")
            file.truncate()
            raise FileError(path, f"cannot be written: {error.strerror}") from None
        file.seek(-len(ending), os.SEEK_CUR)

    with path.open("xb", buffering=0) as file:
        yield append


@contextmanager
def _spreadsheets(detections: Path, counts: Path) -> Iterator[Write]:
    with _appending(detections) as append_detections, _appending(counts) as append_counts:
        append_detections(spreadsheet.DETECTIONS_HEADER)
        append_counts(spreadsheet.COUNTS_HEADER)
        with summarising(lambda summary: append_counts(spreadsheet.count_lines(summary))) as count:

            def write(found: Detections, _: str) -> None:
                append_detections(spreadsheet.detection_lines(found))
                count(found)

            yield write


@contextmanager
def _lines(path: Path) -> Iterator[Write]:
    with _appending(path) as append:
        yield lambda found, _: append(json.dumps(found.to_dict()) + "\n")


@contextmanager
def _coco(category_ids: tuple[int, ...] | None, path: Path) -> Iterator[Write]:
    separator = "\n"

    def write(found: Detections, name: str) -> None:
        nonlocal separator
        if rows := coco_results(found, coco_id(_with_frame(name, found)), category_ids):
            append(separator + ",\n".join(json.dumps(row | {"file_name": found.source}) for row in rows))
            separator = ",\n"

    with _appending(path, b"\n]\n") as append:
        append("[")
        yield write


@contextmanager
def _labels(folder: Path) -> Iterator[Write]:
    with closing(DraftLabels(folder)) as drafts:
        yield lambda found, name: drafts.write(found, _with_frame(name, found))
