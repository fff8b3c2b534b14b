"""COCO JSON: one file for each split, with boxes as x, y, width and height in pixels."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from lookonce.boxes import Size
from lookonce.data.dataset import Problem, split_name, split_of
from lookonce.data.readers.assembly import Listing, Pair, Parsed, Row, stated_size
from lookonce.data.readers.label_text import begins_with_any, decode_json, lines_of, read_json
from lookonce.data.readers.written_paths import Finder
from lookonce.errors import FileError
from lookonce.names import tidy

# COCO's own download has these beside instances_SPLIT.json, for the same pictures.
_OTHER_TASKS = ("captions", "person_keypoints", "panoptic", "stuff", "image_info", "labels_")
_Id = int | str


class _Image(Struct, gc=False):
    id: _Id
    file_name: str
    width: float | None = None
    height: float | None = None


class _Annotation(Struct, gc=False):
    image_id: _Id
    category_id: _Id
    bbox: tuple[float, ...] | None = None
    id: _Id | None = None
    area: float | None = None
    iscrowd: bool | float | None = False


class _Category(Struct):
    id: _Id
    name: str | int | None = None
    supercategory: str | int | None = None


class _File(Struct):
    images: list[_Image] | None = None
    annotations: list[_Annotation] | None = None
    categories: list[_Category] | None = None


class Index(NamedTuple):
    path: Path
    split: str | None  # that its name or its folder gives
    images: list[_Image]
    annotations: list[_Annotation]
    lines: list[int | None]  # of the annotations
    categories: list[_Category]


def load(path: Path, root: Path) -> Index | None:
    """None for JSON of another kind."""
    data = read_json(path)
    file = decode_json(data, _File, path, "COCO JSON")
    if file.images is None or file.annotations is None:
        return None
    # A file without categories has only numbers for its classes.
    categories = file.categories or [_Category(key) for key in dict.fromkeys(a.category_id for a in file.annotations)]
    lines = lines_of(rb'"category_id"\s*:', data, len(file.annotations))
    return Index(path, _split(path, root), file.images, file.annotations, lines, categories)


def find_indexes(root: Path, files: list[Path]) -> list[Index]:
    """The COCO files among some JSON files. A faulty one is only our business if it looks like one of them."""
    instances = {file.parent for file in files if file.name.startswith("instances")}
    indexes: list[Index] = []
    for file in files:
        if file.parent in instances and file.name.startswith(_OTHER_TASKS):
            continue
        try:
            indexes += filter(None, [load(file, root)])
        except FileError:
            named = re.search("instances|annot|coco", str(file.relative_to(root)), re.IGNORECASE)
            if named or begins_with_any(file, b'"images"', b'"annotations"', b'"categories"', b'"licenses"'):
                raise
    return indexes


def read(indexes: list[Index], pictures: list[Path], *, report_unlisted: bool) -> Listing:
    """A file that names no split is for training, unless another one is."""
    problems = []
    if any(index.split == "train" for index in indexes):
        problems += [Problem(index.path, None, "names no split; not used") for index in indexes if not index.split]
        indexes = [index for index in indexes if index.split]
    classes, category_ids, numbering = _classes(indexes, problems)
    finder = Finder(pictures)
    splits: dict[str, list[Pair]] = {}
    labels: dict[Pair, Parsed] = {}
    owners: dict[tuple[str, Path], Path] = {}
    for index, class_ids in zip(indexes, numbering, strict=True):
        split, rows = index.split or "train", _rows(index, class_ids, problems)
        # In the order of their ids, which is how pycocotools breaks ties between scores.
        for image in sorted(index.images, key=lambda image: _order(image.id)):
            pair = Pair(finder.find(image.file_name, split, index.path, None), index.path, image.id)
            if (owner := owners.setdefault((split, pair.image), index.path)) != index.path:
                raise FileError(index.path, f"and {owner} both label {pair.image}; name the one to use")
            labels[pair] = Parsed(rows[str(image.id)], stated_size(image.width, image.height))
            splits.setdefault(split, []).append(pair)
    if report_unlisted:
        listed = {pair.image for pair in labels}
        folders = {image.parent for image in listed}
        unlisted = (picture for picture in pictures if picture not in listed and picture.parent in folders)
        problems += [Problem(picture, None, "is in no COCO file; left out") for picture in unlisted]

    def parse(pair: Pair, size: Size) -> Parsed:
        return labels[pair]

    return Listing("COCO JSON", splits, parse, classes, problems, category_ids)


def _split(path: Path, root: Path) -> str | None:
    inside = path.parent.relative_to(root) / path.stem
    return split_of(inside) or split_name(root.absolute().name)


def _order(key: _Id) -> tuple[bool, _Id]:
    return isinstance(key, str), key


def _rows(index: Index, class_ids: dict[str, int], problems: list[Problem]) -> dict[str, list[Row]]:
    """Each image's rows. Ids are compared as text, because converters write 7 in one list and "7" in another."""
    rows: dict[str, list[Row]] = {}
    names: dict[str, str] = {}
    for image in index.images:
        rows[str(image.id)] = []
        if (name := names.setdefault(str(image.id), image.file_name)) != image.file_name:
            raise FileError(index.path, f"gives {name} and {image.file_name} the same id, {image.id}")
    for position, (each, line) in enumerate(zip(index.annotations, index.lines, strict=True)):
        item = f"annotations[{position}]" if each.id is None else f"annotation {each.id}"
        if str(each.image_id) not in rows:
            problems.append(Problem(index.path, line, "labels an image that is not listed; left out", item=item))
        elif (class_id := class_ids.get(str(each.category_id))) is None:
            reason = f"category {each.category_id} is not among the categories"
            problems.append(Problem(index.path, line, reason, fatal=True, item=item))
        elif each.bbox is None or len(each.bbox) != 4:
            problems.append(Problem(index.path, line, "needs a bbox of four numbers", fatal=True, item=item))
        else:
            x, y, width, height = each.bbox
            box, area = (x, y, x + width, y + height), each.area or width * height
            rows[str(each.image_id)].append(Row(line, box, class_id, bool(each.iscrowd), area, item))
    return rows


