"""From pictures paired with their labels to a data set. Every format's repairs and checks happen here."""

import operator
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lookonce.boxes import Size
from lookonce.data.dataset import Dataset, Objects, Problem, Sample
from lookonce.errors import FileError, LookonceError
from lookonce.files import quoted
from lookonce.images import read_header, turn_boxes
from lookonce.names import MAX_CLASSES, tidy

MAX_MISSING_SHARE = 0.2
_FARTHEST = 1e30  # leaves room for arithmetic in float32


class Row(NamedTuple):
    line: int | None
    box: tuple[float, ...]  # x1, y1, x2, y2 in pixels
    class_id: int
    ignored: bool = False
    area: float | None = None  # of the object's outline, where the format states it
    item: str | None = None  # what the format calls this row, where one line may hold them all


class Parsed(NamedTuple):
    rows: list[Row]
    stored_size: Size | None = None  # the image size that the label file states
    problems: Sequence[Problem] = ()


class Pair(NamedTuple):
    image: Path
    label: Path  # where the label is, or would be
    image_id: int | str | None = None


@dataclass
class Listing:
    """What a reader returns. `parse` takes a pair and its picture's size, and may extend `classes`."""

    format: str
    splits: dict[str, list[Pair]]
    parse: Callable[[Pair, Size], Parsed]
    classes: list[str]
    problems: list[Problem] = field(default_factory=list)
    category_ids: tuple[int, ...] | None = None
    unlabelled: set[Pair] = field(default_factory=set)  # their label file exists, but does not mention the picture
    unrecognised: Sequence[Path] = ()  # files that may hold the labels, if no others do
    yaml: Path | None = None  # the data.yaml that gives the class names

    @property
    def pairs(self) -> list[Pair]:
        """Each once, though it may be in several splits."""
        return list(dict.fromkeys(pair for split in self.splits.values() for pair in split))

    def missing(self) -> set[Pair]:
        """The pairs whose picture has no label."""
        return {pair for pair in self.pairs if not pair.label.is_file()} | self.unlabelled


def stated_size(width: float | None, height: float | None) -> Size | None:
    """Tools that do not know a picture's size write zeros, or nothing."""
    return (int(width), int(height)) if width and height and 1 <= width < 1e9 and 1 <= height < 1e9 else None


def assemble(listing: Listing, path: Path, include_unlabelled: bool) -> Dataset:
    problems = list(listing.problems)
    pairs, missing = listing.pairs, listing.missing()
    if not pairs:
        first = f"; {problems[0].place}: {problems[0].message}" if problems else ""
        raise FileError(path, f"holds no labelled pictures{first}")
    if len(missing) == len(pairs):
        image, label, _ = pairs[0]
        message = f"no picture has a label file; for {image}, lookonce looked for {label} and beside it"
        if listing.unrecognised:
            message += f". If the labels are in {listing.unrecognised[0]}, give that file to see why it is not read"
        if path.is_dir():
            message += f". To label the pictures, run: lookonce label {quoted(path)}"
        raise LookonceError(message)

    samples: dict[Pair, Sample | None] = {}
    splits = {}
    for name, split in listing.splits.items():
        half_labelled = sum(pair in missing for pair in split) > MAX_MISSING_SHARE * len(split)
        for pair in split:
            if pair in samples:
                continue
            if pair in missing and half_labelled and not include_unlabelled:
                reason = "has no label, like over a fifth of its split; left out (--include-unlabelled keeps it)"
                problems.append(Problem(pair.image, None, reason))
                samples[pair] = None
            else:
                samples[pair] = _sample(pair, name, pair in missing, listing, problems)
        if kept := [sample for pair in dict.fromkeys(split) if (sample := samples[pair]) is not None]:
            splits[name] = kept
    if len(listing.classes) > MAX_CLASSES:
        raise FileError(path, f"has {len(listing.classes):,} classes, which is past the limit of {MAX_CLASSES:,}")
    problems += _fractions_for_pixels(samples.items())
    classes = tuple(tidy(name) or str(index) for index, name in enumerate(listing.classes))
    problems += _lookalike_classes(classes, path)
    return Dataset(listing.format, classes, splits, problems, listing.category_ids, path)


def _sample(pair: Pair, split: str, unlabelled: bool, listing: Listing, problems: list[Problem]) -> Sample | None:
    try:
        size, orientation = read_header(pair.image)
    except FileError as error:
        problems.append(Problem(pair.image, None, f"{error.reason}; left out", lost_from=split))
        return None
    if unlabelled:
        problems.append(Problem(pair.image, None, "has no label; taken as background"))
        return Sample(pair.image, size, Objects.of())
    try:
        rows, stored_size, noted = listing.parse(pair, size)
    except FileError as error:
        problems.append(Problem(error.file, error.line, error.reason, fatal=True))
        return None
    problems += noted
    for row in rows:
        if not sum(map(abs, row.box), abs(row.area or 0)) < _FARTHEST:
            problems.append(Problem(pair.label, row.line, "holds NaN or infinity", fatal=True, item=row.item))
            return None
    if stored_size not in (None, size):
        rows, repair = _in_picture(rows, stored_size, size, orientation)
        if repair:
            item = pair.image.name if pair.image_id is None else f"image {pair.image_id}"
            problems.append(
                Problem(pair.label, None, repair, item=None if pair.label.stem == pair.image.stem else item)
            )
    return Sample(pair.image, size, _repaired(rows, size, pair.label, problems), pair.image_id)


