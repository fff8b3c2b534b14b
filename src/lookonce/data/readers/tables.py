"""The rows of a CSV file, as people and spreadsheets save one."""

import csv
import io
import re
from pathlib import Path

from lookonce.data.readers.label_text import head_of
from lookonce.decoding import SUFFIXES as PICTURE_SUFFIXES
from lookonce.errors import FileError
from lookonce.files import read_text

SUFFIXES = (".csv", ".tsv")
Rows = list[tuple[int, list[str]]]  # the cells of each row that is not blank, with its line

_SEPARATORS = "\t;|,"
_FILE_ENDS = (*PICTURE_SUFFIXES, ".txt")
_AFTER_FILE_NAME = re.compile(rf"""(?:{"|".join(map(re.escape, _FILE_ENDS))})"? *([{_SEPARATORS}])""", re.IGNORECASE)


def read_rows(path: Path) -> Rows:
    return _rows(read_text(path), path)


def first_rows(path: Path) -> Rows:
    """Enough to tell what kind of table this is, whatever its encoding, so that one that is not UTF-8 is not missed."""
    try:
        return _rows(head_of(path), path)
    except FileError:
        return []


def names_picture(cell: str) -> bool:
    return cell[cell.rfind(".") :].lower() in PICTURE_SUFFIXES


def _rows(text: str, path: Path) -> Rows:
    # The separator is what follows the first file's name. Commas are tried last, because they may be decimal marks.
    after = _AFTER_FILE_NAME.search(text)
    lines = text.count("\n")
    separator = after[1] if after else next((each for each in _SEPARATORS if 2 * text.count(each) > lines), ",")
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise FileError(path, f"is not valid CSV: {error}", reader.line_num) from None
    return [(line, cells) for line, cells in rows if any(cells)]
