"""Writing detections to a folder as they come: drawn, as JSON lines, as COCO results, or as a YOLO data set."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from lookonce.detections import Detections
from lookonce.drawing import save_picture, scale_colours
from lookonce.errors import FileError, LookonceError
from lookonce.files import Drawings, PathLike, numbered, results_folder, unused
from lookonce.inference.draft_labels import DraftLabels
from lookonce.inference.video import VideoWriter
from lookonce.interrupts import sigterm_as_interrupt, uninterrupted
from lookonce.spec import ModelSpec

Write = Callable[[Detections, str], None]  # a result, and the name of its picture or video

FORMATS = "pictures", "jsonl", "coco", "yolo"
NEED_IMAGES = {"pictures", "yolo"}


@sigterm_as_interrupt()
def save(
    results: Iterable[Detections],
    out: PathLike | None = None,
    formats: str | Iterable[str] = "pictures",
    *,
    spec: ModelSpec | None = None,
    colour_by: str = "class",
) -> Path:
    """Write `results` into the folder `out`, never over a file that is there. Returns the folder.

    The model's `spec` gives COCO results their category ids, and is needed to colour by scale.
    """
    chosen = check_formats([formats] if isinstance(formats, str) else formats, colour_by)
    if colour_by == "scale" and spec is None:
        raise LookonceError("colouring by scale needs spec=detector.spec")
    folder = results_folder(out, "predict")
    openers = {
        "pictures": _pictures(folder, spec if colour_by == "scale" else None),
        "jsonl": _lines(folder),
        "coco": _coco(folder, spec.category_ids if spec else None),
        "yolo": _labels(folder),
    }
    with ExitStack() as stack:
        writers = [stack.enter_context(openers[name]) for name in chosen]
        names, name, source, frame = Names(), "", None, None
        for found in results:
            if frame is None or found.frame is None or found.frame <= frame or found.source != source:
                name = names(found.source)
            source, frame = found.source, found.frame
            if found.image is None and NEED_IMAGES.intersection(chosen):
                raise LookonceError("these results do not hold their images; stream them with keep_images=True")
            with uninterrupted():  # each result is in every format or in none
                for write in writers:
                    write(found, name)
    return folder


def check_formats(formats: Iterable[str], colour_by: str) -> list[str]:
    chosen = list(dict.fromkeys(formats))
    if unknown := [name for name in chosen if name not in FORMATS]:
        raise LookonceError(f"results cannot be saved as {unknown[0]}; choose from {', '.join(FORMATS)}")
    if colour_by not in ("class", "scale"):
        raise LookonceError(f"--colour-by {colour_by} should be class or scale")
    return chosen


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
def _pictures(folder: Path, by_scale: ModelSpec | None) -> Iterator[Write]:
    legend = {} if by_scale is None else scale_colours(by_scale)
    drawings, stills = Drawings(folder), Names(path.stem for path in folder.glob("*.jpg"))
    clip: VideoWriter | None = None
    clip_name = ""

    def write(found: Detections, name: str) -> None:
        nonlocal clip, clip_name
        picture = found.draw(colours=[legend[stride][1] for stride in found.strides.tolist() if legend])
        if found.frame is None or found.frame_rate is None:
            save_picture(picture, Path(f"{stills(found.source)}.jpg"), drawings)
            return
        if clip is None or name != clip_name:
            open_clip.close()
            drawings.add(path := unused(folder / f"{name}.webm"))
            clip, clip_name = VideoWriter(path, found.frame_rate, picture.size), name
            open_clip.callback(uninterrupted()(clip.close))
        clip.write(np.asarray(picture), found.frame)

    with ExitStack() as open_clip:  # also closed by Ctrl-C, which is how a camera's run ends
        yield write


@contextmanager
def _appending(path: Path, ending: bytes = b"") -> Iterator[Callable[[str], None]]:
    """Yield a function that adds text before the file's `ending`. A full disk or a kill leaves the file valid."""

    def append(text: str) -> None:
        start, rest = file.tell(), text.encode() + ending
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
def _lines(folder: Path) -> Iterator[Write]:
    with _appending(unused(folder / "detections.jsonl")) as append:
        yield lambda found, _: append(json.dumps(found.to_dict()) + "\n")


@contextmanager
def _coco(folder: Path, category_ids: tuple[int, ...] | None) -> Iterator[Write]:
    separator = "\n"

    def write(found: Detections, name: str) -> None:
        nonlocal separator
        if rows := coco_results(found, coco_id(_with_frame(name, found)), category_ids):
            append(separator + ",\n".join(json.dumps(row | {"file_name": found.source}) for row in rows))
            separator = ",\n"

    with _appending(unused(folder / "coco-results.json"), b"\n]\n") as append:
        append("[")
        yield write


@contextmanager
def _labels(folder: Path) -> Iterator[Write]:
    with closing(DraftLabels(folder)) as drafts:
        yield lambda found, name: drafts.write(found, _with_frame(name, found))
