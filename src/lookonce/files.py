"""Reading users' files, and writing ours without losing anything."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from lookonce.errors import FileError

PathLike = str | os.PathLike[str]

MAX_TEXT_BYTES = 64 << 20
# Marks a folder of our own results, so that its pictures are never taken for the user's photos.
_RESULTS_MARK = ".lookonce"
_DRAFT = ".lookonce-draft-"


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise FileError(path, f"is larger than the limit of {MAX_TEXT_BYTES >> 20} MB for a text file")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise FileError(path, "is not UTF-8 text; save it again with the UTF-8 encoding") from None
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror}") from None
    if "\0" in text:
        raise FileError(path, "is not UTF-8 text (it holds zero bytes); save it again with the UTF-8 encoding")
    return text


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The lines that are not blank, stripped, each with its number."""
    lines = enumerate(map(str.strip, read_text(path).split("\n")), 1)
    return [(number, line) for number, line in lines if line]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def walk(folder: Path) -> list[Path]:
    """Every file below `folder`, sorted, leaving out system litter and folders of our own results."""
    found: list[Path] = []

    def visit(parent: Path, above: frozenset[Path]) -> None:
        real = parent.resolve()
        if real in above:  # a link back to a folder that we are inside
            return
        with os.scandir(parent) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        for entry in entries:
            if entry.name.startswith(".") or entry.name == "__MACOSX":
                continue
            path = parent / entry.name
            if not entry.is_dir():
                found.append(path)
            elif not (path / _RESULTS_MARK).exists():
                visit(path, above | {real})

    visit(folder, frozenset())
    return found


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[Path]:
    """Yield a draft path to write to. It becomes `path` in one step, so no reader sees half a file.

    A `durable` file reaches the disk before it takes the old one's place, so a power cut leaves one of the two.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    # A folder of its own also holds any temporary files that the writer makes beside the draft.
    with tempfile.TemporaryDirectory(prefix=_DRAFT, dir=path.parent) as folder:
        yield (draft := Path(folder, path.name))
        if durable:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        draft.replace(path)


def remove_drafts(folder: Path) -> None:
    """Those that a killed process left."""
    for draft in folder.glob(f"{_DRAFT}*"):
        shutil.rmtree(draft)


def unused(path: Path, partners: tuple[str, ...] = ()) -> Path:
    """`path`, or the first of name-2, name-3 and so on that does not exist, with any of the suffixes `partners` too."""
    numbered = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
    return next(
        candidate
        for candidate in numbered
        if not any(map(Path.exists, [candidate, *map(candidate.with_suffix, partners)]))
    )


def results_folder(out: PathLike | None, command: str) -> Path:
    """Make the folder that a command writes to: `out`, or a new one under `runs/`."""
    while True:
        folder = unused(Path("runs", command)) if out is None else Path(out)
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            if out is None:  # another process took this name
                continue
            if not folder.is_dir():
                raise FileError(folder, "is a file, and results need a folder") from None
        else:
            (folder / _RESULTS_MARK).touch()
        return folder
