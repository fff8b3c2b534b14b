"""CVAT's own XML, in pixels. "CVAT for images" has shapes in each <image>, and "CVAT for video" in <track>s."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from lookonce.data.dataset import Problem, split_name
from lookonce.data.readers import named_index, shapes
from lookonce.data.readers.assembly import Listing, stated_size
from lookonce.data.readers.label_text import begins_with_any, lines_of, number, read_xml
from lookonce.data.readers.named_index import Entry, Search
from lookonce.data.readers.named_labels import NamedBox
from lookonce.errors import FileError
from lookonce.names import tidy

FORMAT = "CVAT XML"
_WITH_AREA = ("box", "polygon", "ellipse", "mask", "cuboid")
_WITHOUT_AREA = ("points", "polyline", "skeleton")
_RECORDS = ("image", *_WITH_AREA, *_WITHOUT_AREA)
_FRAME_NAME = re.compile(r"frame_(\d{6,9})")


def is_index(path: Path) -> bool:
    return begins_with_any(path, "<annotations>", "<annotations ")


def read(indexes: list[Path], search: Search) -> Listing:
    files = [_File(path) for path in indexes]
    entries = [entry for file in files for entry in file.entries(search.pictures)]
    problems = [problem for file in files for problem in file.problems]
    return named_index.read(FORMAT, entries, search, problems, [name for file in files for name in file.classes()])


class _File:
    def __init__(self, path: Path) -> None:
        self._path, (self._root, data) = path, read_xml(path, "annotations", "CVAT XML")
        records = [element for element in self._root.iter() if element.tag in _RECORDS]
        lines = lines_of(rf"<({'|'.join(_RECORDS)})[\s/>]".encode(), data, len(records))
        self._lines = dict(zip(records, lines, strict=True))
        # The subset of a task or a job. A project's records have their own.
        self._subset = self._root.findtext("meta/*/subset", "")
        self.problems: list[Problem] = []

    def classes(self) -> Iterator[str]:
        """In CVAT's order, without the labels that cannot have a box."""
        for label in self._root.iterfind("meta/*/labels/label"):
            name = tidy(label.findtext("name", ""))
            if name and label.findtext("type") not in ("tag", *_WITHOUT_AREA) and not label.findtext("parent"):
                yield name

    def entries(self, pictures: list[Path]) -> Iterator[Entry]:
        for image in self._root.iterfind("image"):
            if not (name := image.get("name", "").strip()):
                raise FileError(self._path, "<image> needs a name", self._lines[image])
            size = stated_size(number(image.get("width")), number(image.get("height")))
            objects = self._objects([(shape, shape) for shape in image])
            # A project keeps each subset's pictures in a folder of that name.
            written = f"{subset}/{name}" if (subset := image.get("subset")) else name
            split = split_name(subset or self._subset, loosely=True)
            yield Entry(self._path, self._lines[image], written, objects, size, split)
        if self._root.find("track") is not None:
            yield from self._video_entries(pictures)

    def _video_entries(self, pictures: list[Path]) -> Iterator[Entry]:
        """CVAT writes a track's shape in every frame, interpolated ones too. A frame with none is background."""
        visible: dict[tuple[str, float], list[tuple[Element, Element]]] = {}
        for track in self._root.iterfind("track"):
            for shape in track:
                if shape.tag in _RECORDS and shape.get("outside") != "1":
                    key = track.get("subset", ""), number(shape.get("frame"))
                    visible.setdefault(key, []).append((shape, track))
        stated = self._root.findall("meta//original_size")
        sizes = {stated_size(number(size.findtext("width")), number(size.findtext("height"))) for size in stated}
        size = sizes.pop() if len(sizes) == 1 else None
        frames = self._frames(pictures, {subset for subset, _ in visible})
        for (subset, frame), picture in frames.items():
            split = split_name(subset or self._subset, loosely=True)
            yield Entry(self._path, None, picture, self._objects(visible.get((subset, frame), [])), size, split)
        for key, ((shape, _), *_) in visible.items():
            if key not in frames:
                reason = "labels a frame that is not among the pictures; left out"
                self.problems.append(Problem(self._path, self._lines[shape], reason))

    def _frames(self, pictures: list[Path], subsets: set[str]) -> dict[tuple[str, float], str]:
        """The frames that this file covers, by subset and number."""
        home = self._path.parent
        frames: dict[tuple[str, float], str] = {}
        for picture in [picture for picture in pictures if picture.is_relative_to(home)] or pictures:
            if match := _FRAME_NAME.fullmatch(picture.stem):
                subset = picture.parent.name if any(subsets) else ""
                written = str(picture.relative_to(home) if picture.is_relative_to(home) else picture.absolute())
                key = subset, float(match[1])
                if frames.setdefault(key, written) != written:
                    raise FileError(self._path, f"frame {match[1]} could be {frames[key]} or {written}; keep one")
        first, last = (number(self._root.findtext(f"meta/*/{end}_frame")) for end in ("start", "stop"))
        if not frames or (("", first) not in frames and ("", last + 1) in frames):
            reason = (
                "has tracks, which need the frames as CVAT numbers them, from frame_000000; "
                'export again with "Save images", or as "CVAT for images"'
            )
            raise FileError(self._path, reason)
        # A job covers a part of its video, and may skip frames. Comparisons with NaN, for an end not stated, are false.
        step = re.search(r"step=([1-9]\d{0,8})", self._root.findtext("meta/*/frame_filter", ""))
        skipped = [key for key in frames if key[1] < first or key[1] > last]
        skipped += [key for key in frames if step and (key[1] - first) % int(step[1]) > 0]
        for key in skipped:
            frames.pop(key, None)
        return frames

    def _objects(self, drawn: list[tuple[Element, Element]]) -> list[NamedBox]:
        """`drawn` has each shape with the element that gives its label: its track, or itself."""
        objects: dict[object, NamedBox] = {}
        for shape, owner in drawn:
            line, name = self._lines.get(shape), tidy(owner.get("label", ""))
            if shape.tag in _WITHOUT_AREA:
                self.problems.append(Problem(self._path, line, shapes.NO_AREA))
            elif shape.tag in _WITH_AREA:
                box = _box(shape)
                if not name or not all(abs(end) < float("inf") for end in box):
                    reason = f"<{shape.tag}> needs a label, and numbers for its place, without NaN"
                    self.problems.append(Problem(self._path, line, reason, fatal=True))
                    continue
                # Outlines with one label and group are the visible parts of one object.
                group = owner.get("group_id", "0") if shape.tag in ("polygon", "mask") else "0"
                key = shape if group == "0" else (name, group)
                box = shapes.joined(objects[key].box, box) if key in objects else box
                objects[key] = NamedBox(line, name, box, ignored=False)
        return list(objects.values())


def _box(shape: Element) -> shapes.Box:
    def numbers(*names: str) -> list[float]:
        return [number(shape.get(name)) for name in names]

    angle = number(shape.get("rotation") or "0")
    if shape.tag == "box":
        x1, y1, x2, y2 = numbers("xtl", "ytl", "xbr", "ybr")
        return shapes.turned_rectangle((x1, y1, x2, y2), angle, pivot=((x1 + x2) / 2, (y1 + y2) / 2))
    if shape.tag == "ellipse":
        x, y, radius_x, radius_y = numbers("cx", "cy", "rx", "ry")
        return shapes.ellipse(x, y, radius_x, radius_y, angle)
    if shape.tag == "mask":
        left, top, width, height = numbers("left", "top", "width", "height")
        return left, top, left + width, top + height
    if shape.tag == "cuboid":
        corners = [f"{corner}{face}" for face in "12" for corner in ("tl", "bl", "tr", "br")]
        return shapes.enclosing_box(numbers(*(f"x{c}" for c in corners)), numbers(*(f"y{c}" for c in corners)))
    points = [point.partition(",") for point in shape.get("points", "").strip("; ").split(";")]
    if any("," in y for _, _, y in points):  # decimal commas cannot be told from those between x and y
        return (float("nan"),) * 4
    return shapes.enclosing_box([number(x) for x, _, _ in points], [number(y) for _, _, y in points])
