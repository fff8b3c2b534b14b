"""How a run is going: told to the caller's callback, and shown on stderr as a bar and a line for each validation."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Column

from lookonce.errors import Cancelled
from lookonce.evaluation.scores import Scores


@dataclass(frozen=True)
class Status:
    phase: Literal["preparing", "training", "validated"]
    fraction: float  # of preparing or of training, from 0 to 1
    seconds: float = 0.0
    step: int = 0
    epoch: float = 0.0
    losses: dict[str, float] = field(default_factory=dict)  # smoothed over the latest steps
    scores: Scores | None = None  # of the validation that has just ended

    def history_row(self) -> dict[str, float]:
        accuracy = {"ap": self.scores.ap, "ap50": self.scores.ap50} if self.scores else {}
        return {"seconds": self.seconds, "step": self.step, "epoch": self.epoch} | self.losses | accuracy


class Monitor:
    def __init__(
        self, shown: bool, callback: Callable[[Status], object] | None, cancel: threading.Event | None
    ) -> None:
        self._callback, self._cancel, self._training = callback, cancel or threading.Event(), False
        self._console = Console(stderr=True, quiet=not shown, highlight=False)
        text = TextColumn("{task.description}", table_column=Column(no_wrap=False))
        columns = BarColumn(10), TaskProgressColumn(), TimeRemainingColumn(compact=True), text
        live = self._console.is_terminal or self._console.is_jupyter
        self.bar = Progress(*columns, console=self._console, transient=True, refresh_per_second=2, disable=not live)
        self._task = self.bar.add_task("", total=1)

    @property
    def cancelled(self) -> bool:
        return self._cancel.is_set()

    def preparing(self, fraction: float) -> None:
        if self.cancelled:
            raise Cancelled("training was cancelled before its first step")
        self.update(Status("preparing", fraction))

    def update(self, status: Status) -> None:
        if status.phase != "preparing" and not self._training:
            self._training = True
            self.bar.reset(self._task)  # the time left is estimated afresh
        losses = "  ".join(f"{name} {value:.2f}" for name, value in status.losses.items())
        self.bar.update(self._task, completed=status.fraction, description=losses or "computing features")
        if scores := status.scores:
            line = f"{status.seconds:4.0f} s  epoch {status.epoch:5.1f}  AP {scores.ap:.3f}  AP50 {scores.ap50:.3f}"
            self._console.print(f"{line}  {losses}", soft_wrap=True)
        if self._callback is not None:
            self._callback(status)
