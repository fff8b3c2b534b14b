"""A run's folder: the best and the last checkpoint, and a log of every validation."""

import csv
import shutil
from dataclasses import dataclass
from pathlib import Path

from lookonce.catalogue import MODEL_FILE
from lookonce.checkpoint import Checkpoint, write_checkpoint
from lookonce.errors import FileError
from lookonce.evaluation.scoring import Scores
from lookonce.files import PathLike, replacing, results_folder

LAST_FILE = "last.safetensors"
HISTORY_FILE = "history.csv"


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


def check_free(out: PathLike | None) -> None:
    if out is not None and any((Path(out) / name).exists() for name in (MODEL_FILE, LAST_FILE, HISTORY_FILE)):
        raise FileError(Path(out), "already holds a run; choose another --out")


class RunFolder:
    def __init__(self, out: PathLike | None) -> None:
        check_free(out)
        self.path = results_folder(out, "train")
        self.best: Scores | None = None
        (self.path / HISTORY_FILE).touch(exist_ok=False)  # claims the folder against a run that starts beside us

    def record(self, checkpoint: Checkpoint, scores: Scores, figures: dict[str, float]) -> None:
        write_checkpoint(checkpoint, self.path / LAST_FILE)
        with (self.path / HISTORY_FILE).open("a", newline="") as file:
            row = {name: round(value, 5) for name, value in (figures | {"ap": scores.ap, "ap50": scores.ap50}).items()}
            csv.writer(file).writerows([row.keys(), row.values()] if self.best is None else [row.values()])
        if self.best is None or scores.ap >= self.best.ap:
            with replacing(self.path / MODEL_FILE) as draft:
                shutil.copyfile(self.path / LAST_FILE, draft)
            self.best = scores

    def release(self) -> None:
        """A run that saved nothing leaves its folder free for the next."""
        if self.best is None:
            (self.path / HISTORY_FILE).unlink()
