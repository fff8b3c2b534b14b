"""Formats with one label file for each picture, which names its picture and its classes: VOC and labelme."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from lookonce.boxes import Size
from lookonce.data.dataset import Problem
from lookonce.data.readers.assembly import Listing, Pair, Parsed, Row
from lookonce.data.readers.split_lists import find_splits
from lookonce.data.readers.split_names import splits_named
from lookonce.data.readers.written_paths import by_stem, nearness, path_parts
from lookonce.errors import FileError
from lookonce.images import is_image


class NamedBox(NamedTuple):
    line: int | None
    name: str
    box: tuple[float, ...]  # x1, y1, x2, y2 in pixels
    ignored: bool
    item: str | None = None

    def as_row(self, class_ids: dict[str, int]) -> Row:
        return Row(self.line, self.box, class_ids[self.name], self.ignored, item=self.item)


class Annotation(NamedTuple):
    picture: str
    size: Size | None
    objects: list[NamedBox]
    problems: Sequence[Problem] = ()


def _photos(files: list[Path]) -> list[Path]:
    """The pictures, without VOC's segmentation masks, which have the same names as the photos."""
    return [file for file in files if is_image(file) and not "".join(file.parts[-2:-1]).startswith("Segmentation")]


def read(
    format: str, root: Path, files: list[Path], labels: list[Path], parse_file: Callable[[Path], Annotation]
) -> Listing:
    """The classes are the names that the labels use, sorted."""
    images = _photos(files)
    splits, unlisted = find_splits(root, files, images, voc=labels[0].suffix.lower() == ".xml")
    annotations: dict[Path, Annotation] = {}
    errors: dict[Path, FileError] = {}
    for label in labels:
        try:
            annotations[label] = parse_file(label)
        except FileError as error:
            annotations[label], errors[label] = Annotation("", None, []), error
    classes = sorted({each.name for annotation in annotations.values() for each in annotation.objects})
    ids = {name: index for index, name in enumerate(classes)}

    def parse(pair: Pair, size: Size) -> Parsed:
        if pair.label in errors:
            raise errors[pair.label]
        _, stated, objects, noted = annotations[pair.label]
        return Parsed([each.as_row(ids) for each in objects], stated, noted)

    found, problems = _pair(root, images, annotations)
    folder, suffix = labels[0].parent, labels[0].suffix
    pairs = {image: Pair(image, found.get(image) or folder / f"{image.name}{suffix}") for image in images}
    paired = {name: [pairs[image] for image in split] for name, split in splits.items()}
    return Listing(format, paired, parse, classes, problems + unlisted)


def _pair(root: Path, images: list[Path], labels: dict[Path, Annotation]) -> tuple[dict[Path, Path], list[Problem]]:
    """A label belongs to the picture of its own name, or else to the one that it names. Tools often get that wrong."""
    named, beside = by_stem(images), dict[tuple[str, ...], list[Path]]()
    for stem, namesakes in named.items():
        for picture in namesakes if len(namesakes) > 1 else ():
            beside.setdefault((*picture.parts[:-1], stem), []).append(picture)
    split_of = splits_named((file.parent for file in (*images, *labels)), root)
    paired: dict[Path, Path] = {}
    problems = []
    for label in sorted(labels, key=lambda label: label.stem not in named):
        candidates = beside.get((*label.parts[:-1], label.stem)) or named.get(label.stem, [])
        if len(candidates) != 1:
            stated, split = Path(*path_parts(labels[label].picture)[-1:]), split_of[label.parent]
            candidates = candidates or named.get(Path(label.stem).stem) or named.get(stated.stem, [])
            ranks = {p: (split_of[p.parent] == split, p.name == stated.name, nearness(p, label)) for p in candidates}
            candidates = sorted(ranks, key=ranks.__getitem__, reverse=True)
        if not candidates:
            problems.append(Problem(label, None, "has no picture; left out"))
        elif (image := candidates[0]) in paired and nearness(image, paired[image]) >= nearness(image, label):
            problems.append(Problem(label, None, "is a second label file for one picture; left out"))
        else:
            paired[image] = label
    return paired, problems
