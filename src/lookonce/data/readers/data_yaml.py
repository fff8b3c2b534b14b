"""A `data.yaml` that names the classes and says where each split's pictures are. The labels are YOLO text."""

import re
from pathlib import Path
from typing import Any

import yaml

from lookonce.data.dataset import Problem, split_name
from lookonce.data.readers import yolo
from lookonce.data.readers.assembly import Listing
from lookonce.data.readers.label_text import head_of
from lookonce.data.readers.split_lists import find_splits
from lookonce.data.readers.written_paths import Resolver
from lookonce.errors import FileError
from lookonce.files import read_text, walk
from lookonce.images import is_image
from lookonce.names import MAX_CLASSES, numbered, parse_count, read_names

SUFFIXES = (".yaml", ".yml")
_NULLS = ("", "~", "null", "Null", "NULL", "None")


def describes_data(path: Path) -> bool:
    """A file that cannot be read counts too if it looks like one, so that its fault is reported."""
    try:
        keys = _load(path).keys()
        is_of_export = path.name == "metadata.yaml" and "imgsz" in keys  # an OpenVINO export has `names` too
        return "train" in keys or ("names" in keys and not is_of_export)
    except FileError:
        return re.search(r"^(names|train)\s*:", head_of(path), re.MULTILINE) is not None


def names_in(path: Path) -> list[str] | None:
    return _names(_load(path), path)


def read(path: Path) -> Listing:
    settings = _load(path)
    resolver = _resolver(settings, path)
    splits: dict[str, list[Path]] = {}
    problems = []
    for key, value in settings.items():
        if not (name := split_name(key)):
            continue
        entries = value if isinstance(value, list) else [value]
        if not all(isinstance(entry, str) for entry in entries):
            raise FileError(path, f"{key} should be a folder, a list file, or a list of those")
        try:
            splits[name] = [image for entry in entries for image in resolver.pictures(entry)]
            if not splits[name]:
                problems.append(Problem(path, None, f"{key} holds no pictures"))
        except FileError as error:
            if name != "test":  # exports list a test split even when they have none
                raise
            problems.append(Problem(error.file, error.line, f"{error.reason}; there is no test split"))
    if not splits:
        files = walk(path.parent)
        splits, noted = find_splits(path.parent, files, list(filter(is_image, files)))
        problems += noted
    listing = yolo.from_images(
        splits, _names(settings, path), path.parent, "YOLO text with data.yaml", "kpt_shape" in settings
    )
    listing.problems += problems
    listing.yaml = path
    return listing


def _load(path: Path) -> dict[str, Any]:
    try:
        # The base loader makes only strings, lists and maps, so a class called "no" or "007" keeps its name.
        settings = yaml.load(read_text(path), yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise FileError(
            path, f"is not valid YAML: {getattr(error, 'problem', error)}", mark and mark.line + 1
        ) from None
    except RecursionError:
        raise FileError(path, "is nested too deeply") from None
    items = settings.items() if isinstance(settings, dict) else ()
    return {key: value for key, value in items if value not in _NULLS}


def _resolver(settings: dict[str, Any], path: Path) -> Resolver:
    if not isinstance(base := settings.get("path", ""), str):
        raise FileError(path, "path should be one folder")
    return Resolver(path, base)


def _names(settings: dict[str, Any], path: Path) -> list[str] | None:
    names = settings.get("names")
    count = parse_count(settings["nc"], "nc", path) if "nc" in settings else None
    if names is None:
        return None if count is None else list(numbered(count))
    if isinstance(names, str):
        names = list(read_names(_resolver(settings, path).resolve(names)))
    elif isinstance(names, dict):
        if not all(key.isdecimal() and len(key) < 9 and int(key) < MAX_CLASSES for key in names):
            raise FileError(path, "names should map class numbers to names, as in 0: cat")
        by_id = {int(key): name for key, name in names.items()}
        names = [by_id.get(index, str(index)) for index in range(max(by_id, default=-1) + 1)]
    if not all(isinstance(name, str) for name in names):
        raise FileError(path, "names should be a list of class names, or a map from numbers to names")
    if count not in (None, len(names)):
        raise FileError(path, f"nc is {count}, but there are {len(names)} names")
    return names