def _in_picture(rows: list[Row], stated: Size, size: Size, orientation: int) -> tuple[list[Row], str | None]:
    """Rows that were drawn on a picture of the `stated` size, in the upright picture's pixels, and what to report."""
    turned = orientation > 4 and is_sideways(stated, size)
    width, height = size[::-1] if turned else size
    repair = None
    if stated != (width, height):
        # Boxes that reach well beyond the stated size were not drawn on a picture of that size.
        beyond = any(row.box[2] > 1.1 * stated[0] or row.box[3] > 1.1 * stated[1] for row in rows)
        if not _same_shape(stated, (width, height)) or (beyond and stated[0] < width):
            return rows, "states a size that is not its picture's; the picture's is used"
        across, down = width / stated[0], height / stated[1]
        rows = [
            row._replace(
                box=tuple(map(operator.mul, row.box, (across, down) * 2, strict=True)),
                area=row.area and row.area * across * down,
            )
            for row in rows
        ]
        repair = "was labelled at another size than its picture now has; the boxes are scaled"
    if turned:
        boxes = turn_boxes(np.array([row.box for row in rows], np.float32).reshape(-1, 4), orientation, size)
        rows = [row._replace(box=tuple(box)) for row, box in zip(rows, boxes.tolist(), strict=True)]
    return rows, repair


def is_sideways(stated: Size, size: Size) -> bool:
    """Whether the stated size has the picture's shape only after a quarter turn."""
    return not _same_shape(stated, size) and _same_shape(stated, size[::-1])


def _same_shape(a: Size, b: Size) -> bool:
    """Whether one size is the other times a factor, with the smaller one's sides rounded to whole pixels."""
    return abs(a[0] * b[1] - a[1] * b[0]) <= max(*a, *b)


def _repaired(rows: list[Row], size: Size, label: Path, problems: list[Problem]) -> Objects:
    """A picture has few boxes, so plain Python is several times faster here than arrays."""
    width, height = size
    kept: dict[tuple[object, ...], Row] = {}
    boxes = []
    for row in rows:
        x1, y1, x2, y2 = row.box
        box = left, top, right, bottom = max(x1, 0), max(y1, 0), min(x2, width), min(y2, height)
        repair = None
        # Ends that are closer than this can be one number in float32.
        if right - left <= 2e-7 * width or bottom - top <= 2e-7 * height:
            repair = "box has no area inside the picture; dropped"
        elif (key := (row.box, row.class_id, row.ignored)) in kept:
            repair = "box is repeated; the repeat is dropped"
        else:
            kept[key] = row
            boxes.append(box)
            # Rounding, and tools that count pixels from 0, overshoot by up to a pixel. That is not worth a report.
            if max(-x1, -y1, x2 - width, y2 - height) > 1:
                repair = "box lies partly outside the picture; clipped"
        if repair:
            problems.append(Problem(label, row.line, repair, item=row.item))
    areas = [row.area for row in kept.values()]
    return Objects.of(
        boxes,
        [row.class_id for row in kept.values()],
        [row.ignored for row in kept.values()],
        [area or 0 for area in areas] if any(areas) else None,
    )


def _lookalike_classes(classes: Sequence[str], path: Path) -> list[Problem]:
    """Names that are typed for each box get typed in several ways. Single letters, as in OCR, are meant to differ."""
    spellings: dict[str, list[str]] = {}
    for name in dict.fromkeys(classes):
        spellings.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), []).append(name)
    alike = [" and ".join(names) for plain, names in spellings.items() if len(names) > 1 and len(plain) > 1]
    return [Problem(path, None, "classes are spelled nearly alike, and are kept apart", item=names) for names in alike]


def _fractions_for_pixels(samples: Iterable[tuple[Pair, Sample | None]]) -> list[Problem]:
    """A converter that writes fractions where pixels belong puts every box of the data set in the first pixel."""
    label = None
    for pair, sample in samples:
        if sample is not None and len(sample.objects):
            if sample.objects.boxes.max() > min(2, min(sample.size) / 8):
                return []
            label = label or pair.label
    reason = "every box lies in its picture's top left pixel; coordinates seem to be fractions where pixels belong"
    return [Problem(label, None, reason, fatal=True)] if label else []
