"""Class names: reading them, and matching a model's with a data set's."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from numbers import Integral
from pathlib import Path

from lookonce.errors import FileError, LookonceError
from lookonce.files import read_lines

MAX_CLASSES = 10_000
_MAX_LISTED = 20

Classes = str | int | Iterable[str | int]  # names or class ids

# Darknet's and VOC's spellings of COCO's classes.
_SYNONYMS = {"motorbike": "motorcycle", "aeroplane": "airplane", "sofa": "couch", "tvmonitor": "tv"}


def read_names(path: Path) -> tuple[str, ...]:
    """One name a line, as in `classes.txt` or `coco.names`."""
    lines = read_lines(path)
    for expected, (number, _) in enumerate(lines, 1):
        if number != expected:
            raise FileError(path, "is blank, so the later classes' numbers are in doubt; name or delete it", expected)
    return tuple(line for _, line in lines)


def tidy(name: str) -> str:
    """One spelling for names that look the same: composed accents, and single plain spaces."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def parse_count(text: object, key: str, path: Path, line: int | None = None) -> int:
    """The number of classes that an index file states under `key`."""
    match = re.fullmatch(r"(\d{1,9})(\.0*)?", text) if isinstance(text, str) else None
    if not match or int(match[1]) > MAX_CLASSES:
        raise FileError(path, f"{key} should be a number of classes, up to {MAX_CLASSES:,}", line)
    return int(match[1])


def numbered(count: int) -> tuple[str, ...]:
    """Names for classes that have none."""
    return tuple(str(index) for index in range(count))


def is_numbered(names: Sequence[str]) -> bool:
    return tuple(names) == numbered(len(names))


def match(wanted: Sequence[str], known: Sequence[str]) -> dict[int, int]:
    """Map each index of `wanted` to the same class in `known`, where there is one. Unnamed classes match by index."""
    if tuple(wanted) == tuple(known):
        return {index: index for index in range(len(known))}
    pairs: dict[int, int] = {}
    for spelling in (str, _plain):  # exact names first, in case both "Car" and "car" are classes
        taken = set(pairs.values())
        free = {spelling(name): index for index, name in enumerate(known) if index not in taken}
        for index, name in enumerate(wanted):
            if index not in pairs and spelling(name) in free:
                pairs[index] = free.pop(spelling(name))
    # Digits can be real names, in any order, so an index decides only when the names do not.
    if (is_numbered(wanted) or is_numbered(known)) and not all(name.isdigit() for name in (*wanted, *known)):
        return {index: index for index in range(min(len(wanted), len(known)))}
    return dict(sorted(pairs.items()))


def split_items(values: list[str] | None, known: Collection[str] = ()) -> list[str]:
    """The items of an option that is repeated or has commas. A `known` name may hold a comma itself."""
    items = [item for value in values or () for item in ([value] if value in known else value.split(","))]
    return [item if item in known else item.strip() for item in items if item.strip()]


def find_class_ids(wanted: Classes, known: Sequence[str]) -> list[int]:
    """The ids of the classes that a user asks for, by name or by id. Text is first tried as a name."""
    if isinstance(wanted, str) or not isinstance(wanted, Iterable):
        wanted = [wanted]
    return [_class_id(each, known) for each in wanted]


def _class_id(wanted: object, known: Sequence[str]) -> int:
    if isinstance(wanted, str):
        for spelling in (str, _plain):
            if spelling(wanted) in (spelled := list(map(spelling, known))):
                return spelled.index(spelling(wanted))
        if not re.fullmatch(r"\s*\d{1,9}\s*", wanted):
            if close := get_close_matches(wanted, known, 1):
                raise LookonceError(f"the model has no class {wanted!r}; did you mean {close[0]!r}?")
            raise LookonceError(f"the model has no class {wanted!r}; it has {listed(known, _MAX_LISTED)}")
        wanted = int(wanted)
    if isinstance(wanted, bool) or not isinstance(wanted, Integral) or not 0 <= int(wanted) < len(known):
        raise LookonceError(f"class {wanted} should be a name, or an id from 0 to {len(known) - 1}")
    return int(wanted)


def _plain(name: str) -> str:
    name = re.sub(r"[\s_]", "", unicodedata.normalize("NFC", name).casefold())
    return _SYNONYMS.get(name, name)


def write_names(names: tuple[str, ...], path: Path) -> None:
    """One a line, as `read_names` takes them."""
    lines = (" ".join(name.split()) or str(index) for index, name in enumerate(names))
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8", newline="\n")


def listed(names: Sequence[str], most: int = 10) -> str:
    """For a message, as in "cat, dog and 3 more"."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
