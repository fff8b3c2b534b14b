"""Recognising a data set's format, reading it, and reporting what was repaired."""

import logging
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lookonce.data import csv_index, data_yaml, voc, yolo
from lookonce.data.assembly import Source, assemble
from lookonce.data.dataset import Dataset, Problem, split_name
from lookonce.errors import FileError, LookonceError
from lookonce.files import PathLike, walk
from lookonce.images import is_image, verify_image

log = logging.getLogger(__name__)

_EXAMPLES = 3
_DATA_YAMLS = ("data.yaml", "data.yml")


def load_dataset(data: PathLike | Dataset, *, include_unlabelled: bool = False) -> Dataset:
    """Read a folder or its index file. Repairs are logged as warnings, and labels beyond repair are an error."""
    if isinstance(data, Dataset):
        return data
    dataset = read_dataset(Path(data), include_unlabelled=include_unlabelled)
    if fatal := [problem for problem in dataset.problems if problem.fatal]:
        lines = [f"{problem.place}: {problem.message}" for problem in fatal[:10]]
        more = [f"and {len(fatal) - 10} more; `lookonce check` lists them all"] if len(fatal) > 10 else []
        raise LookonceError("\n".join(lines + more))
    for line in summarise(dataset.problems):
        log.warning("%s", line)
    if not dataset.splits:
        raise LookonceError(f"{data} holds no usable labelled picture")
    return dataset


def read_dataset(path: Path, *, include_unlabelled: bool = False) -> Dataset:
    """Like `load_dataset`, but every problem is only listed."""
    source = _recognise(path)
    splits, problems = assemble(source, include_unlabelled)
    return Dataset(source.format, tuple(source.classes), splits, problems)


def damaged_pictures(dataset: Dataset) -> list[Problem]:
    """Reading a data set opens only the pictures' headers. This decodes them."""

    def problem(image: Path) -> Problem | None:
        try:
            verify_image(image)
        except FileError as error:
            return Problem(image, None, f"{error.reason}; left out")
        return None

    images = dict.fromkeys(sample.image for split in dataset.splits.values() for sample in split)
    with ThreadPoolExecutor(4) as pool:
        return list(filter(None, pool.map(problem, images)))


def summarise(problems: Iterable[Problem]) -> list[str]:
    """One line for each kind of problem, with a count and the first few places."""
    places: dict[str, list[str]] = {}
    for problem in problems:
        places.setdefault(problem.message, []).append(problem.place)
    return [
        f"{len(found)} × {message}: {', '.join(found[:_EXAMPLES])}{', …' * (len(found) > _EXAMPLES)}"
        for message, found in places.items()
    ]


def _recognise(path: Path) -> Source:
    if not path.exists():
        raise FileError(path, "no such file or folder")
    if not path.is_dir():
        if path.suffix.lower() in data_yaml.SUFFIXES:
            return data_yaml.read(path)
        if path.suffix.lower() == ".csv":
            return csv_index.read([path])
        raise FileError(path, "is not a data set: give its folder, its data.yaml or its CSV index")

    top = sorted(file for file in path.iterdir() if file.is_file() and not file.name.startswith("."))
    yamls = [file for file in top if file.suffix.lower() in data_yaml.SUFFIXES]
    if yamls := [file for file in yamls if file.stem == "data"] or _those(data_yaml.describes_data, yamls):
        return data_yaml.read(_only(yamls))
    if indexes := _those(csv_index.is_index, [file for file in top if file.suffix.lower() == ".csv"]):
        used = [file for file in indexes if split_name(file.stem, loosely=True)] or [_only(indexes)]
        source = csv_index.read(used)
        source.problems += [Problem(file, None, "names no split; not used") for file in indexes if file not in used]
        return source

    files = walk(path)
    stems = {file.stem for file in files if is_image(file)}
    if not stems:
        raise FileError(path, "holds no JPEG, PNG, WebP, BMP or TIFF pictures")
    nested = [file for file in files if file.name in _DATA_YAMLS]
    if len(nested) == 1 and all(file.is_relative_to(nested[0].parent) for file in files if is_image(file)):
        return data_yaml.read(nested[0])  # an archive that unpacked into a folder of its own
    texts = sum(file.suffix.lower() == ".txt" and file.stem in stems for file in files)
    xmls = [file for file in files if file.suffix.lower() == ".xml"]
    if len(xmls) >= texts and any(map(voc.is_annotation, xmls)):
        return voc.read(path, files)
    above = [file for name in _DATA_YAMLS if (file := yolo.enclosing_set(path) / name).is_file()]
    return yolo.read_folder(path, files, data_yaml.names_in(above[0]) if above else None)


def _those(is_index: Callable[[Path], bool], files: list[Path]) -> list[Path]:
    """A file that cannot be read is only our business if its name says that it is a split."""
    found = []
    for file in files:
        try:
            found += [file] * is_index(file)
        except FileError:
            if split_name(file.stem):
                raise
    return found


def _only(indexes: list[Path]) -> Path:
    if len(indexes) > 1:
        raise FileError(indexes[0].parent, f"holds {' and '.join(file.name for file in indexes)}; name the one to use")
    return indexes[0]
