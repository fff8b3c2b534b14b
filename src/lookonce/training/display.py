"""What a run shows on stderr: a live bar with each loss term, and a line for each validation."""

from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Column

from lookonce.evaluation.scores import Scores


class Display:
    def __init__(self, shown: bool) -> None:
        self._console = Console(stderr=True, quiet=not shown, highlight=False)
        columns = (
            BarColumn(10),
            TaskProgressColumn(),
            TimeRemainingColumn(compact=True),
            TextColumn("{task.description}", table_column=Column(no_wrap=False)),
        )
        live = self._console.is_terminal or self._console.is_jupyter
        self._bar = Progress(*columns, console=self._console, transient=True, refresh_per_second=2, disable=not live)
        self._task = self._bar.add_task("", total=1)
        self.losses: dict[str, float] = {}  # smoothed

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._bar.stop()

    def preparing(self, progress: float) -> None:
        self._bar.update(self._task, completed=progress, description="looking at the pictures")

    def stepped(self, progress: float, losses: dict[str, float]) -> None:
        if not self.losses:
            self._bar.reset(self._task)  # the time left is estimated afresh after the backbone
        self.losses = {name: 0.9 * self.losses.get(name, value) + 0.1 * value for name, value in losses.items()}
        self._bar.update(self._task, completed=progress, description=self._terms())

    def validated(self, seconds: float, epoch: float, scores: Scores) -> None:
        line = f"{seconds:4.0f} s  epoch {epoch:5.1f}  AP {scores.ap:.3f}  AP50 {scores.ap50:.3f}  {self._terms()}"
        self._console.print(line, soft_wrap=True)

    def _terms(self) -> str:
        return "  ".join(f"{name} {value:.2f}" for name, value in self.losses.items())
