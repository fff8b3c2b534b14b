"""A CSV index with one `image,label` row for each picture. The labels are YOLO text."""

from itertools import takewhile
from pathlib import Path

from lookonce.data.dataset import Problem, split_name
from lookonce.data.readers import tables, yolo
from lookonce.data.readers.assembly import Listing, Pair
from lookonce.data.readers.box_columns import holds_boxes
from lookonce.data.readers.split_names import splits_of_indexes, splits_of_rest
from lookonce.data.readers.written_paths import Finder, path_parts
from lookonce.errors import FileError
from lookonce.files import walk


def is_index(path: Path) -> bool:
    rows = tables.first_rows(path)
    return any(_pair(cells, None) for _, cells in rows) and not holds_boxes(rows)


def lists_splits(path: Path) -> bool:
    """Whether it has rows of `image,split`, with no column for the label file."""
    rows = tables.first_rows(path)
    column = _split_column(rows)
    return column is not None and any(_pair(cells, column) for _, cells in rows) and not holds_boxes(rows)


def read(indexes: list[Path], root: Path) -> Listing:
    """A row is in the split that its split column names, or else its file's name, or else its picture's folder."""
    files = walk(root)
    finder, named = Finder(files, root), splits_of_indexes(indexes, root, files)
    found: list[tuple[str | None, Pair]] = []
    problems = []
    for index in indexes:
        rows = tables.read_rows(index)
        column, started = _split_column(rows), False
        for line, cells in rows:
            if names := _pair(cells, column):
                stated = "" if column is None else "".join(cells[column : column + 1])
                split = split_name(stated, loosely=True) or named[index]
                if stated and not split_name(stated, loosely=True):
                    problems.append(Problem(index, line, f"{stated[:40]} is not train, val or test", fatal=True))
                image, label = (finder.find(name, split or "train", index, line) for name in names)
                found.append((split, Pair(image, label)))
                started = True
            elif started or any(map(tables.names_picture, cells)):  # rows above the first pair are headings
                problems.append(Problem(index, line, "expected a picture and its .txt label", fatal=True))
        if not started:
            raise FileError(index, "has no row of image,label, such as 000001.jpg,000001.txt, and no row with a box")
    rest = splits_of_rest([pair.image for split, pair in found if not split], root)
    splits: dict[str, list[Pair]] = {}
    for split, pair in found:
        splits.setdefault(split or rest[pair.image], []).append(pair)
    listing = yolo.from_pairs(splits, None, root, "CSV index of YOLO text")
    listing.problems += problems
    return listing


def _split_column(rows: tables.Rows) -> int | None:
    """The column headed so, or in which most rows name a split. One of classes, with a few `train`, is not it."""
    for _, cells in takewhile(lambda row: not any(map(tables.names_picture, row[1])), rows):
        if headed := [column for column, cell in enumerate(cells) if cell.lower() in ("split", "subset")]:
            return headed[0]
    body = [cells for _, cells in rows if any(map(tables.names_picture, cells))]
    counts: dict[int, int] = {}
    for cells in body:
        for column, cell in enumerate(cells):
            if cell and not tables.names_picture(cell) and not cell.lower().endswith(".txt"):
                counts[column] = counts.get(column, 0) + (1 if split_name(cell) else -1)
    best = max(reversed(counts), key=counts.__getitem__, default=None)
    return best if best is not None and counts[best] > 0 else None


def _pair(cells: list[str], split_column: int | None) -> tuple[str, str] | None:
    images = [cell for cell in cells if tables.names_picture(cell)]
    labels = [cell for cell in cells if cell.lower().endswith(".txt")]
    filled = [cell for column, cell in enumerate(cells) if cell and column != split_column]
    if len(images) == 1 and filled == images:  # a bare list of pictures
        labels = [path_parts(images[0])[-1].rpartition(".")[0] + ".txt"]
    return (images[0], labels[0]) if len(images) == len(labels) == 1 else None
