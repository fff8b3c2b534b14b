"""From pictures paired with label files to a data set. Every format's repairs and checks happen here."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lookonce import boxes
from lookonce.boxes import Size
from lookonce.data.dataset import Objects, Problem, Sample
from lookonce.errors import FileError, LookonceError
from lookonce.images import read_header, turn_boxes

MAX_MISSING_SHARE = 0.2


class Row(NamedTuple):
    line: int | None
    box: tuple[float, ...]  # x1, y1, x2, y2 in pixels
    class_id: int
    ignored: bool = False


class Parsed(NamedTuple):
    rows: list[Row]
    stored_size: Size | None = None  # the image size that the label file states


class Pair(NamedTuple):
    image: Path
    label: Path  # where the label is, or would be


@dataclass
class Source:
    """What a reader finds. `parse` takes a label file and its picture's size, and may extend `classes`."""

    format: str
    splits: dict[str, list[Pair]]
    parse: Callable[[Path, Size], Parsed]
    classes: list[str]
    problems: list[Problem] = field(default_factory=list)


def assemble(source: Source, include_unlabelled: bool) -> tuple[dict[str, list[Sample]], list[Problem]]:
    problems = list(source.problems)
    pairs = dict.fromkeys(pair for split in source.splits.values() for pair in split)
    missing = {pair for pair in pairs if not pair.label.is_file()}
    if not pairs:
        raise LookonceError("the data holds no pictures")
    if len(missing) == len(pairs):
        image, label = next(iter(pairs))
        raise LookonceError(f"no picture has a label file; for {image}, lookonce looked for {label} and beside it")

    samples: dict[Pair, Sample | None] = {}
    splits = {}
    for name, split in source.splits.items():
        half_labelled = sum(pair in missing for pair in split) > MAX_MISSING_SHARE * len(split)
        for pair in split:
            if pair in samples:
                continue
            if pair in missing and half_labelled and not include_unlabelled:
                reason = "has no label file, like over a fifth of its split; left out (--include-unlabelled keeps it)"
                problems.append(Problem(pair.image, None, reason))
                samples[pair] = None
            else:
                samples[pair] = _sample(pair, name, pair in missing, source, problems)
        splits[name] = [sample for pair in dict.fromkeys(split) if (sample := samples[pair]) is not None]
    return {name: split for name, split in splits.items() if split}, problems


def _sample(pair: Pair, split: str, unlabelled: bool, source: Source, problems: list[Problem]) -> Sample | None:
    try:
        size, orientation = read_header(pair.image)
    except FileError as error:
        problems.append(Problem(pair.image, None, f"{error.reason}; left out", lost_from=split))
        return None
    if unlabelled:
        problems.append(Problem(pair.image, None, "has no label file; taken as background"))
        return Sample(pair.image, size, Objects.of())
    try:
        rows, stored_size = source.parse(pair.label, size)
    except FileError as error:
        problems.append(Problem(error.file, error.line, error.reason, fatal=True))
        return None
    objects = Objects.of([row.box for row in rows], [row.class_id for row in rows], [row.ignored for row in rows])
    if stored_size not in (None, size):
        if stored_size == size[::-1] and orientation > 4:
            objects = objects.moved(turn_boxes(objects.boxes, orientation, size))
        else:
            problems.append(Problem(pair.label, None, "states a size that is not its picture's; the picture's is used"))
    objects, repairs = _repair(objects, size)
    problems += [Problem(pair.label, rows[index].line, message) for index, message in repairs]
    return Sample(pair.image, size, objects)


def _repair(objects: Objects, size: Size) -> tuple[Objects, list[tuple[int, str]]]:
    clipped = boxes.clip(objects.boxes, size)
    empty = (boxes.sizes(clipped) <= 0).any(1)
    # Rounding, and tools that count pixels from 0, overshoot by up to a pixel. That is not worth a report.
    outside = (np.abs(clipped - objects.boxes) > 1).any(1)
    first: dict[tuple[object, ...], int] = {}
    keys = zip(map(tuple, objects.boxes.tolist()), objects.class_ids.tolist(), objects.ignored.tolist(), strict=True)
    repeated = np.array([first.setdefault(key, index) != index for index, key in enumerate(keys)], bool)
    repairs = [
        (index, message)
        for flags, message in (
            (empty, "box has no area inside the picture; dropped"),
            (repeated & ~empty, "box is repeated; the repeat is dropped"),
            (outside & ~empty & ~repeated, "box lies partly outside the picture; clipped"),
        )
        for index in np.flatnonzero(flags).tolist()
    ]
    return objects.moved(clipped)[~empty & ~repeated], repairs
