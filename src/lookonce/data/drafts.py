"""Telling the files that `predict --save yolo` wrote from those that someone has edited since."""

import logging
from pathlib import Path

from lookonce.data.dataset import Sample
from lookonce.files import replacing, sha256

log = logging.getLogger(__name__)

_RECORD = ".lookonce-predicted"  # a line for each file that was written in its folder, with its digest


def record_draft(file: Path) -> None:
    with (file.parent / _RECORD).open("ab") as record:
        record.write(_line(file) + b"\n")


def forget_draft(file: Path) -> None:
    """Someone has checked the file, so it is no draft even if they changed nothing."""
    if unchanged_drafts([file]):
        record = file.parent / _RECORD
        own, lines = _line(file), record.read_bytes().splitlines()
        with replacing(record) as draft:
            draft.write_bytes(b"".join(line + b"\n" for line in lines if line != own))


def unchanged_drafts(files: list[Path]) -> list[Path]:
    """Those of `files` that are exactly as `predict` wrote them."""
    records = {folder: folder / _RECORD for folder in {file.parent for file in files}}
    lines = {folder: set(record.read_bytes().splitlines()) for folder, record in records.items() if record.is_file()}
    return [file for file in files if file.parent in lines and file.is_file() and _line(file) in lines[file.parent]]


def warn_of_unchanged_drafts(train: list[Sample], val: list[Sample]) -> None:
    labels = {sample: sample.image.with_suffix(".txt") for sample in (*train, *val)}
    if not (unchanged := set(unchanged_drafts(list(labels.values())))):
        return
    message = (
        f"{len(unchanged):,} of the {len(labels):,} label files are drafts from `predict --save yolo` that nobody has "
        "changed. Unless you have checked them, the model learns their mistakes."
    )
    if any(labels[sample] in unchanged for sample in val):
        message += " Scores on them show agreement with the model that drafted them, not accuracy."
    log.warning("%s", message)


def _line(file: Path) -> bytes:
    return f"{sha256(file)[:16]} {file.name}".encode(errors="backslashreplace")
