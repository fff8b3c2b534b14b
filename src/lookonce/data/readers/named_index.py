"""Formats with one file for many pictures, which names them and their classes: CVAT, Label Studio and box CSVs."""

import operator
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from lookonce.boxes import Size
from lookonce.data.dataset import Problem
from lookonce.data.readers.assembly import Listing, Pair, Parsed, is_sideways
from lookonce.data.readers.named_labels import NamedBox
from lookonce.data.readers.split_names import splits_of_indexes, splits_of_rest
from lookonce.data.readers.written_paths import Finder, unlisted
from lookonce.errors import FileError


class Entry(NamedTuple):
    """What an index file says about one picture."""

    file: Path
    line: int | None
    picture: str  # as it is written there
    objects: list[NamedBox]
    size: Size | None = None
    split: str | None = None
    in_fractions: bool = False  # the boxes are fractions of the picture, and not pixels


class Search(NamedTuple):
    """Where the pictures of index files are looked for."""

    root: Path
    pictures: list[Path]
    whole_folder: bool  # the user named the folder and not one index, so a picture that no index lists is reported


def read(
    format: str,
    entries: list[Entry],
    search: Search,
    problems: list[Problem],
    declared: Iterable[str] = (),
    *,
    box_per_row: bool = False,
) -> Listing:
    """The classes are those `declared`, and then the other names in use, sorted.

    With a `box_per_row`, one picture's entries add up, and a picture with none is like one with no label file.
    """
    placed = _place(entries, search, problems)
    used = {each.name for _, _, entry in placed for each in entry.objects}
    classes = list(dict.fromkeys([*declared, *_sorted_names(used)]))
    ids = {name: index for index, name in enumerate(classes)}
    labels: dict[Pair, Entry] = {}
    splits: dict[str, list[Pair]] = {}
    owners: dict[tuple[str, Path], Path] = {}
    for split, image, entry in placed:
        if (owner := owners.setdefault((split, image), entry.file)) != entry.file:
            raise FileError(entry.file, f"and {owner} both label {image}; name the one to use")
        pair = Pair(image, entry.file)
        if pair in labels and box_per_row:
            entry = entry._replace(objects=labels[pair].objects + entry.objects)
        elif pair in labels and _drawn(labels[pair]) != _drawn(entry):
            reason = "labels a picture again; the earlier labels are left out"
            problems.append(Problem(entry.file, entry.line, reason, item=image.name))
        labels[pair] = entry
        splits.setdefault(split, []).append(pair)
    unlabelled = set()
    homes: dict[Path, set[tuple[str, Path]]] = {}
    for (split, image), index in owners.items():
        homes.setdefault(image.parent, set()).add((split, index))
    for picture in unlisted(search.pictures, {pair.image for pair in labels}) if search.whole_folder else ():
        if not box_per_row or len(homes[picture.parent]) > 1:
            problems.append(Problem(picture, None, f"has no labels in the {format}; left out"))
        else:
            ((split, index),) = homes[picture.parent]
            splits[split].append(pair := Pair(picture, index))
            unlabelled.add(pair)

    def parse(pair: Pair, size: Size) -> Parsed:
        entry = labels[pair]
        rows = [each.as_row(ids) for each in entry.objects]
        if not entry.in_fractions:
            return Parsed(rows, entry.size)
        drawn_on = size[::-1] if entry.size and is_sideways(entry.size, size) else size
        return Parsed(
            [row._replace(box=tuple(map(operator.mul, row.box, drawn_on * 2, strict=True))) for row in rows], drawn_on
        )

    return Listing(format, splits, parse, classes, problems, unlabelled=unlabelled)


def _drawn(entry: Entry) -> list[tuple[str, tuple[float, ...]]]:
    return [(each.name, each.box) for each in entry.objects]


def _place(entries: list[Entry], search: Search, problems: list[Problem]) -> list[tuple[str, Path, Entry]]:
    """Each entry's split and picture. Beside a file for training, one that names no split is not used."""
    named = splits_of_indexes(list(dict.fromkeys(entry.file for entry in entries)), search.root, search.pictures)
    if "train" in named.values():
        stating = {entry.file for entry in entries if entry.split}
        unused = [index for index, split in named.items() if not split and index not in stating]
        problems += [Problem(index, None, "names no split; not used") for index in unused]
        entries = [entry for entry in entries if entry.file not in unused]
    finder = Finder(search.pictures, search.root)
    found = []
    for entry in entries:
        split = entry.split or named[entry.file]
        found.append((split, finder.find(entry.picture, split or "train", entry.file, entry.line), entry))
    rest = splits_of_rest([image for split, image, _ in found if not split], search.root)
    return [(split or rest[image], image, entry) for split, image, entry in found]


def _sorted_names(names: set[str]) -> Sequence[str]:
    """Numbers sort as numbers, so that classes 0 to 10 keep their ids."""
    return sorted(names, key=lambda name: (len(name), name) if name.isdecimal() else (1 << 30, name))
