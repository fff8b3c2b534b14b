"""YOLO text labels: one file for each picture, with a row of `class cx cy w h` in fractions of the picture."""

import math
import operator
import re
from functools import cache
from pathlib import Path

import numpy as np

from lookonce import boxes
from lookonce.boxes import Floats, Ints, Size
from lookonce.data.dataset import Problem, split_name
from lookonce.data.readers.assembly import Listing, Pair, Parsed, Row
from lookonce.data.readers.shapes import enclosing_box
from lookonce.data.readers.split_lists import find_splits
from lookonce.data.readers.written_paths import IMAGE_FOLDERS
from lookonce.errors import FileError
from lookonce.files import read_lines
from lookonce.images import is_image
from lookonce.names import MAX_CLASSES, read_names

_NAME_FILES = ("classes.txt", "_darknet.labels")
# A box may hang over the edge, but no fraction of a picture is this large.
LARGEST_FRACTION = 2.0


def read_folder(root: Path, files: list[Path], names: list[str] | None) -> Listing:
    splits, problems = find_splits(root, files, list(filter(is_image, files)))
    listing = from_images(splits, names, root, "YOLO text")
    listing.problems += problems
    return listing


def enclosing_set(folder: Path) -> Path:
    """The data set's own folder, when `folder` is only a part of it, such as `valid/images`."""
    folder = folder.resolve()
    while split_name(folder.name) or folder.name.lower() in IMAGE_FOLDERS:
        folder = folder.parent
    return folder


def from_images(
    splits: dict[str, list[Path]], names: list[str] | None, root: Path, format: str, keypoints: bool = False
) -> Listing:
    """Pair each picture with the label of the same name, in the matching `labels` folder or beside it."""
    texts = cache(_texts_in)
    folders = cache(label_folders)

    def pair(image: Path) -> Pair:
        places = folders(image.parent)
        # Where pictures share a stem, each can have a label of its whole name, as `a.png.txt`.
        found = (texts(folder).get(stem) for stem in (image.name, image.stem) for folder in places)
        return Pair(image, next(filter(None, found), None) or places[0] / f"{image.stem}.txt")

    paired = {name: list(map(pair, images)) for name, images in splits.items()}
    listing = from_pairs(paired, names, root, format, keypoints)
    for folder in filter(Path.is_dir, dict.fromkeys(image.parent for images in splits.values() for image in images)):
        stems = {stem for file in folder.iterdir() if is_image(file) for stem in (file.name, file.stem)}
        strays = (label for stem, label in sorted(texts(folders(folder)[0]).items()) if stem not in stems)
        listing.problems += [Problem(label, None, "has no picture in a known format; left out") for label in strays]
    return listing


def from_pairs(
    splits: dict[str, list[Pair]], names: list[str] | None, root: Path, format: str, keypoints: bool = False
) -> Listing:
    """Without `names`, they come from a names file. Without that, the classes are numbered as they appear."""
    if names is None:
        names = find_names(root, {pair.label.parent for pairs in splits.values() for pair in pairs})
    classes = list(names)

    def parse(pair: Pair, size: Size) -> Parsed:
        rows = [_row(pair.label, number, line, size, len(names), keypoints) for number, line in read_lines(pair.label)]
        classes.extend(map(str, range(len(classes), max((row.class_id + 1 for row in rows), default=0))))
        return Parsed(rows)

    return Listing(format, splits, parse, classes)


def label_folders(folder: Path) -> list[Path]:
    """Where the labels of the pictures in `folder` may be, most usual first."""
    for start in (folder, folder.absolute()):
        for above in (start, *start.parents):
            if above.name.lower() in IMAGE_FOLDERS:
                labels = above.with_name("Labels" if above.with_name("Labels").is_dir() else "labels")
                return [labels / start.relative_to(above), folder / "labels", folder]
    return [folder / "labels", folder]


def _texts_in(folder: Path) -> dict[str, Path]:
    files = (file for file in folder.iterdir() if file.name[0] != ".") if folder.is_dir() else ()
    return {file.stem: file for file in files if file.suffix.lower() == ".txt" and file.name not in _NAME_FILES}


