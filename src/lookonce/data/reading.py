"""Reading a data set, and reporting what was repaired."""

import logging
from collections.abc import Iterable
from pathlib import Path

from lookonce.data.dataset import Dataset, Problem
from lookonce.data.readers.assembly import assemble
from lookonce.data.readers.recognition import recognise
from lookonce.errors import FileError, LookonceError
from lookonce.files import PathLike

log = logging.getLogger(__name__)

_EXAMPLES = 3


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
    try:
        return assemble(recognise(path), path, include_unlabelled)
    except OSError as error:  # a folder that may not be listed, or a path in an index that is too long to be one
        raise FileError(path, f"{str(error.filename)[:200]} cannot be read: {error.strerror}") from None


def summarise(problems: Iterable[Problem]) -> list[str]:
    """One line for each kind of problem, with a count and the first few places."""
    places: dict[str, list[str]] = {}
    for problem in problems:
        places.setdefault(problem.message, []).append(problem.place)
    return [
        f"{len(found)} × {message}: {', '.join(found[:_EXAMPLES])}{', …' * (len(found) > _EXAMPLES)}"
        for message, found in places.items()
    ]
