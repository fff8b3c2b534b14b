"""The box around a COCO `segmentation`: polygons, or a run-length mask."""

from collections.abc import Iterator

import msgspec

from lookonce.data.readers.shapes import Box, enclosing_box


class _Mask(msgspec.Struct):
    size: tuple[int, int]  # height, width
    counts: list[int] | str  # runs of background and of object in turn, down each column


def outline_box(segmentation: msgspec.Raw) -> Box | None:
    """None if there is no outline, or a faulty one."""
    try:
        outline = msgspec.json.decode(segmentation, type=list[list[float] | float] | _Mask, strict=False)
    except msgspec.DecodeError, UnicodeDecodeError:
        return None
    if isinstance(outline, _Mask):
        return _mask_box(outline)
    # Some tools write one polygon without the list around it.
    polygons = [part for part in outline if isinstance(part, list)]
    polygons.append([part for part in outline if isinstance(part, float)])
    points = [number for polygon in polygons for number in polygon]
    if not points or any(len(polygon) % 2 for polygon in polygons):
        return None
    return enclosing_box(points[::2], points[1::2])


def _mask_box(mask: _Mask) -> Box | None:
    height, width = mask.size
    xs, ys, position = [], [], 0
    for index, run in enumerate(_expanded(mask.counts) if isinstance(mask.counts, str) else mask.counts):
        if run < 0 or min(mask.size) < 1 or not position + run <= height * width < 1 << 40:
            return None
        if index % 2 and run:
            (left, top), (right, bottom) = divmod(position, height), divmod(position + run - 1, height)
            xs += [left, right + 1]
            ys += [top, bottom + 1] if left == right else [0, height]
        position += run
    return enclosing_box(xs, ys) if xs else (0, 0, 0, 0)


def _expanded(text: str) -> Iterator[int]:
    """Each character has five bits of a signed number, and a sixth that says whether more follow.

    From the fourth on, a number is the difference from the run before the last.
    """
    runs: list[int] = []
    value = bits = 0
    for character in text:
        code = ord(character) - 48
        value |= (code & 0x1F) << bits
        bits = min(bits + 5, 60)  # no valid run is longer
        if not code & 0x20:
            if code & 0x10:
                value -= 1 << bits
            runs.append(value + runs[-2] if len(runs) > 2 else value)
            value = bits = 0
            yield runs[-1]
