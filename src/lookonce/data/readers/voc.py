"""Pascal VOC XML: one file for each picture, with pixels counted from 1 and both ends included."""

import math
from pathlib import Path
from xml.etree import ElementTree

from lookonce.data.readers import named_labels
from lookonce.data.readers.assembly import Listing, stated_size
from lookonce.data.readers.label_text import begins_with_any, lines_of, number, read_xml
from lookonce.data.readers.named_labels import Annotation, NamedBox
from lookonce.errors import FileError
from lookonce.names import tidy


def is_annotation(path: Path) -> bool:
    return begins_with_any(path, "<annotation")


def read(root: Path, files: list[Path], labels: list[Path]) -> Listing:
    return named_labels.read("VOC XML", root, files, labels, _parse)


def _parse(path: Path) -> Annotation:
    root, data = read_xml(path, "annotation", "a VOC label")
    elements = root.findall("object")  # only direct children: a <part> is not an object
    objects: list[NamedBox] = []
    for element, line in zip(elements, lines_of(rb"<object[\s>]", data, len(elements)), strict=True):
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
    return [number(None if parent is None else parent.findtext(tag)) for tag in tags]
