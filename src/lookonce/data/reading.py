"""Reading a data set, and reporting what was repaired."""

import logging
from collections.abc import Iterable
from pathlib import Path

from lookonce.data.archive import is_zip, shown, unpacked
from lookonce.data.dataset import Dataset, Problem
from lookonce.data.readers.confirmed import assemble_with_confirmed
from lookonce.data.readers.recognition import recognise
from lookonce.errors import FileError, LookonceError
from lookonce.files import PathLike

log = logging.getLogger(__name__)

PLACES_SHOWN = 3


def load_dataset(data: PathLike | Dataset, *, include_unlabelled: bool = False) -> Dataset:
    """Read a folder, a zip or an index file. Repairs are logged as warnings, and labels beyond repair are an error."""
    if isinstance(data, Dataset):
        return data
    dataset = read_dataset(Path(data), include_unlabelled=include_unlabelled)
    raise_if_fatal(dataset.problems)
    for line in summarise(dataset.problems):
        log.warning("%s", line)
    if not dataset.splits:
        raise LookonceError(f"{data} holds no usable labelled picture")
    return dataset


def raise_if_fatal(problems: list[Problem]) -> None:
    if fatal := [problem for problem in problems if problem.fatal]:
        lines = [f"{problem.place}: {problem.message}" for problem in fatal[:10]]
        more = [f"and {len(fatal) - 10} more; `lookonce check --json` lists them all"] if len(fatal) > 10 else []
        raise LookonceError("\n".join(lines + more))


def read_dataset(path: Path, *, include_unlabelled: bool = False) -> Dataset:
    """Like `load_dataset`, but every problem is only listed."""
    place = unpacked(path) if is_zip(path) else path
    try:
        top = place if place.is_dir() else place.parent
        return assemble_with_confirmed(recognise(place), top, path, include_unlabelled)
    except OSError as error:  # a folder that may not be listed, or a path in an index that is too long to be one
        raise FileError(path, f"{shown(str(error.filename))[:200]} cannot be read: {error.strerror}") from None
    except FileError as error:
        raise FileError(shown(str(error.file)), shown(error.reason), error.line) from None
    except LookonceError as error:
        raise LookonceError(shown(str(error))) from None


def by_kind(problems: Iterable[Problem]) -> list[list[Problem]]:
    """Problems are of one kind if their messages are the same, but for the example after "as in"."""
    kinds: dict[str, list[Problem]] = {}
    for problem in problems:
        kinds.setdefault(problem.message.partition(", as in ")[0], []).append(problem)
    return list(kinds.values())


def summarise(problems: Iterable[Problem]) -> list[str]:
    """One line for each kind of problem, with a count and the first few places."""
    lines = []
    for kind in by_kind(problems):
        places = ", ".join(problem.place for problem in kind[:PLACES_SHOWN])
        more = ", …" if len(kind) > PLACES_SHOWN else ""
        message = kind[0].message
        lines.append(f"{len(kind)} × {message}: {places}{more}" if len(kind) > 1 else f"{places}: {message}")
    return lines
