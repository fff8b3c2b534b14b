"""A CSV index with one `image,label` row for each picture. The labels are YOLO text."""

import csv
import re
from pathlib import Path

from lookonce.data.dataset import Problem, split_name, split_of
from lookonce.data.readers import yolo
from lookonce.data.readers.assembly import Listing, Pair
from lookonce.data.readers.written_paths import Finder, path_parts
from lookonce.errors import FileError
from lookonce.files import read_text, walk
from lookonce.images import is_image


def is_index(path: Path) -> bool:
    return any(_pair(cells) for _, cells in _rows(path))


def read(indexes: list[Path]) -> Listing:
    """A row is in the split that one of its cells names, or else its file's name, or else the training split."""
    root = indexes[0].parent
    finder = Finder(walk(root))
    splits: dict[str, list[Pair]] = {}
    problems = []
    for index in indexes:
        started = False
        for line, cells in _rows(index):
            if names := _pair(cells):
                split = next(filter(None, map(split_name, cells)), split_of(Path(index.stem)) or "train")
                image, label = (finder.find(name, split, index, line) for name in names)
                splits.setdefault(split, []).append(Pair(image, label))
                started = True
            elif started or any(is_image(Path(cell)) for cell in cells):  # rows above the first pair are headings
                problems.append(Problem(index, line, "expected a picture and its .txt label", fatal=True))
        if not started:
            raise FileError(index, "has no row of image,label, such as 000001.jpg,000001.txt")
    listing = yolo.from_pairs(splits, None, root, "CSV index of YOLO text")
    listing.problems += problems
    return listing


def _rows(path: Path) -> list[tuple[int, list[str]]]:
    text = read_text(path)
    # The separator is what follows the first picture's name, or else the first label's.
    after = re.search(r"""\.(?:jpe?g|jfif|png|webp|bmp|tiff?|txt)"? *([,;\t|])""", text, re.IGNORECASE)
    reader = csv.reader(text.split("\n"), delimiter=after[1] if after else ",", skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise FileError(path, f"is not valid CSV: {error}", reader.line_num) from None
    return [(line, cells) for line, cells in rows if any(cells)]


def _pair(cells: list[str]) -> tuple[str, str] | None:
    images = [cell for cell in cells if is_image(Path(cell))]
    labels = [cell for cell in cells if cell.lower().endswith(".txt")]
    if len(images) == 1 and list(filter(None, cells)) == images:  # a bare list of pictures
        labels = [Path(path_parts(images[0])[-1]).with_suffix(".txt").name]
    return (images[0], labels[0]) if len(images) == len(labels) == 1 else None
