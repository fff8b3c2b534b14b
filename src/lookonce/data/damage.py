"""Finding the pictures that cannot be decoded. Reading a data set opens only their headers."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from lookonce.data.dataset import Dataset, Problem
from lookonce.decoding import END_OF_JPEG
from lookonce.errors import FileError
from lookonce.images import verify_image


def without_damaged(dataset: Dataset, *, decode_all: bool = False) -> Dataset:
    """Unless `decode_all`, a JPEG that ends with its end marker is whole: compressed data never holds those bytes."""
    splits = {sample.image: name for name, split in dataset.splits.items() for sample in split}

    def problem(image: Path) -> Problem | None:
        try:
            verify_image(image)
        except FileError as error:
            return Problem(image, None, f"{error.reason}; left out", lost_from=splits[image])
        return None

    to_decode = [image for image in splits if decode_all or not _is_whole_jpeg(image)]
    with ThreadPoolExecutor(4) as pool:
        damaged = {found.file: found for found in pool.map(problem, to_decode) if found}
    kept = {name: [s for s in split if s.image not in damaged] for name, split in dataset.splits.items()}
    problems = [*dataset.problems, *damaged.values()]
    return replace(dataset, splits={name: split for name, split in kept.items() if split}, problems=problems)


def _is_whole_jpeg(path: Path) -> bool:
    if path.suffix.lower() not in (".jpg", ".jpeg", ".jfif"):
        return False
    with path.open("rb", buffering=0) as file:
        file.seek(-len(END_OF_JPEG), os.SEEK_END)
        return file.read(len(END_OF_JPEG)) == END_OF_JPEG
