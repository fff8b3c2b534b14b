"""A run's folder. Every file in it is replaced whole, so a run can be killed at any moment and resumed."""

import csv
import json
import logging
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

import filelock
import msgspec

from lookonce.catalogue import MODEL_FILE
from lookonce.checkpoint import RESUME_PREFIX, Checkpoint, Tensors, read_tensors, spec_metadata, write_tensors
from lookonce.errors import FileError, LookonceError
from lookonce.evaluation.pages import REPORT_FILE, REPORT_PARTNERS
from lookonce.evaluation.scores import Scores
from lookonce.files import PathLike, read_text, remove_drafts, replacing, results_folder
from lookonce.training.options import Options
from lookonce.training.schedule import Position

log = logging.getLogger(__name__)

LAST_FILE = "last.safetensors"
HISTORY_FILE = "history.csv"
OPTIONS_FILE = "options.json"
_LOCK_FILE = ".lock"


@dataclass(frozen=True)
class Run:
    folder: Path
    scores: Scores  # of `model`, on the validation pictures
    steps: int

    @property
    def model(self) -> Path:
        """The checkpoint with the best validation AP."""
        return self.folder / MODEL_FILE

    @property
    def last(self) -> Path:
        return self.folder / LAST_FILE

    @property
    def report(self) -> Path:
        return self.folder / REPORT_FILE


@dataclass(frozen=True)
class Progress:
    """What resuming needs beside the learner's arrays."""

    position: Position = field(default_factory=Position)
    pictures: str = ""  # a digest of the training pictures, in order
    offered: int | None = None  # pictures in the training split, before any were held out
    budget: float | None = None  # in the run's seconds
    batch: int | None = None
    views: int | None = None  # that a frozen backbone or a teacher has run on, in all processes
    scored: int | None = None  # validation pictures
    finished: bool = False
    history: tuple[dict[str, float], ...] = ()


@dataclass(frozen=True)
class Saved:
    average: Checkpoint  # the EMA
    learner: Tensors
    progress: Progress


def open_stored(
    out: PathLike | None, resume: bool, locks: ExitStack
) -> tuple[PathLike | None, Options | None, Saved | None]:
    """The folder to use, with the options and the state of the run to resume if there is one."""
    if resume and out is None and (runs := list(Path("runs").glob(f"*/{OPTIONS_FILE}"))):
        out = max(runs, key=lambda path: path.stat().st_mtime).parent
    if not resume or out is None or not _holds_run(out):
        check_free(out)
    else:
        locks.enter_context(_lock(Path(out)))
        if not (path := Path(out, OPTIONS_FILE)).exists():
            raise FileError(Path(out), f"has no {OPTIONS_FILE} to resume from; give it as --model instead")
        if text := read_text(path):  # it is empty if the run ended before it had written them
            try:
                options = Options(**json.loads(text)).normalised()
            except (ValueError, TypeError, AttributeError, LookonceError) as error:
                raise FileError(path, f"is damaged: {error}") from None
            return out, options, _read_saved(Path(out))
    if resume:
        log.warning("There is no run to resume, so a new one starts.")
    return out, None, None


def _holds_run(folder: PathLike) -> bool:
    return any((Path(folder) / name).exists() for name in (MODEL_FILE, LAST_FILE, OPTIONS_FILE))


def check_free(out: PathLike | None) -> None:
    if out is None:
        return
    if _holds_run(out):
        raise FileError(Path(out), "already holds a run; choose another --out, or go on with it by --resume")
    report = Path(out, REPORT_FILE)
    for path in report.with_name(HISTORY_FILE), report, *map(report.with_suffix, REPORT_PARTNERS):
        if path.exists():
            raise FileError(path, "would be overwritten; choose another --out")


def _read_saved(folder: Path) -> Saved | None:
    """None if the run ended before its first save."""
    if not (path := folder / LAST_FILE).exists():
        return None
    stored, metadata = read_tensors(path)
    try:
        progress = msgspec.json.decode(metadata["progress"], type=Progress)
        average = Checkpoint(stored.spec, {name: stored.tensors.pop(name) for name in stored.spec.tensors})
    except KeyError, msgspec.MsgspecError:
        raise FileError(path, "holds no state to resume from; give it as --model to train on from it") from None
    return Saved(average, {name.removeprefix(RESUME_PREFIX): array for name, array in stored.tensors.items()}, progress)


def _lock(folder: Path) -> AbstractContextManager[object]:
    """Only one process trains in a folder. The system frees the lock of one that is killed."""
    try:
        return filelock.FileLock(folder.resolve() / _LOCK_FILE, is_singleton=True).acquire(blocking=False)
    except filelock.Timeout:
        raise FileError(folder, "is in use by a run that is still training; wait for it, or stop it") from None


class RunFolder:
    def __init__(self, out: PathLike | None, options: Options, resume: bool, locks: ExitStack) -> None:
        self.path = results_folder(out, "train")
        locks.enter_context(_lock(self.path))
        if resume:
            remove_drafts(self.path)
        else:
            check_free(self.path)
            (self.path / OPTIONS_FILE).touch(exist_ok=False)  # claims the folder against a run that starts beside us
        with replacing(self.path / OPTIONS_FILE, durable=True) as draft:
            draft.write_bytes(msgspec.json.format(msgspec.json.encode(options)) + b"\n")
        log.info("Saving to %s", self.path)

    def read_model(self) -> Checkpoint | None:
        """The best model so far, or None if none has been scored."""
        if not (self.path / MODEL_FILE).exists():
            return None
        checkpoint, metadata = read_tensors(self.path / MODEL_FILE)
        return None if metadata.get("scores", "null") == "null" else checkpoint

    def write_model(self, checkpoint: Checkpoint, scores: Scores | None) -> None:
        metadata = spec_metadata(checkpoint.spec) | {"scores": msgspec.json.encode(scores).decode()}
        write_tensors(checkpoint.tensors, metadata, self.path / MODEL_FILE)

    def save(self, saved: Saved) -> None:
        tensors = saved.average.tensors | {RESUME_PREFIX + name: array for name, array in saved.learner.items()}
        metadata = spec_metadata(saved.average.spec) | {"progress": msgspec.json.encode(saved.progress).decode()}
        write_tensors(tensors, metadata, self.path / LAST_FILE)
        self.write_history(saved.progress.history)

    def write_history(self, rows: tuple[dict[str, float], ...]) -> None:
        if not rows:
            return
        try:
            with replacing(self.path / HISTORY_FILE) as draft, draft.open("w", newline="") as file:
                writer = csv.DictWriter(file, dict.fromkeys(name for row in rows for name in row))
                writer.writeheader()
                writer.writerows({name: round(value, 5) for name, value in row.items()} for row in rows)
        except PermissionError:  # a spreadsheet on Windows locks the file that it shows
            log.warning("%s is open in another program, and is not updated until that closes it.", HISTORY_FILE)

    def chart(self, row: dict[str, float]) -> None:
        """Add a row of the history for TensorBoard, if that is installed."""
        if find_spec("tensorboard"):
            from torch.utils.tensorboard import SummaryWriter

            with SummaryWriter(self.path / "tensorboard") as writer:
                for name, value in row.items():
                    writer.add_scalar(name, value, row["step"])

    def release(self) -> None:
        """A run that saved nothing leaves its folder free for the next."""
        if not any((self.path / name).exists() for name in (MODEL_FILE, LAST_FILE)):
            (self.path / OPTIONS_FILE).unlink(missing_ok=True)
