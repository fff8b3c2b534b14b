"""Label Studio's JSON and JSON-MIN exports: a list of tasks, with regions in percent of the picture."""

import re
import unicodedata
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from msgspec import Struct, field

from lookonce.boxes import Size
from lookonce.data.dataset import Problem
from lookonce.data.readers import named_index, shapes
from lookonce.data.readers.assembly import Listing, stated_size
from lookonce.data.readers.label_text import convert_json, decode_json, head_of, read_json
from lookonce.data.readers.named_index import Entry, Search
from lookonce.data.readers.named_labels import NamedBox
from lookonce.data.readers.written_paths import path_parts
from lookonce.errors import FileError
from lookonce.images import is_image
from lookonce.names import tidy

FORMAT = "Label Studio JSON"
_MARKS = re.compile(r'"(result|original_width|rectanglelabels|drafts|annotation_id)"\s*:')
_REGION_KEYS = {"x", "points", "rle", "vertices", "imageDataURL"}  # a choice for the whole picture has none
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")


class _Result(Struct):
    id: str | int | None = None
    from_name: str = ""
    type: str = ""
    value: dict[str, Any] = field(default_factory=dict)
    original_width: float | None = None
    original_height: float | None = None


class _Annotation(Struct):
    result: list[_Result] | None = None
    was_cancelled: bool = False
    ground_truth: bool = False
    updated_at: str | float | None = None


class _Task(Struct):
    data: dict[str, Any]
    annotations: list[_Annotation] = field(default_factory=list)
    completions: list[_Annotation] = field(default_factory=list)  # their name before version 1.0


class _Region(Struct):
    """A rectangle, an ellipse or a polygon."""

    x: float | None = None
    y: float | None = None
    width: float | None = None
    height: float | None = None
    radius_x: float | None = field(default=None, name="radiusX")
    radius_y: float | None = field(default=None, name="radiusY")
    rotation: float | None = None
    points: list[tuple[float, float]] | None = None


def is_index(path: Path) -> bool:
    head = head_of(path)
    return head.partition("{")[0].rstrip().endswith("[") and _MARKS.search(head) is not None


def read(indexes: list[Path], search: Search) -> Listing:
    names = {picture.name for picture in search.pictures}
    originals: dict[str, set[str]] = {}
    for name in names:
        originals.setdefault(_as_uploaded(name), set()).add(name)
    entries, problems = [], list[Problem]()
    for path in indexes:
        for position, record in enumerate(decode_json(read_json(path), list[dict[str, Any]], path, FORMAT)):
            item = f"task {record['id']}" if isinstance(record.get("id"), int) else f"tasks[{position}]"
            task = convert_json(record if "data" in record else _from_minimal(record), _Task, path, FORMAT, item)
            written = _picture(task, path, item)
            if (name := path_parts(written)[-1]) not in names:
                # The user has the file that they uploaded. The export names Label Studio's copy of it.
                matches = originals.get(_as_uploaded(_UPLOAD_PREFIX.sub("", name)), set())
                written = min(matches) if len(matches) == 1 else written
            if annotation := _chosen(task, path, item, problems):
                objects, size = _objects(annotation.result or [], path, item, problems)
                entries.append(Entry(path, None, written, objects, size, in_fractions=True))
    return named_index.read(FORMAT, entries, search, problems)


def _as_uploaded(name: str) -> str:
    """An upload's name has underscores for spaces, and loses other punctuation."""
    return re.sub(r"[^-\w.]", "", unicodedata.normalize("NFC", name).strip().replace(" ", "_"))


def _from_minimal(record: dict[str, Any]) -> dict[str, Any]:
    """JSON-MIN has the task's data, and a list of regions under the name of each labelling tool."""
    results = [
        {"from_name": tool, "value": region} | {key: region.get(key) for key in ("original_width", "original_height")}
        for tool, regions in record.items()
        if isinstance(regions, list)
        for region in regions
        if isinstance(region, dict)
    ]
    return {"data": record, "annotations": [{"result": results}] if results or record.get("annotation_id") else []}


def _picture(task: _Task, path: Path, item: str) -> str:
    """The path in an upload's or a bucket's address, or in `/data/local-files/?d=PATH`. Nothing is downloaded."""
    found = {}
    for key, address in task.data.items():
        if isinstance(address, str):
            written = unquote(address.partition("?d=")[2] or address.partition("?")[0]).strip()
            if is_image(Path(written)):
                found[key] = written
    if "image" not in found and len(found) != 1:
        raise FileError(path, f"{item} should name one picture file in its data, and names {len(found)}")
    return found.get("image") or found.popitem()[1]


def _chosen(task: _Task, path: Path, item: str, problems: list[Problem]) -> _Annotation | None:
    """Predictions and drafts are not labels."""
    submitted = [each for each in task.annotations or task.completions if not each.was_cancelled]
    if not submitted:
        problems.append(Problem(path, None, "a task was skipped or is not labelled yet; left out", item=item))
    elif len(submitted) > 1:
        reason = "a task has several annotations; the ground truth or else the latest is used"
        problems.append(Problem(path, None, reason, item=item))
    return max(reversed(submitted), key=lambda each: (each.ground_truth, str(each.updated_at or "")), default=None)


def _objects(
    results: list[_Result], path: Path, item: str, problems: list[Problem]
) -> tuple[list[NamedBox], Size | None]:
    regions: dict[object, list[_Result]] = {}
    for position, result in enumerate(results):
        if result.value.keys() & _REGION_KEYS:
            # A shape, its labels and its attributes can be separate results, which share an id and a place.
            place = repr([result.value.get(key) for key in ("x", "y", "points")])
            regions.setdefault((result.id or position, place), []).append(result)
    objects, size = [], None
    for parts in regions.values():
        size = stated_size(parts[0].original_width, parts[0].original_height) or size
        box = _box(convert_json(parts[0].value, _Region, path, FORMAT, item), size or (100, 100))
        lists = [names for part in parts for key, names in part.value.items() if key.endswith("labels")]
        names = [tidy(str(name)) for names in lists if isinstance(names, list) for name in names]
        if not lists and parts[0].type in ("rectangle", "ellipse", "polygon"):  # a tool for one class
            names = [tidy(parts[0].from_name)]
        if box is None:
            reason = "a region is not a rectangle, an ellipse or a polygon; left out"
            problems.append(Problem(path, None, reason, item=item))
        elif not any(names):
            problems.append(Problem(path, None, "a region has no label; left out", item=item))
        else:
            objects += [NamedBox(None, name, box, False, item) for name in names if name]
    return objects, size


def _box(region: _Region, size: Size) -> shapes.Box | None:
    """In fractions. Shapes turn in pixels, because a percent of the width is not as long as one of the height."""
    across, down, angle = size[0] / 100, size[1] / 100, region.rotation or 0
    if region.points:
        box = shapes.enclosing_box([x * across for x, _ in region.points], [y * down for _, y in region.points])
    elif region.x is None or region.y is None:
        return None
    elif region.radius_x is not None and region.radius_y is not None:
        box = shapes.ellipse(
            region.x * across, region.y * down, region.radius_x * across, region.radius_y * down, angle
        )
    elif region.width is not None and region.height is not None:
        x, y = region.x * across, region.y * down
        box = shapes.turned_rectangle((x, y, x + region.width * across, y + region.height * down), angle, pivot=(x, y))
    else:
        return None
    return tuple(end / side for end, side in zip(box, size * 2, strict=True))
