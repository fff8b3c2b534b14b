"""Counting objects by class: in the whole picture, across lines, and inside polygons. An object is its box's centre."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from lookonce import boxes as geometry
from lookonce.detections import Counts, Detections
from lookonce.errors import LookonceError
from lookonce.inference.tracking.clips import same_clip
from lookonce.inference.tracking.regions import Line, Points, in_pixels, inside, line_points, polygon_points
from lookonce.names import Classes, find_class_ids

WHOLE = "whole picture"
INSIDE, TOTAL, PEAK = "inside", "total", "peak"  # in this frame; different objects so far; the most in one frame

_MARGIN, _MIN_MARGIN = 0.2, 3  # how far past a line a crossing is certain: a share of the box's size, and pixels
_REMEMBERED = 10_000  # objects; the one that was seen longest ago is forgotten, but stays in the counts

_Measure = tuple[str, str]  # a region, and what is counted there, such as "line 1" and "up"


@dataclass
class _Passage:
    """One object at one line. A box that jitters on the line never clears the margin, and so is not counted."""

    side: bool  # the side that it was last clearly on, or first seen on
    distance: float
    position: float
    between_ends: bool = False  # where it last went from one side to the other

    def crosses(self, distance: float, position: float, margin: float) -> bool:
        """Move the object, and say whether that completes a crossing, to what is then its `side`."""
        if (distance > 0) != (self.distance > 0):
            share = self.distance / (self.distance - distance)
            self.between_ends = 0 <= self.position + share * (position - self.position) <= 1
        self.distance, self.position = distance, position
        if abs(distance) < margin or (distance > 0) == self.side:
            return False
        self.side = distance > 0
        return self.between_ends


@dataclass
class _Object:
    name: str
    counted: Counter[_Measure] = field(default_factory=Counter)
    passages: dict[str, _Passage] = field(default_factory=dict)


class ObjectCounter:
    """Call it on each frame's detections in turn. It starts from zero with each new video.

    Lines and totals need tracked detections. An object is counted under its latest class, and its earlier counts move
    with it. So give this every class, and name here the `classes` to keep.
    """

    def __init__(
        self, lines: Iterable[Points] = (), polygons: Iterable[Points] = (), classes: Classes | None = None
    ) -> None:
        self._given_lines = {f"line {n}": line_points(each) for n, each in enumerate(lines, 1)}
        self._given_polygons = {f"polygon {n}": polygon_points(each) for n, each in enumerate(polygons, 1)}
        self._classes = classes
        self._previous: Detections | None = None

    def __call__(self, found: Detections) -> Detections:
        """`found` with its `counts` and `regions`."""
        if not same_clip(self._previous, found):
            self._begin(found)
        self._previous = found
        centres = geometry.centres(found.boxes)
        within = {name: inside(self._regions[name], centres) for name in self._given_polygons}
        within = {WHOLE: np.ones(len(found), bool)} | within
        for region, mask in within.items():
            present = self._tallies[region, INSIDE] = Counter(found.classes[i] for i in found.class_ids[mask].tolist())
            self._tallies[region, PEAK] |= present
        if found.track_ids is not None:
            objects = list(map(self._remember, found.track_ids.tolist(), found.names, strict=True))
            self._count_crossings(found, objects)
            for region, mask in within.items():
                for each, is_inside in zip(objects, mask.tolist(), strict=True):
                    if is_inside and not each.counted[region, TOTAL]:
                        self._add(each, (region, TOTAL))
        elif self._lines:
            raise LookonceError("counting at a line needs tracked detections; pass them through a Tracker first")
        kept = found if self._class_ids is None else found[np.isin(found.class_ids, self._class_ids)]
        return replace(kept, counts=self._counts(found), regions=self._regions)

    def _begin(self, found: Detections) -> None:
        given = self._given_lines | self._given_polygons
        self._regions = {name: in_pixels(name, points, (found.width, found.height)) for name, points in given.items()}
        self._lines = {name: Line(self._regions[name]) for name in self._given_lines}
        self._class_ids = None if self._classes is None else find_class_ids(self._classes, found.classes)
        self._tallies: defaultdict[_Measure, Counter[str]] = defaultdict(Counter)
        self._objects: OrderedDict[int, _Object] = OrderedDict()

    def _remember(self, track_id: int, name: str) -> _Object:
        known = self._objects.setdefault(track_id, _Object(name))
        self._objects.move_to_end(track_id)
        if len(self._objects) > _REMEMBERED:
            self._objects.popitem(last=False)
        if name != known.name:
            for measure, times in known.counted.items():
                self._tallies[measure].update({known.name: -times, name: times})
            known.name = name
        return known

    def _count_crossings(self, found: Detections, objects: list[_Object]) -> None:
        centres, sizes = geometry.centres(found.boxes), geometry.sizes(found.boxes)
        for name, line in self._lines.items():
            margins = np.maximum(_MARGIN * sizes @ np.abs(line.normal), _MIN_MARGIN)
            places = np.column_stack([line.distances(centres), line.positions(centres), margins]).tolist()
            for each, (distance, position, margin) in zip(objects, places, strict=True):
                passage = each.passages.setdefault(name, _Passage(distance > 0, distance, position))
                if passage.crosses(distance, position, margin):
                    self._add(each, (name, line.directions[passage.side]))

    def _add(self, counted: _Object, measure: _Measure) -> None:
        counted.counted[measure] += 1
        self._tallies[measure][counted.name] += 1

    def _counts(self, found: Detections) -> Counts:
        """A copy, which later frames do not change. A class that was asked for is listed even at zero."""

        def by_class(region: str, measure: str) -> Counter[str]:
            tally = self._tallies[region, measure]
            if self._class_ids is None:
                return +tally
            return Counter({found.classes[i]: tally[found.classes[i]] for i in self._class_ids})

        if found.track_ids is not None:
            of_areas: tuple[str, ...] = INSIDE, TOTAL
        else:
            of_areas = (INSIDE,) if found.frame is None else (INSIDE, PEAK)
        measures = {WHOLE: of_areas} | {name: line.directions for name, line in self._lines.items()}
        measures |= dict.fromkeys(self._given_polygons, of_areas)
        return {region: {each: by_class(region, each) for each in kinds} for region, kinds in measures.items()}
