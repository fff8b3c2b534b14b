"""Reading users' files, and writing ours without losing anything."""

import hashlib
import os
import secrets
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from lookonce.errors import FileError

PathLike = str | os.PathLike[str]

MAX_TEXT_BYTES = 64 << 20
_RUNS = "runs"
# These two files keep our results from being taken for the user's photos and labels.
_RESULTS_MARK = ".lookonce"  # the whole folder is ours
_DRAWN_LIST = ".lookonce-drawn"  # only the files that it lists are, each as a line with its size and name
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


def spreadsheet_text(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def quoted(path: Path) -> str:
    """The path as a word of a shell command."""
    text = f"./{path}" if str(path).startswith("-") else str(path)
    return subprocess.list2cmdline([text]) if os.name == "nt" else shlex.quote(text)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def walk(folder: Path) -> list[Path]:
    """Every file below `folder`, sorted, leaving out system litter and our own results."""
    found: list[Path] = []

    def visit(parent: Path, above: frozenset[Path]) -> None:
        real = parent.resolve()
        if any(each.is_relative_to(real) for each in above):  # a link back to a folder that we are inside
            return
        for entry in _users_entries(parent, asked_for=not above):
            if _is_folder(entry):
                visit(parent / entry.name, above | {real})
            else:
                found.append(parent / entry.name)

    visit(folder, frozenset())
    return found


def _users_entries(folder: Path, *, asked_for: bool) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as listing:
        by_name = {entry.name: entry for entry in listing}
    entries = [by_name[name] for name in sorted(by_name) if not name.startswith(".") and name != "__MACOSX"]
    if _RESULTS_MARK in by_name:
        # Under runs/, nobody has chosen to add the predicted labels of `--save yolo` to the data around them.
        if not asked_for and folder.parent.name == _RUNS:
            return []
        data_sets = [entry for entry in entries if _is_folder(entry) and Path(entry, "classes.txt").exists()]
        if data_sets or not asked_for:
            return data_sets
    if lists := [folder / name for name in by_name if name.startswith(_DRAWN_LIST)]:
        drawn = {line for each in lists for line in each.read_bytes().splitlines()}
        return [entry for entry in entries if drawn.isdisjoint([os.fsencode(entry.name), _drawn_line(Path(entry))])]
    return entries


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that leads to itself
        return False


class Drawings:
    """Lists the pictures and videos that one command draws into `folder`, so that `walk` leaves them out."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._list = folder, unused(folder / _DRAWN_LIST)

    def add(self, file: Path) -> None:
        """`file` may be a draft. One that is still to be written is listed by its name alone."""
        if not (self.folder / _RESULTS_MARK).exists():
            with self._list.open("ab") as lines:
                lines.write((_drawn_line(file) if file.exists() else os.fsencode(file.name)) + b"\n")


def _drawn_line(path: Path) -> bytes:
    """With the size, so that a photo that the user later saves under the same name counts as theirs."""
    return os.fsencode(f"{path.lstat().st_size} {path.name}")


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[Path]:
    """Yield a draft path to write to. It becomes `path` in one step, so no reader sees half a file.

    A `durable` file reaches the disk before it takes the old one's place, so a power cut leaves one of the two.
    """
    # A folder of its own also holds any temporary files that the writer makes beside the draft. It is not made by
    # `tempfile`, whose folders on Windows pass an owner-only access list on to their files.
    folder = path.with_name(_DRAFT + secrets.token_hex(6))
    try:
        folder.mkdir(parents=True)
        yield (draft := folder / path.name)
        if durable:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        rename(draft, path, patience=30 if durable else 2)
    except OSError as error:
        if error.errno and (error.filename is None or folder.name in f"{error.filename} {error.filename2}"):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def rename(draft: Path, path: Path, patience: int = 2) -> None:
    """Windows refuses while a virus scanner or a sync client has either file open. This waits `patience` seconds."""
    for _ in range(10 * patience):
        try:
            draft.replace(path)
            return
        except PermissionError:
            time.sleep(0.1)
    draft.replace(path)


def remove_drafts(folder: Path) -> None:
    """Remove the drafts that a killed process left."""
    for draft in folder.glob(f"{_DRAFT}*"):
        shutil.rmtree(draft, ignore_errors=True)


def numbered(name: str) -> Iterator[str]:
    """name, name-2, name-3 and so on."""
    yield name
    for number in count(2):
        yield f"{name}-{number}"


def unused(path: Path, partners: tuple[str, ...] = ()) -> Path:
    """`path`, numbered if it exists or if a file with its stem and one of the suffixes `partners` does."""
    return next(
        candidate
        for candidate in map(path.with_stem, numbered(path.stem))
        if not any(map(Path.exists, [candidate, *map(candidate.with_suffix, partners)]))
    )


def check_absent(paths: Iterable[Path]) -> None:
    """For files that `--out` names, which are neither numbered nor overwritten."""
    for path in paths:
        if path.exists():
            raise FileError(path, "exists already; delete it or choose another --out")


def results_folder(out: PathLike | None, command: str) -> Path:
    """Make the folder that a command writes to: `out`, or a new one under `runs/`."""
    while True:
        folder = unused(Path(_RUNS, command)) if out is None else Path(out)
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            if out is None:  # another process took this name
                continue
            if not folder.is_dir():
                raise FileError(folder, "is a file, and results need a folder") from None
        else:
            # A folder of predictions that the user placed may become part of their data.
            if command != "predict" or folder.parent.name == _RUNS:
                (folder / _RESULTS_MARK).touch()
        return folder
