"""Writing detections to a folder as they come: drawn, as JSON lines, as COCO results, or as a YOLO data set."""

import json
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from lookonce import boxes
from lookonce.detections import Detections
from lookonce.drawing import save_picture, scale_colours
from lookonce.errors import LookonceError
from lookonce.files import PathLike, replacing, results_folder, unused
from lookonce.images import read_image
from lookonce.inference.video import VideoWriter
from lookonce.spec import ModelSpec

Write = Callable[[Detections], None]

FORMATS = "pictures", "jsonl", "coco", "yolo"
NEED_IMAGES = {"pictures", "yolo"}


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
        for found in results:
            if found.image is None and NEED_IMAGES.intersection(chosen):
                raise LookonceError("these results do not hold their images; stream them with keep_images=True")
            for write in writers:
                write(found)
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


def _stem(found: Detections) -> str:
    """A name for a result's file. It is one part of a path on any system, whatever the source is called."""
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", Path(found.source or "image").stem).lstrip(".")[:120] or "image"


def _frame_stem(found: Detections) -> str:
    return _stem(found) if found.frame is None else f"{_stem(found)}_{found.frame:06}"


@contextmanager
def _pictures(folder: Path, by_scale: ModelSpec | None) -> Iterator[Write]:
    legend = {} if by_scale is None else scale_colours(by_scale)
    clip: VideoWriter | None = None
    source, frame = None, 0  # the last that went into it

    def write(found: Detections) -> None:
        nonlocal clip, source, frame
        picture = found.draw(colours=[legend[stride][1] for stride in found.strides.tolist() if legend])
        if found.frame is None or found.frame_rate is None:
            save_picture(picture, Path(f"{_stem(found)}.jpg"), folder)
            return
        if clip is None or found.source != source or found.frame <= frame:
            if clip is not None:
                clip.close()
            clip = VideoWriter(unused(folder / f"{_stem(found)}.webm"), found.frame_rate, picture.size)
        clip.write(np.asarray(picture), found.frame)
        source, frame = found.source, found.frame

    try:
        yield write
    finally:  # Ctrl-C is how a camera's run ends
        if clip is not None:
            clip.close()


@contextmanager
def _lines(folder: Path) -> Iterator[Write]:
    with unused(folder / "detections.jsonl").open("x", encoding="utf-8") as file:
        yield lambda found: print(json.dumps(found.to_dict()), file=file, flush=True)


@contextmanager
def _coco(folder: Path, category_ids: tuple[int, ...] | None) -> Iterator[Write]:
    """An image's id is its file's stem, as a number if it is one, which is how COCO names its files."""
    separator = "\n"

    def write(found: Detections) -> None:
        nonlocal separator
        stem = _frame_stem(found)
        for row in coco_results(found, int(stem) if stem.isdecimal() else stem, category_ids):
            file.write(separator + json.dumps(row | {"file_name": found.source}))
            separator = ",\n"

    with unused(folder / "coco-results.json").open("x", encoding="utf-8") as file:
        file.write("[")
        try:
            yield write
        finally:
            file.write("\n]\n")


@contextmanager
def _labels(folder: Path) -> Iterator[Write]:
    """Labels beside copies of their pictures, which pair by name even where two sources share one."""
    root = unused(folder / "labelled")
    root.mkdir()

    def write(found: Detections) -> None:
        assert found.image is not None
        if not (root / "classes.txt").exists():
            (root / "classes.txt").write_text("".join(f"{' '.join(n.split())}\n" for n in found.classes), "utf-8")
        label = unused(root / f"{_frame_stem(found)}.txt")
        if found.source is not None and found.frame is None:
            shutil.copyfile(found.source, label.with_suffix(Path(found.source).suffix))
        else:
            Image.fromarray(read_image(found.image)).save(label.with_suffix(".jpg"), quality=95)
        shares = np.hstack([boxes.centres(found.boxes), boxes.sizes(found.boxes)]) / ((found.width, found.height) * 2)
        with replacing(label) as draft:
            np.savetxt(draft, np.column_stack([found.class_ids, shares]), "%d %.6f %.6f %.6f %.6f")

    yield write
