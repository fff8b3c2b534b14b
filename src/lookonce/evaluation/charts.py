"""Line charts as the numbers that a page's SVG needs. Matplotlib would take a second or two of a short run to load."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

WIDTH, HEIGHT = 300, 170  # of the plotted area


class Chart(NamedTuple):
    title: str
    x_title: str
    lines: dict[str, list[tuple[float, float]]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    rule: float | None  # where a vertical line stands


def chart(
    title: str, x_title: str, xs: Sequence[float], lines: Mapping[str, Sequence[float]], rule: float | None = None
) -> Chart:
    """Both axes start at zero. A value that is NaN or infinite has no point."""
    points = {name: [(x, y) for x, y in zip(xs, ys, strict=True) if math.isfinite(y)] for name, ys in lines.items()}
    x_ticks, y_ticks = _ticks(max(xs)), _ticks(max((y for line in points.values() for _, y in line), default=0))
    x_gain, y_gain = WIDTH / x_ticks[-1], HEIGHT / y_ticks[-1]
    return Chart(
        title,
        x_title,
        {
            name: [(round(x * x_gain, 1), round(HEIGHT - y * y_gain, 1)) for x, y in line]
            for name, line in points.items()
        },
        [(tick * x_gain, f"{tick:g}") for tick in x_ticks],
        [(HEIGHT - tick * y_gain, f"{tick:g}") for tick in y_ticks],
        None if rule is None else rule * x_gain,
    )


def _ticks(highest: float) -> list[float]:
    """At most five round steps that reach `highest`."""
    highest = max(highest, 1e-3)
    unit = 10 ** math.floor(math.log10(highest / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if 5 * unit * factor >= highest)
    return [step * index for index in range(math.ceil(highest / step - 1e-9) + 1)]
