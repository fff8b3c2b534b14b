"""How a picture is scaled and where its tiles lie. This is arithmetic on sizes; `resize` cuts the pixels."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

from lookonce.boxes import Size
from lookonce.errors import LookonceError

MIN_SIDE, MAX_SIDE = 16, 16384  # of a level's longer side, and of a window
MAX_TILES = 20_000  # in one picture
_USUAL_OVERLAP = 0.2  # of a tile's shorter side
_MAX_STEP = 5  # between the scales of two levels; an object as large as the overlap is still visible in the next
_MIN_STEP = 1.5  # a level that is closer to the one before adds nothing


def scaled_by(size: Size, factor: float) -> Size:
    return max(1, round(size[0] * factor)), max(1, round(size[1] * factor))


class Tile(NamedTuple):
    """Both fields are left, top, right and bottom, in the pixels of the padded level."""

    window: tuple[int, int, int, int]
    # Where the neighbouring tile on each side ends inside this one. It is NaN at the picture's edge.
    neighbours: tuple[float, float, float, float]


class Level(NamedTuple):
    """The picture at one scale."""

    scaled: Size
    window: Size  # of a tile; one that is smaller than the network's input is enlarged to it
    overlap: int  # the least, in the level's pixels

    @property
    def padded(self) -> Size:
        return max(self.scaled[0], self.window[0]), max(self.scaled[1], self.window[1])

    @property
    def grid(self) -> Size:
        """Columns and rows of tiles."""
        columns, rows = (
            math.ceil((side - window) / max(1, window - self.overlap)) + 1
            for side, window in zip(self.padded, self.window, strict=True)
        )
        return columns, rows

    @property
    def tiles(self) -> list[Tile]:
        """Evenly spread from edge to edge, row by row."""
        columns, rows = map(_spans, self.padded, self.window, self.grid, strict=True)
        return [
            Tile((left, top, right, bottom), (on_left, above, on_right, below))
            for top, bottom, above, below in rows
            for left, right, on_left, on_right in columns
        ]


def _spans(side: int, window: int, count: int) -> list[tuple[int, int, float, float]]:
    """Along one axis: each tile's start and end, the end of the tile before, and the start of the next."""
    starts = [index * (side - window) // max(1, count - 1) for index in range(count)]
    ends = [start + window for start in starts]
    return list(zip(starts, ends, [math.nan, *ends[:-1]], [*starts[1:], math.nan], strict=True))


@dataclass(frozen=True)
class Tiling:
    """The picture keeps its shape, and each level of it is cut into overlapping tiles of the network's size."""

    sides: tuple[int, ...]  # the picture's longer side at each level, finest first
    overlap: int  # the least, in input pixels
    # In place of `sides`: a tile's longer side in the picture's own pixels. The coarser levels follow from its size.
    window: int | None = None

    def __post_init__(self) -> None:
        if bool(self.sides) == (self.window is not None) or self.overlap < 0:
            raise LookonceError("tiling takes an overlap of 0 or more, and either sides or a window")
        if any(finer <= coarser for finer, coarser in pairwise(self.sides)):
            raise LookonceError(f"the sides of a tiling go from largest to smallest, unlike {self.sides}")
        for side in self.sides or (self.window or 0,):
            if not MIN_SIDE <= side <= MAX_SIDE:
                name = "size" if self.sides else "tile"
                raise LookonceError(f"{name} {side} should be from {MIN_SIDE} to {MAX_SIDE} pixels")

    @classmethod
    def of_window(cls, window: int, size: Size) -> Self:
        """Tiles of `window` source pixels, for a network that takes `size`."""
        return cls((), round(_USUAL_OVERLAP * min(size)), window)

    def with_side(self, side: int, size: Size) -> Self:
        """With that longer side at the finest level, and the coarser levels that are still of use."""
        coarser = [each for each in self.sides[1:] if side > max(size) and each * _MIN_STEP <= side]
        return replace(self, sides=(side, *coarser), window=None)

    def levels(self, source: Size, size: Size) -> list[Level]:
        """For a picture of `source` pixels and a network that takes `size`, finest first."""
        if self.window is None:
            levels = [Level(scaled_by(source, side / max(source)), size, self.overlap) for side in self.sides]
        else:
            levels = [self._level(source, size, factor) for factor in _factors(source, size, self.window)]
        if (count := sum(math.prod(level.grid) for level in levels)) > MAX_TILES:
            raise LookonceError(f"{count:,} tiles for one picture are past the limit of {MAX_TILES:,}")
        return levels

    def _level(self, source: Size, size: Size, factor: float) -> Level:
        if factor <= 1:
            return Level(scaled_by(source, factor), size, self.overlap)
        # Enlarging each tile, and not the whole picture, keeps the memory bounded.
        return Level(source, scaled_by(size, 1 / factor), math.ceil(self.overlap / factor))


def _factors(source: Size, size: Size, window: int) -> list[float]:
    """From the window's scale down to the one at which the picture fits in a tile, in equal steps."""
    finest, whole = max(size) / window, min(size[0] / source[0], size[1] / source[1])
    if whole >= finest:
        return [finest]
    steps = math.ceil(math.log(finest / whole, _MAX_STEP))
    return [*(finest * (whole / finest) ** (step / steps) for step in range(steps)), whole]
