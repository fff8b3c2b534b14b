"""`lookonce.check`: a data set with everything that is wrong in it."""

from dataclasses import replace
from pathlib import Path

from lookonce.data.damage import without_damaged
from lookonce.data.dataset import Dataset
from lookonce.data.findings import findings
from lookonce.data.reading import read_dataset
from lookonce.files import PathLike
from lookonce.settings import parse_size


def check(
    data: PathLike,
    *,
    size: int | str | tuple[int, int] | None = None,
    decode: bool = False,
    include_unlabelled: bool = False,
) -> Dataset:
    """What can be read, with the rest in its `problems`. The options are those of `lookonce check`."""
    input_size = None if size is None else parse_size(size)
    dataset = without_damaged(read_dataset(Path(data), include_unlabelled=include_unlabelled), decode_all=decode)
    return replace(dataset, problems=[*dataset.problems, *findings(dataset, input_size)])
