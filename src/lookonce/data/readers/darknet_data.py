"""Darknet's `.data` file, which CVAT exports too. It names a list of pictures for each split, and a names file."""

import re
from pathlib import Path

from lookonce.data.dataset import Problem, split_name
from lookonce.data.readers import yolo
from lookonce.data.readers.assembly import Listing
from lookonce.data.readers.label_text import head_of
from lookonce.data.readers.written_paths import Resolver
from lookonce.errors import FileError
from lookonce.files import read_lines
from lookonce.names import numbered, parse_count, read_names

SUFFIX = ".data"


def describes_data(path: Path) -> bool:
    return re.search(r"^[ \t]*(names|train)[ \t]*=", head_of(path), re.MULTILINE | re.IGNORECASE) is not None


def read(path: Path) -> Listing:
    settings = _load(path)
    # The paths start where Darknet ran, which is usually above the `data` or `cfg` folder that holds this file.
    resolver = Resolver(path, ".." if path.absolute().parent.name in ("data", "cfg") else "")
    splits: dict[str, list[Path]] = {}
    problems = []
    for key, (value, line) in settings.items():
        if key != "eval" and (name := split_name(key)):  # eval names a kind of metric
            try:
                splits[name] = resolver.pictures(value, line)
                if not splits[name]:
                    problems.append(Problem(path, line, f"{key} holds no pictures"))
            except FileError as error:
                if name == "train" or error.file != path:  # Darknet trains without opening the other lists
                    raise
                problems.append(Problem(path, line, f"{error.reason}; there is no {name} split"))
    if not splits:
        raise FileError(path, "names no list of pictures, as train = train.txt does")
    listing = yolo.from_images(splits, _names(settings, path, resolver), path.parent, "YOLO text with Darknet .data")
    listing.problems += problems
    return listing


def _load(path: Path) -> dict[str, tuple[str, int]]:
    settings: dict[str, tuple[str, int]] = {}
    for number, line in read_lines(path):
        if not line.startswith(("#", ";")):
            key, equals, value = re.split(r"\s#", line)[0].partition("=")
            if not equals:
                raise FileError(path, f"expected key = value, not {line[:60]!r}", number)
            if value := value.strip().strip("\"'"):
                settings.setdefault(key.strip().lower(), (value, number))  # the first of two equal keys wins
    return settings


def _names(settings: dict[str, tuple[str, int]], path: Path, resolver: Resolver) -> list[str] | None:
    text, line = settings.get("classes", (None, None))
    count = None if text is None else parse_count(text, "classes", path, line)
    if "names" not in settings:
        return None if count is None else yolo.find_names(path.parent, set()) or list(numbered(count))
    file = resolver.resolve(*settings["names"])
    names = list(read_names(file))
    if count not in (None, len(names)):
        raise FileError(path, f"classes is {count}, but {file} has {len(names)} names", line)
    return names
