"""COCO JSON: one file for each split, with boxes as x, y, width and height in pixels."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from msgspec import Raw, Struct

from lookonce.boxes import Size
from lookonce.data.dataset import Problem
from lookonce.data.readers.assembly import Listing, Pair, Parsed, Row, stated_size
from lookonce.data.readers.coco_outlines import outline_box
from lookonce.data.readers.label_text import decode_json, head_of, lines_of, read_json
from lookonce.data.readers.named_index import Search
from lookonce.data.readers.split_names import splits_of_indexes, splits_of_rest
from lookonce.data.readers.written_paths import Finder, unlisted
from lookonce.errors import FileError
from lookonce.names import tidy

# COCO's own download has these beside instances_SPLIT.json, for the same pictures.
_OTHER_TASKS = ("captions", "person_keypoints", "panoptic", "stuff", "image_info", "labels_")
_MARKS = re.compile(r'"(images|annotations|licenses)"\s*:\s*\[|"supercategory"|"category_id"')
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
    segmentation: Raw = Raw(b"null")  # decoded only where there is no bbox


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


def is_index(path: Path) -> bool:
    """By its start or its name, so that a faulty file counts too, and its fault is reported."""
    if path.name.startswith(_OTHER_TASKS) and any(path.parent.glob("instances*.json")):
        return False
    head = head_of(path)
    return (
        "[" not in head.partition("{")[0]
        and "{" in head
        and bool(_MARKS.search(head) or re.search("coco|instances", path.name.lower()))
    )


def _load(path: Path, split: str | None) -> Index | None:
    """None for JSON of another kind."""
    data = read_json(path)
    file = decode_json(data, _File, path, "COCO JSON")
    if file.images is None or file.annotations is None:
        return None
    # A file without categories has only numbers for its classes.
    categories = file.categories or [_Category(key) for key in dict.fromkeys(a.category_id for a in file.annotations)]
    lines = lines_of(rb'"category_id"\s*:', data, len(file.annotations))
    return Index(path, split, file.images, file.annotations, lines, categories)


def read(paths: list[Path], search: Search) -> Listing:
    """A file that names no split is for training, unless another one is."""
    loaded = {
        path: _load(path, split) for path, split in splits_of_indexes(paths, search.root, search.pictures).items()
    }
    if not (indexes := list(filter(None, loaded.values()))):
        raise FileError(paths[0], "is not COCO JSON, which lists images and annotations; for labelme, give the folder")
    problems = [Problem(path, None, "lacks images or annotations; not used") for path in paths if not loaded[path]]
    if any(index.split == "train" for index in indexes):
        problems += [Problem(index.path, None, "names no split; not used") for index in indexes if not index.split]
        indexes = [index for index in indexes if index.split]
    classes, category_ids, numbering = _classes(indexes, problems)
    finder = Finder(search.pictures, search.root)
    splits: dict[str, list[Pair]] = {}
    labels: dict[Pair, Parsed] = {}
    owners: dict[tuple[str, Path], Path] = {}
    for index, class_ids in zip(indexes, numbering, strict=True):
        rows = _rows(index, class_ids, problems)
        # In the order of their ids, which is how pycocotools breaks ties between scores.
        images = sorted(index.images, key=lambda image: _order(image.id))
        files = [finder.find(image.file_name, index.split or "train", index.path, None) for image in images]
        by_folder = {} if index.split else splits_of_rest(files, search.root)
        for image, file in zip(images, files, strict=True):
            pair, split = Pair(file, index.path, image.id), index.split or by_folder[file]
            if (owner := owners.setdefault((split, file), index.path)) != index.path:
                raise FileError(index.path, f"and {owner} both label {file}; name the one to use")
            labels[pair] = Parsed(rows[str(image.id)], stated_size(image.width, image.height))
            splits.setdefault(split, []).append(pair)
    if search.whole_folder:
        left_out = unlisted(search.pictures, {pair.image for pair in labels})
        problems += [Problem(picture, None, "is in no COCO file; left out") for picture in left_out]

    def parse(pair: Pair, size: Size) -> Parsed:
        return labels[pair]

    return Listing("COCO JSON", splits, parse, classes, problems, category_ids)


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
        elif (box := _box(each)) is None:
            reason = "needs a bbox of four numbers, or a segmentation"
            problems.append(Problem(index.path, line, reason, fatal=True, item=item))
        else:
            area = each.area or (box[2] - box[0]) * (box[3] - box[1])
            rows[str(each.image_id)].append(Row(line, box, class_id, bool(each.iscrowd), area, item))
    return rows


def _box(annotation: _Annotation) -> tuple[float, ...] | None:
    """Tools that draw outlines leave the bbox out, empty, or all zeros."""
    bbox = annotation.bbox or ()
    if not any(bbox) and (box := outline_box(annotation.segmentation)):
        return box
    if len(bbox) != 4:
        return None
    x, y, width, height = bbox
    return x, y, x + width, y + height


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
