"""The rows of a CSV file, as people and spreadsheets save one."""

import csv
import io
import re
import unicodedata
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
_NUMBER = re.compile(r"[-+]?[\d.,]*\d[.,]?(e[-+]?\d+)?", re.IGNORECASE)
_SPACED_THOUSANDS = re.compile(r"\d{1,3}( \d{3})+([.,]\d+)?")
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d?[.,]\d{3}")  # no picture is 100,000 pixels wide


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


def as_number(cell: str) -> str | None:
    """The cell in plain digits and without spaces, if it is a number."""
    cell = cell if cell.isascii() else unicodedata.normalize("NFKC", cell)
    if _NUMBER.fullmatch(cell):
        return cell
    return cell.replace(" ", "") if _SPACED_THOUSANDS.fullmatch(cell) else None


def with_plain_numbers(rows: Rows, path: Path) -> Rows:
    """Numbers as Python writes them. Whether 1,030 has decimals or thousands is told by the file's other numbers."""
    numbers = {cell: text for _, cells in rows for cell in cells if not cell.isdecimal() and (text := as_number(cell))}
    doubtful = {cell for cell, text in numbers.items() if _MAYBE_THOUSANDS.fullmatch(text)}
    decimal_marks = {_last_mark(text) for cell, text in numbers.items() if cell not in doubtful} - {""}
    if doubtful and not decimal_marks:
        line, cell = next((line, cell) for line, cells in rows for cell in cells if cell in doubtful)
        reason = f"{cell} could have decimals or thousands; save numbers without thousands marks, or with four decimals"
        raise FileError(path, reason, line)
    plain = {}
    for cell, text in numbers.items():
        mark = _last_mark(text)
        if mark and mark not in decimal_marks:
            plain[cell] = text.replace(mark, "")
        else:
            plain[cell] = text.replace("." if mark == "," else ",", "").replace(",", ".")
    return [(line, [plain.get(cell, cell) for cell in cells]) for line, cells in rows]


def _last_mark(number: str) -> str:
    return "" if (at := max(number.rfind("."), number.rfind(","))) < 0 else number[at]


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
