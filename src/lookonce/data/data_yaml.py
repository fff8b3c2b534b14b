"""A `data.yaml` that names the classes and says where each split's pictures are. The labels are YOLO text."""

from pathlib import Path
from typing import Any

import yaml

from lookonce.data import yolo
from lookonce.data.assembly import Source
from lookonce.data.dataset import Problem, by_split, split_name
from lookonce.data.written_paths import Claims, path_parts
from lookonce.errors import FileError
from lookonce.files import read_lines, read_text, walk
from lookonce.images import is_image
from lookonce.names import MAX_CLASSES, numbered, read_names

SUFFIXES = (".yaml", ".yml")
_NULLS = ("", "~", "null", "Null", "NULL", "None")


def describes_data(path: Path) -> bool:
    return bool({"names", "train"} & _load(path).keys())


def names_in(path: Path) -> list[str] | None:
    return _names(_load(path), path)


def read(path: Path) -> Source:
    settings = _load(path)
    base = settings.get("path", "")
    if not isinstance(base, str):
        raise FileError(path, "path should be one folder")
    splits: dict[str, list[Path]] = {}
    problems, claims = [], Claims()
    for key, value in settings.items():
        if not (name := split_name(key)):
            continue
        entries = value if isinstance(value, list) else [value]
        if not all(isinstance(entry, str) for entry in entries):
            raise FileError(path, f"{key} should be a folder, a list file, or a list of those")
        try:
            splits[name] = [image for entry in entries for image in _images(entry, base, path, claims)]
            if not splits[name]:
                problems.append(Problem(path, None, f"{key} holds no pictures"))
        except FileError as error:
            if name != "test":  # exports list a test split even when they have none
                raise
            problems.append(Problem(error.file, error.line, f"{error.reason}; there is no test split"))
    if not splits:
        splits = by_split([file for file in walk(path.parent) if is_image(file)], path.parent)
    source = yolo.from_images(
        splits, _names(settings, path), path.parent, "YOLO text with data.yaml", "kpt_shape" in settings
    )
    source.problems += problems
    return source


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


def _names(settings: dict[str, Any], path: Path) -> list[str] | None:
    names, count = settings.get("names"), settings.get("nc")
    if count is not None and not (isinstance(count, str) and count.isdecimal() and int(count[:9]) <= MAX_CLASSES):
        raise FileError(path, f"nc should be a number of classes, up to {MAX_CLASSES:,}")
    if names is None:
        return None if count is None else list(numbered(int(count)))
    if isinstance(names, str):
        names = list(read_names(_resolve(names, settings.get("path", ""), path)))
    elif isinstance(names, dict):
        if not all(key.isdecimal() and int(key[:9]) < MAX_CLASSES for key in names):
            raise FileError(path, "names should map class numbers to names, as in 0: cat")
        by_id = {int(key): name for key, name in names.items()}
        names = [by_id.get(index, str(index)) for index in range(max(by_id, default=-1) + 1)]
    if not all(isinstance(name, str) for name in names):
        raise FileError(path, "names should be a list of class names, or a map from numbers to names")
    if count is not None and int(count) != len(names):
        raise FileError(path, f"nc is {count}, but there are {len(names)} names")
    return names


def _resolve(written: str, base: str, index: Path) -> Path:
    """Find a path that `index` names. It may be from another computer, so ever shorter tails of it are tried."""
    parts = path_parts(written)
    whole = parts if Path(written).is_absolute() else path_parts(base) + parts
    # A tail keeps the name of its split. A bare "images" from "valid/images" could be another split's folder.
    named = [start for start, part in enumerate(whole) if start >= len(whole) - 3 and split_name(part)]
    tails = [index.parent.joinpath(*whole[start:]) for start in range(named[-1] + 1 if named else len(whole))]
    literal = index.parent / base.replace("\\", "/") / written.replace("\\", "/")
    places = [literal, *tails]
    for place in places:
        if place.exists():
            return place
    raise FileError(index, f"{written} was not found; tried {', '.join(map(str, dict.fromkeys(places)))}")


def _images(written: str, base: str, index: Path, claims: Claims) -> list[Path]:
    place = claims.claim(_resolve(written, base, index), written, index)
    if place.is_dir():
        return [file for file in walk(place) if is_image(file)]
    if is_image(place):
        return [place]
    return [claims.claim(_listed(line, place, index), line, place, number) for number, line in read_lines(place)]


def _listed(written: str, listing: Path, index: Path) -> Path:
    """A line of a list file. A picture that is nowhere keeps its place, and is reported when it is opened."""
    for anchor in (listing, index):
        try:
            return _resolve(written, "", anchor)
        except FileError:
            continue
    return listing.parent / written