def _classes(
    indexes: list[Index], problems: list[Problem]
) -> tuple[list[str], tuple[int, ...] | None, list[dict[str, int]]]:
    """The class names, their ids in the source, and for each file the class of each of its category ids.

    Files agree by name. Where their ids differ, the validation file's are kept, because results are scored against it.
    """
    keyed = [_keyed(index) for index in indexes]
    used = set()
    for index, categories in zip(indexes, keyed, strict=True):
        ids = {str(each.category_id) for each in index.annotations}
        used |= {key for key, category in categories.items() if str(category.id) in ids}
    source_ids: dict[tuple[str, int], _Id] = {}
    differs = False
    for index, categories in sorted(zip(indexes, keyed, strict=True), key=lambda both: both[0].split != "val"):
        parents = {tidy(str(each.supercategory)) for each in index.categories}
        for key, category in categories.items():
            # Roboflow adds an unused parent of all the classes. COCO's "person" is its own parent, and is a class.
            if key in used or key[0] not in parents or category.supercategory == category.name:
                number = _as_number(category.id)
                if source_ids.setdefault(key, number) != number and not differs:
                    differs = True
                    reason = "numbers its categories differently from another file; classes are matched by name"
                    problems.append(Problem(index.path, None, reason))
    keys = sorted(source_ids, key=lambda key: _order(source_ids[key]))
    positions = {key: position for position, key in enumerate(keys)}
    numbering = [{str(each.id): positions[key] for key, each in file.items() if key in positions} for file in keyed]
    numbers = [number for key in keys if isinstance(number := source_ids[key], int)]
    return [name for name, _ in keys], tuple(numbers) if len(set(numbers)) == len(keys) else None, numbering


def _keyed(index: Index) -> dict[tuple[str, int], _Category]:
    """Each category under its name and the number of its earlier namesakes."""
    names: dict[str, str] = {}
    seen = Counter[str]()
    keyed = {}
    for category in sorted(index.categories, key=lambda category: _order(_as_number(category.id))):
        name = tidy(str("" if category.name is None else category.name)) or str(category.id)
        if (key := str(category.id)) not in names:
            names[key], keyed[name, seen[name]] = name, category
            seen[name] += 1
        elif names[key] != name:
            raise FileError(index.path, f"gives the categories {names[key]} and {name} the same id, {key}")
    return keyed


def _as_number(key: _Id) -> _Id:
    return int(key) if isinstance(key, str) and key.isdecimal() and len(key) < 19 else key
