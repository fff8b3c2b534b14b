"""labelme JSON: one file for each picture, with shapes in pixels. Each shape that has an area becomes a box."""

import math
from pathlib import Path
from typing import Any

from msgspec import Struct

from lookonce.data.dataset import Problem
from lookonce.data.readers import named_labels, shapes
from lookonce.data.readers.assembly import Listing, stated_size
from lookonce.data.readers.label_text import begins_with_any, decode_json, lines_of, read_json
from lookonce.data.readers.named_labels import Annotation, NamedBox
from lookonce.errors import FileError
from lookonce.names import tidy

_WITHOUT_AREA = ("point", "points", "line", "linestrip")
_NOT_CLASSES = ("__ignore__", "_background_")


class _Shape(Struct):
    label: str | int
    points: list[tuple[float, float]]
    shape_type: str | None = None  # early versions have only polygons
    group_id: int | str | None = None
    difficult: Any = False  # X-AnyLabeling adds this


class _File(Struct, rename="camel"):
    shapes: list[_Shape]
    image_path: str | None = None
    image_width: float | None = None
    image_height: float | None = None


def is_annotation(path: Path) -> bool:
    return begins_with_any(path, '"shapes":', '"shapes" :', '"imageData"')


def read(root: Path, files: list[Path], labels: list[Path]) -> Listing:
    return named_labels.read("labelme JSON", root, files, labels, _parse)


def _parse(path: Path) -> Annotation:
    data = read_json(path)
    file = decode_json(data if data.strip() else b'{"shapes": []}', _File, path, "labelme JSON")
    objects: dict[object, NamedBox] = {}
    problems = []
    lines = lines_of(rb'"points"\s*:', data, len(file.shapes))
    for index, (shape, line) in enumerate(zip(file.shapes, lines, strict=True)):
        name = tidy(str(shape.label))
        if shape.shape_type in _WITHOUT_AREA:
            problems.append(Problem(path, line, shapes.NO_AREA))
        elif name in _NOT_CLASSES:
            problems.append(Problem(path, line, f"{name} is not a class; left out"))
        elif not name or not shape.points:
            raise FileError(path, f"shape {index + 1} needs a label and points", line)
        else:
            # Outlines with one label and group are the visible parts of one object. A rectangle is a whole object.
            key = index if shape.group_id is None or shape.shape_type == "rectangle" else (name, shape.group_id)
            box = shapes.joined(objects[key].box, _box(shape)) if key in objects else _box(shape)
            objects[key] = NamedBox(line, name, box, shape.difficult in (True, "true", "1"))
    size = stated_size(file.image_width, file.image_height)
    return Annotation(file.image_path or "", size, list(objects.values()), problems)


def _box(shape: _Shape) -> tuple[float, ...]:
    if shape.shape_type == "circle":  # its centre, then a point on its rim
        (x, y), radius = shape.points[0], math.dist(shape.points[0], shape.points[-1])
        return x - radius, y - radius, x + radius, y + radius
    x1, y1, x2, y2 = shapes.enclosing_box(*zip(*shape.points, strict=True))
    last = shape.shape_type == "mask"  # its points are the first and the last pixel of a bitmap
    return x1, y1, x2 + last, y2 + last
