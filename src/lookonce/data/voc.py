"""Pascal VOC XML: one file for each picture, with pixels counted from 1 and both ends included."""

import math
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from lookonce.boxes import Size
from lookonce.data.assembly import Pair, Parsed, Row, Source
from lookonce.data.dataset import Problem, by_split, split_name, split_of
from lookonce.data.written_paths import path_parts, shared_tail
from lookonce.errors import FileError
from lookonce.files import read_lines, read_text
from lookonce.images import is_image


class _Annotation(NamedTuple):
    picture: str
    size: Size | None
    objects: list[tuple[str, tuple[float, ...], bool]]


def is_annotation(path: Path) -> bool:
    with path.open("rb") as file:
        return b"<annotation" in file.read(2048).replace(b"\0", b"")


def read(root: Path, files: list[Path]) -> Source:
    annotations: dict[Path, _Annotation] = {}
    errors: dict[Path, FileError] = {}
    for file in files:
        if file.suffix.lower() == ".xml":
            try:
                annotations[file] = _parse(file)
            except FileError as error:
                errors[file] = error
    classes = sorted({name for annotation in annotations.values() for name, _, _ in annotation.objects})
    ids = {name: index for index, name in enumerate(classes)}

    def parse(path: Path, size: Size) -> Parsed:
        if path in errors:
            raise errors[path]
        rows = [Row(None, box, ids[name], difficult) for name, box, difficult in annotations[path].objects]
        return Parsed(rows, annotations[path].size)

    # Segmentation masks have the same names as the photos.
    images = [file for file in files if is_image(file) and not file.parent.name.startswith("Segmentation")]
    labels, problems = _pair(images, {**dict.fromkeys(errors, ""), **{f: a.picture for f, a in annotations.items()}})
    splits = _listed_splits(files, images, problems) or by_split(images, root)
    folder = next(iter(annotations | errors)).parent
    paired = {
        name: [Pair(image, labels.get(image) or folder / f"{image.name}.xml") for image in split]
        for name, split in splits.items()
    }
    return Source("VOC XML", paired, parse, classes, problems)


def _pair(images: list[Path], labels: dict[Path, str]) -> tuple[dict[Path, Path], list[Problem]]:
    """A label belongs to the picture of its own name, or else to the one that it names. Tools often get that wrong."""
    by_stem = _by_stem(images)
    paired: dict[Path, Path] = {}
    problems = []
    for label in sorted(labels, key=lambda label: label.stem not in by_stem):
        stated = Path(*path_parts(labels[label])[-1:])
        candidates = by_stem.get(label.stem) or by_stem.get(Path(label.stem).stem) or by_stem.get(stated.stem, [])
        split = split_of(label.parent)
        ranks = {p: (split_of(p.parent) == split, p.name == stated.name, _nearness(p, label)) for p in candidates}
        image = max(ranks, key=ranks.__getitem__, default=None)
        if image is None:
            problems.append(Problem(label, None, "has no picture; left out"))
        elif image in paired and _nearness(image, paired[image]) >= _nearness(image, label):
            problems.append(Problem(label, None, "is a second label file for one picture; left out"))
        else:
            paired[image] = label
    return paired, problems


def _listed_splits(files: list[Path], images: list[Path], problems: list[Problem]) -> dict[str, list[Path]]:
    by_stem = _by_stem(images)
    splits: dict[str, list[Path]] = {}
    for file in files:
        if file.suffix != ".txt" or "imagesets" not in (file.parent.name.lower(), file.parent.parent.name.lower()):
            continue
        if file.parent.name.lower() not in ("imagesets", "main") or not (name := split_name(file.stem)):
            continue
        for number, line in read_lines(file):
            *folders, last = path_parts(line) or [line]
            if candidates := by_stem.get(last) or by_stem.get(Path(last).stem):
                ranks = {p: (shared_tail(p.parent.parts, folders), _nearness(p, file)) for p in candidates}
                splits.setdefault(name, []).append(max(ranks, key=ranks.__getitem__))
            else:
                problems.append(Problem(file, number, "lists a picture that is not there; left out"))
    if splits:
        listed = {image for split in splits.values() for image in split}
        problems += [
            Problem(image, None, "is in no ImageSets list; left out") for image in images if image not in listed
        ]
    return splits


def _by_stem(images: list[Path]) -> dict[str, list[Path]]:
    by_stem: dict[str, list[Path]] = {}
    for image in images:
        by_stem.setdefault(image.stem, []).append(image)
    return by_stem


def _nearness(a: Path, b: Path) -> int:
    return len(set(a.parts[:-1]) & set(b.parts[:-1]))


def _parse(path: Path) -> _Annotation:
    try:
        root = ElementTree.fromstring(read_text(path).lstrip() or "<annotation/>")
    except ElementTree.ParseError as error:
        raise FileError(path, f"is not valid XML: {error}", error.position[0]) from None
    if root.tag != "annotation":
        raise FileError(path, f"is not a VOC label: it starts with <{root.tag}>, not <annotation>")
    objects: list[tuple[str, tuple[float, ...], bool]] = []
    for element in root.findall("object"):  # only direct children: a <part> is not an object
        name = element.findtext("name", "").strip()
        x1, y1, x2, y2 = (_number(element.findtext(f"bndbox/{key}", "")) for key in ("xmin", "ymin", "xmax", "ymax"))
        if not name or not all(map(math.isfinite, (x1, y1, x2, y2))):
            raise FileError(path, f"object {len(objects) + 1} needs a <name>, and a <bndbox> of four numbers")
        # A click without a drag saves equal ends. That box keeps no area, so that it is dropped.
        box = min(x1, x2) - (x1 != x2), min(y1, y2) - (y1 != y2), max(x1, x2), max(y1, y2)
        flags = (element.findtext(tag, "").strip().lower() for tag in ("difficult", "Difficult"))
        objects.append((name, box, any(flag in ("1", "1.0", "true") for flag in flags)))
    width, height = (_number(root.findtext(f"size/{key}", "")) for key in ("width", "height"))
    size = (int(width), int(height)) if 0 < width < math.inf and 0 < height < math.inf else None
    return _Annotation(root.findtext("filename", "").strip(), size, objects)


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan
