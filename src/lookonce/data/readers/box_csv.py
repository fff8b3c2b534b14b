"""A CSV with one box a row, in pixels or in fractions of the picture."""

import math
import re
from pathlib import Path

from lookonce.data.dataset import Problem, split_name
from lookonce.data.readers import box_columns, named_index, tables, yolo
from lookonce.data.readers.assembly import Listing, stated_size
from lookonce.data.readers.box_columns import BOX_FORMS
from lookonce.data.readers.label_text import number
from lookonce.data.readers.named_index import Entry, Search
from lookonce.data.readers.named_labels import NamedBox
from lookonce.data.readers.shapes import Box, enclosing_box
from lookonce.data.readers.written_paths import by_stem, path_parts
from lookonce.errors import FileError
from lookonce.names import tidy

FORMAT = "box CSV"
_Cells = dict[str, str]  # a row's cells, by their column's role


def is_index(path: Path) -> bool:
    return box_columns.holds_boxes(tables.first_rows(path))


def holds_predictions(path: Path) -> bool:
    return path.suffix.lower() in tables.SUFFIXES and box_columns.has_confidences(tables.first_rows(path))


def read(indexes: list[Path], search: Search) -> Listing:
    problems: list[Problem] = []
    entries = [entry for path in indexes for entry in _entries(path, problems)]
    if bare := [index for index, entry in enumerate(entries) if not tables.names_picture(entry.picture)]:
        named = by_stem(search.pictures)  # an `image_id` column has no suffixes
        for index in bare:
            written = entries[index].picture
            if namesakes := named.get("".join(path_parts(written)[-1:])):
                entries[index] = entries[index]._replace(picture=written + namesakes[0].suffix)
    names = []
    if all(each.name.isdecimal() for entry in entries for each in entry.objects):
        names = [tidy(name) for name in yolo.find_names(search.root, {path.parent for path in indexes})]
        entries = [_with_names(entry, names) for entry in entries] if names else entries
    return named_index.read(FORMAT, entries, search, problems, names, box_per_row=True)


def _entries(path: Path, problems: list[Problem]) -> list[Entry]:
    columns, body = box_columns.find_columns(tables.with_plain_numbers(tables.read_rows(path), path), path)
    rows = [(line, {role: "".join(cells[at : at + 1]) for role, at in columns.items()}) for line, cells in body]
    form = next(form for form in BOX_FORMS if set(form) <= columns.keys())
    entries: dict[tuple[str, str | None], Entry] = {}
    for line, cells in rows:
        try:
            split, objects = _split(cells, path, line), _objects(cells, form, path, line)
        except FileError as error:
            problems.append(Problem(path, line, error.reason, fatal=True))
            continue
        size = stated_size(number(cells.get("width", "")), number(cells.get("height", "")))
        entry = entries.setdefault((cells["picture"], split), Entry(path, line, cells["picture"], [], size, split))
        entry.objects.extend(objects)
    if not entries:
        first = problems[-len(rows)] if rows else Problem(path, None, "has a header, but no rows")
        raise FileError(path, first.message, first.line)
    ends = [abs(end) for entry in entries.values() for each in entry.objects for end in each.box]
    if not ends or max(ends) > yolo.LARGEST_FRACTION:
        return list(entries.values())
    if form[0] == "x":
        raise FileError(path, "x and y could be a box's corner or its centre; call them left and top, or cx and cy")
    return [entry._replace(in_fractions=True) for entry in entries.values()]


def _split(cells: _Cells, path: Path, line: int) -> str | None:
    if (stated := cells.get("split", "")) and not split_name(stated):
        raise FileError(path, f"{stated[:40]} is not train, val or test", line)
    return split_name(stated)


def _objects(cells: _Cells, form: tuple[str, ...], path: Path, line: int) -> list[NamedBox]:
    """A row with a picture and no box marks a background picture."""
    written = [cells[role] for role in form]
    if not cells["picture"]:
        raise FileError(path, "names no picture; every row needs one", line)
    if not any(written):
        return []
    name = re.sub(r"^(\d+)\.0+$", r"\1", tidy(cells.get("class", "0")))
    numbers = list(map(number, written))
    if not name or not math.isfinite(sum(numbers)):
        shown = " ".join([name, *written])[:60]
        raise FileError(path, f"needs a class and a box of four numbers, as in {shown!r}", line)
    return [NamedBox(line, name, _box(form, numbers), cells.get("ignored", "").lower() in ("1", "1.0", "true"))]


def _box(form: tuple[str, ...], numbers: list[float]) -> Box:
    if form == BOX_FORMS[0]:
        return enclosing_box(numbers[::2], numbers[1::2])
    x, y, width, height = numbers
    if form[0] == "centre_x":
        x, y = x - width / 2, y - height / 2
    return x, y, x + width, y + height


def _with_names(entry: Entry, names: list[str]) -> Entry:
    for each in entry.objects:
        if len(each.name) > 9 or int(each.name) >= len(names):
            raise FileError(entry.file, f"class {each.name[:20]} is not one of 0 to {len(names) - 1}", each.line)
    return entry._replace(objects=[each._replace(name=names[int(each.name)]) for each in entry.objects])
