"""What each column of a CSV with one box a row holds. A header says so, or else the order is one of the usual ones."""

import re
from pathlib import Path

from lookonce.data.readers.tables import Rows, as_number, names_picture
from lookonce.errors import FileError

Columns = dict[str, int]

# Each column's role, and the headings that it goes by, the most telling first. Case and punctuation do not count.
_HEADINGS = {
    "picture": "filename imagename imagepath filepath imagefile imgname imgpath image img file path imageid frame",
    "class": "classname labelname categoryname class label category cls name classid labelid categoryid",
    "split": "split subset set",
    "ignored": "iscrowd difficult isgroupof",
    "x0": "x0",
    "y0": "y0",
    "left": "xmin minx x1 left xtl bboxx bboxleft bboxxmin",
    "top": "ymin miny y1 top ytl bboxy bboxtop bboxymin",
    "right": "xmax maxx x2 right xbr bboxxmax",
    "bottom": "ymax maxy y2 bottom ybr bboxymax",
    "centre_x": "xcenter xcentre centerx centrex cx xc",
    "centre_y": "ycenter ycentre centery centrey cy yc",
    "x": "x",
    "y": "y",
    "box_width": "bboxwidth boxwidth bboxw w",
    "box_height": "bboxheight boxheight bboxh h",
    "width": "imagewidth imgwidth imagew imgw",
    "height": "imageheight imgheight imageh imgh",
    "some_width": "width",
    "some_height": "height",
    "confidence": "confidence conf score",
}
# The four columns that can make a box, in the order in which they are tried.
BOX_FORMS = (
    ("left", "top", "right", "bottom"),
    ("left", "top", "box_width", "box_height"),
    ("centre_x", "centre_y", "box_width", "box_height"),
    ("x", "y", "box_width", "box_height"),
)
_USUAL_ORDERS = (
    "picture left top right bottom",
    "picture left top right bottom class",  # keras-retinanet
    "picture class left top right bottom",
    "picture width height class left top right bottom",  # TensorFlow's tutorials and Roboflow
    "picture left top right bottom class width height",  # SKU-110K
    "class left top box_width box_height picture width height",  # makesense.ai
)
_ADD_HEADER = "add a header such as filename,class,xmin,ymin,xmax,ymax, or with left,top,w,h"


def holds_boxes(rows: Rows) -> bool:
    if any(_from_header(cells) for _, cells in rows[:20]):
        return True
    return bool(_fitting_orders(_headless_body(rows)))


def has_confidences(rows: Rows) -> bool:
    return any("confidence" in (_from_header(cells) or ()) for _, cells in rows[:20])


def find_columns(rows: Rows, path: Path) -> tuple[Columns, Rows]:
    """The columns, and the rows of boxes. Titles above the header, and repeats of the header, are not among them."""
    for start, (line, header) in enumerate(rows[:20]):
        if columns := _from_header(header):
            others = [cell for index, cell in enumerate(header) if cell and index not in columns.values()]
            if "class" not in columns and others:
                reason = f"has no column called class or label; rename the one with the classes, or delete {others[0]}"
                raise FileError(path, reason, line)
            return columns, _no_wider([row for row in rows[start + 1 :] if row[1] != header], len(header), path)
    body = _headless_body(rows)
    if not (orders := _fitting_orders(body)):
        raise FileError(path, f"has no columns that make a box; {_ADD_HEADER}")
    # With numbers for classes, several orders fit. The right one has each box's far corner beyond its near one.
    misfits = [next((line for line, cells in body if not _is_ordered(cells, order)), None) for order in orders]
    if misfits.count(None) != 1:
        at = None if None in misfits else max(filter(None, misfits))
        raise FileError(path, f"has no header, and its numbers can be read in more than one way; {_ADD_HEADER}", at)
    columns = orders[misfits.index(None)]
    return columns, _no_wider(body, len(columns), path)


def _no_wider(rows: Rows, count: int, path: Path) -> Rows:
    for line, cells in rows:
        if any(cells[count:]):
            raise FileError(path, f"has more than {count} cells; a number or a name with a comma needs quotes", line)
    return rows


def _from_header(cells: list[str]) -> Columns | None:
    plain = [re.sub(r"\(.*\)|[\W_]", "", cell.lower()) for cell in cells]
    columns = {}
    for role, headings in _HEADINGS.items():
        if found := [plain.index(heading) for heading in headings.split() if heading in plain]:
            columns[role] = found[0]
    if {"x0", "y0", "left", "top"} <= columns.keys() and "right" not in columns:  # x0, y0, x1, y1
        columns |= {"left": columns["x0"], "top": columns["y0"], "right": columns["left"], "bottom": columns["top"]}
    # A bare width is the picture's if the box is complete without it.
    complete = any(set(form) <= columns.keys() for form in BOX_FORMS)
    for side in ("width", "height"):
        if f"some_{side}" in columns:
            columns.setdefault(side if complete else f"box_{side}", columns.pop(f"some_{side}"))
    if "picture" not in columns and "name" in plain:
        columns["picture"] = plain.index("name")
        if columns["class"] == columns["picture"]:
            del columns["class"]
    return columns if "picture" in columns and any(set(form) <= columns.keys() for form in BOX_FORMS) else None


def _headless_body(rows: Rows) -> Rows:
    """The rows below any title. None are boxes under a header that names other things, such as a camera's settings."""
    for start, (_, cells) in enumerate(rows):
        if any(map(names_picture, cells)) or sum(bool(as_number(cell)) for cell in cells) >= 4:
            return rows[start:]
        if sum(map(bool, cells)) >= 5:
            break
    return []


def _fitting_orders(rows: Rows) -> list[Columns]:
    """Those that the first sound row fits. A faulty row above it is reported when it is read."""
    return next(filter(None, (_orders_of(cells) for _, cells in rows[:1000])), [])


def _orders_of(cells: list[str]) -> list[Columns]:
    filled = cells[: max((index + 1 for index, cell in enumerate(cells) if cell), default=0)]

    def fits(role: str, cell: str) -> bool:
        return names_picture(cell) if role == "picture" else role == "class" or bool(as_number(cell))

    orders = [roles for roles in map(str.split, _USUAL_ORDERS) if len(roles) == len(filled)]
    return [
        {role: index for index, role in enumerate(roles)}
        for roles in orders
        if all(map(fits, roles, filled, strict=False))
    ]


def _is_ordered(cells: list[str], columns: Columns) -> bool:
    try:
        left, top, right, bottom = (float(cells[columns[role]]) for role in BOX_FORMS[0])
    except KeyError, IndexError, ValueError:  # a row that is faulty in another way is reported when it is read
        return True
    return left <= right and top <= bottom