def name_files(root: Path, label_folders: set[Path]) -> list[Path]:
    """The files that may list the classes: at the top of the data set, and from there down to its labels."""
    top = enclosing_set(root)
    places = (place for folder in sorted(label_folders) for place in (folder.resolve(), *folder.resolve().parents))
    near = dict.fromkeys([top, root.resolve(), *(place for place in places if place.is_relative_to(top))])
    return [
        file
        for folder in near
        if folder.is_dir()
        for file in sorted(folder.iterdir())
        if file.name in _NAME_FILES or (file.suffix == ".names" and file.name[0] != ".")
    ]


def find_names(root: Path, label_folders: set[Path]) -> list[str]:
    lists = {file: list(read_names(file)) for file in name_files(root, label_folders)}
    longest = max(lists, key=lambda file: len(lists[file]), default=None)
    if longest is None:
        return []
    for file, names in lists.items():
        # labelImg saves the classes known so far, so a shorter list that starts the same way agrees.
        if names != lists[longest][: len(names)]:
            raise FileError(file, f"names the classes differently from {longest}; keep one, or write a data.yaml")
    return lists[longest]


def write_boxes(path: Path, corners: Floats, class_ids: Ints, size: Size) -> None:
    """`corners` are boxes in the pixels of a picture of `size`."""
    shares = np.hstack([boxes.centres(corners), boxes.sizes(corners)]) / (size * 2)
    np.savetxt(path, np.column_stack([class_ids, shares]), "%d %.6f %.6f %.6f %.6f")


def holds_only_boxes(path: Path) -> bool:
    """Whether a label file has no polygons or keypoints."""
    return all(len(_fields(path, number, line)) <= 6 for number, line in read_lines(path))


def _fields(path: Path, number: int, line: str) -> list[str]:
    if "," not in line and ";" not in line:
        return line.split()
    spaced = re.split(r"[\s;]+", line.strip(",;"))
    if len(spaced) >= 5:  # then a comma inside a field is a decimal mark
        return [field.strip(",").replace(",", ".") for field in spaced]
    fields = re.split(r"[\s;,]+", line.strip(",;"))
    if len(fields) > 5 and "." not in line:
        raise FileError(path, f"its commas could be decimal marks or separators, as in {line[:60]!r}", number)
    return fields


def _row(path: Path, number: int, line: str, size: Size, known: int, keypoints: bool) -> Row:
    try:
        class_id, *values = (float(field) for field in _fields(path, number, line) if field)
    except ValueError:
        raise FileError(
            path, f"expected numbers (class cx cy w h), but found text, as in {line[:60]!r}", number
        ) from None
    values = values[:4] if keypoints else values  # pose labels go on after the box, and look like polygons
    if len(values) == 5 and 0 <= values[4] <= 1:  # predictors add their confidence
        values.pop()
    if len(values) < 4 or len(values) % 2:
        expected = "a box has 5 (class cx cy w h) and perhaps a confidence from 0 to 1, a polygon 7, 9 or more"
        raise FileError(path, f"has {len(values) + 1} numbers; {expected}", number)
    if not math.isfinite(sum(values, class_id)):
        raise FileError(path, "holds NaN or infinity", number)
    if not class_id.is_integer() or not 0 <= class_id < MAX_CLASSES:
        raise FileError(path, f"class {class_id:g} is not one of 0 to {(known or MAX_CLASSES) - 1}", number)
    if known and class_id >= known:
        named = "only class 0 has a name" if known == 1 else f"only classes 0 to {known - 1} have names"
        raise FileError(path, f"has class {class_id:g}, but {named}; correct it or the list of names", number)
    if max(map(abs, values)) > LARGEST_FRACTION:
        raise FileError(
            path,
            f"coordinates should be fractions from 0 to 1, but these look like pixels, as in {line[:60]!r}",
            number,
        )
    box: tuple[float, ...]
    if len(values) == 4:
        x, y, width, height = values
        box = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    else:
        box = enclosing_box(values[::2], values[1::2])
    return Row(number, tuple(map(operator.mul, box, size * 2, strict=True)), int(class_id))
