"""Pascal VOC XML: one file for each picture, with pixels counted from 1 and both ends included."""

import math
import re
from pathlib import Path
from xml.etree import ElementTree

from lookonce.data.dataset import Problem, by_split, split_name
from lookonce.data.readers import named_labels
from lookonce.data.readers.assembly import Listing, stated_size
from lookonce.data.readers.label_text import begins_with_any, lines_of
from lookonce.data.readers.named_labels import Annotation, NamedBox
from lookonce.data.readers.written_paths import nearness, path_parts, shared_tail, spellings
from lookonce.errors import FileError
from lookonce.files import read_lines, read_text
from lookonce.names import tidy


def is_annotation(path: Path) -> bool:
    return begins_with_any(path, b"<annotation")


def read(root: Path, files: list[Path], labels: list[Path]) -> Listing:
    images = named_labels.photos(files)
    splits, problems = _listed_splits(files, images)
    listing = named_labels.read("VOC XML", images, splits or by_split(images, root), labels, _parse)
    listing.problems += problems
    return listing


def _listed_splits(files: list[Path], images: list[Path]) -> tuple[dict[str, list[Path]], list[Problem]]:
    by_stem = named_labels.by_stem(images)
    splits: dict[str, list[Path]] = {}
    problems = []
    for file in files:
        if file.suffix != ".txt" or "imagesets" not in (file.parent.name.lower(), file.parent.parent.name.lower()):
            continue
        if file.parent.name.lower() not in ("imagesets", "main") or not (name := split_name(file.stem)):
            continue
        lines = read_lines(file)
        # CLASS_SPLIT.txt marks each picture with 1, 0 or -1, and a class can be called "train".
        if "_" in file.stem and all(re.search(r"\s(-1|0|1)$", line) for _, line in lines):
            continue
        for number, line in lines:
            *folders, last = path_parts(line) or [line]
            candidates = by_stem.get(last) or next(
                filter(None, map(by_stem.get, spellings(last) + spellings(Path(last).stem))), []
            )
            if len(candidates) > 1:
                ranks = {p: (shared_tail(p.parent.parts, folders), nearness(p, file)) for p in candidates}
                candidates = [max(ranks, key=ranks.__getitem__)]
            if candidates:
                splits.setdefault(name, []).append(candidates[0])
            else:
                problems.append(Problem(file, number, "lists a picture that is not there; left out"))
    if splits:
        listed = {image for split in splits.values() for image in split}
        problems += [
            Problem(image, None, "is in no ImageSets list; left out") for image in images if image not in listed
        ]
    return splits, problems


def _parse(path: Path) -> Annotation:
    text = read_text(path)
    try:
        root = ElementTree.fromstring(text.lstrip() or "<annotation/>")
    except ElementTree.ParseError as error:
        raise FileError(path, f"is not valid XML: {error}", error.position[0]) from None
    if root.tag != "annotation":
        raise FileError(path, f"is not a VOC label: it starts with <{root.tag}>, not <annotation>")
    elements = root.findall("object")  # only direct children: a <part> is not an object
    objects: list[NamedBox] = []
    for element, line in zip(elements, lines_of(rb"<object[\s>]", text.encode(), len(elements)), strict=True):
        name = tidy(element.findtext("name", ""))
        x1, y1, x2, y2 = ends = _numbers(element.find("bndbox"), "xmin", "ymin", "xmax", "ymax")
        if not name or not math.isfinite(sum(ends)):
            raise FileError(path, f"object {len(objects) + 1} needs a <name>, and a <bndbox> of four numbers", line)
        # A click without a drag saves equal ends. That box keeps no area, so that it is dropped.
        box = min(x1, x2) - (x1 != x2), min(y1, y2) - (y1 != y2), max(x1, x2), max(y1, y2)
        difficult = element.findtext("difficult") or element.findtext("Difficult", "")
        objects.append(NamedBox(line, name, box, difficult.strip().lower() in ("1", "1.0", "true")))
    size = stated_size(*_numbers(root.find("size"), "width", "height"))
    return Annotation(root.findtext("filename", "").strip(), size, objects)


def _numbers(parent: ElementTree.Element | None, *tags: str) -> list[float]:
    """All are NaN if one is missing or is no number."""
    try:
        return [float("" if parent is None else parent.findtext(tag, "").replace(",", ".")) for tag in tags]
    except ValueError:
        return [math.nan] * len(tags)
