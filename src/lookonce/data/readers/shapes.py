"""The boxes that enclose the shapes of labelling tools. Angles are in degrees, clockwise on the screen."""

import math
from collections.abc import Sequence

Box = tuple[float, ...]  # x1, y1, x2, y2

NO_AREA = "a point or a line is not an object; left out"


def enclosing_box(xs: Sequence[float], ys: Sequence[float]) -> Box:
    if any(map(math.isnan, (*xs, *ys))):  # min and max would pass over it
        return (math.nan,) * 4
    return min(xs), min(ys), max(xs), max(ys)


def joined(first: Box, second: Box) -> Box:
    both = first + second
    return enclosing_box(both[::2], both[1::2])


def turned_rectangle(box: Box, angle: float, pivot: tuple[float, float]) -> Box:
    if not angle:
        return enclosing_box(box[::2], box[1::2])
    cos, sin = _cos_sin(angle)
    corners = [(x - pivot[0], y - pivot[1]) for x in box[::2] for y in box[1::2]]
    return enclosing_box(
        [pivot[0] + x * cos - y * sin for x, y in corners], [pivot[1] + x * sin + y * cos for x, y in corners]
    )


def ellipse(x: float, y: float, radius_x: float, radius_y: float, angle: float = 0) -> Box:
    cos, sin = _cos_sin(angle)
    half_width, half_height = math.hypot(radius_x * cos, radius_y * sin), math.hypot(radius_x * sin, radius_y * cos)
    return x - half_width, y - half_height, x + half_width, y + half_height


def _cos_sin(angle: float) -> tuple[float, float]:
    radians = math.radians(angle % 360)  # infinity becomes NaN, which is reported with the box
    return math.cos(radians), math.sin(radians)
