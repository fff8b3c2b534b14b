"""The lines and polygons at which objects are counted."""

from collections.abc import Sequence

import cv2
import numpy as np

from lookonce.boxes import Flags, Floats, Size
from lookonce.errors import LookonceError

Points = str | Sequence[float] | Sequence[Sequence[float]] | Floats  # "x1,y1,x2,y2", those numbers, or their pairs

_MAX_COORDINATE = 100_000


def line_points(given: Points) -> Floats:
    points = _points(given)
    if points is None or len(points) != 2 or (points[0] == points[1]).all():
        raise LookonceError(f"a line is two different points, X1,Y1,X2,Y2, not {given}")
    return points


def polygon_points(given: Points) -> Floats:
    points = _points(given)
    if points is None or len(points) < 3 or not cv2.contourArea(points):
        raise LookonceError(
            f"a polygon is three or more corners in order around it, X1,Y1,X2,Y2,X3,Y3,..., not {given}"
        )
    return points


def in_pixels(name: str, points: Floats, size: Size) -> Floats:
    """Points that are all from 0 to 1 are fractions of the picture."""
    if ((points >= 0) & (points <= 1)).all():
        return points * np.array(size, np.float32)
    if (points.min(0) >= size).any() or (points.max(0) <= 0).any():
        raise LookonceError(f"{name} lies outside the picture, which is {size[0]}×{size[1]} pixels")
    return points


def inside(polygon: Floats, points: Floats) -> Flags:
    return np.array([cv2.pointPolygonTest(polygon, point, False) >= 0 for point in points.tolist()], bool)


class Line:
    """Its `normal` points right or down, so the order of its two ends does not matter."""

    def __init__(self, ends: Floats) -> None:
        self._start, self._span = ends[0], ends[1] - ends[0]
        normal = np.array([-self._span[1], self._span[0]]) / np.hypot(*self._span)
        axis = int(abs(normal[1]) >= abs(normal[0]))
        self.normal = normal * np.sign(normal[axis])
        self.directions = ("up", "down") if axis else ("left", "right")  # against the normal, and along it

    def distances(self, points: Floats) -> Floats:
        """Pixels from the line, which are positive to its right or below it."""
        return (points - self._start) @ self.normal

    def positions(self, points: Floats) -> Floats:
        """How far along the line each point is: from 0 to 1 between the ends."""
        return (points - self._start) @ self._span / (self._span @ self._span)


def _points(given: Points) -> Floats | None:
    try:
        points = np.array(given.split(",") if isinstance(given, str) else given, np.float64).reshape(-1, 2)
    except TypeError, ValueError:
        return None
    return points.astype(np.float32) if (np.abs(points) <= _MAX_COORDINATE).all() else None
