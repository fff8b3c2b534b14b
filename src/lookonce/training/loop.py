"""The training loop."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from lookonce.interrupts import deferring_interrupt
from lookonce.team import Team
from lookonce.training.batches import Batch
from lookonce.training.display import Display
from lookonce.training.learner import Learner
from lookonce.training.run import Progress, RunFolder, Saved
from lookonce.training.schedule import Schedule, lr_factor
from lookonce.training.validation import Validator

_GPU_STEPS_A_LOOK = 20  # reading the loss makes the host wait for the device


class Loop:
    """`clock` gives the run's seconds. Only the team's leader has a `folder`."""

    def __init__(
        self,
        learner: Learner,
        validator: Validator,
        folder: RunFolder | None,
        display: Display,
        clock: Callable[[], float],
        team: Team,
    ) -> None:
        self._learner, self._validator, self._folder = learner, validator, folder
        self._display, self._clock, self._team = display, clock, team

    def run(self, batches: Iterator[Batch], schedule: Schedule, progress: Progress, epoch: int) -> Progress:
        """`epoch` is the number of training pictures. Ctrl-C ends the step in hand, and saves before it is raised."""
        learner, team = self._learner, self._team
        look_every = 1 if learner.hardware.device.type == "cpu" else _GPU_STEPS_A_LOOK
        with deferring_interrupt() as interrupted:
            for batch in batches:
                learner.step(batch, lr_factor(schedule.step, schedule.progress))
                now, stop = team.agree((self._clock(), interrupted.is_set()))
                schedule.stepped(len(batch.pixels) * team.size, now)
                validating = schedule.validation_due
                if validating or schedule.step % look_every == 0:
                    self._display.stepped(schedule.progress, learner.losses())
                if validating:
                    progress = self._score(schedule, progress, epoch)
                if validating or stop or schedule.save_due:
                    self._save(replace(progress, position=schedule.position))
                    schedule.saved(team.agree(self._clock()))
                if progress.finished:
                    break
                if stop:
                    raise KeyboardInterrupt
        return progress

    def _score(self, schedule: Schedule, progress: Progress, epoch: int) -> Progress:
        scores = self._validator.validate(self._learner.checked_average(), schedule.validation_seconds)
        schedule.validated(self._validator.count())
        row = {"seconds": self._clock(), "step": schedule.step, "epoch": schedule.pictures / epoch}
        row |= self._display.losses | {"ap": scores.ap, "ap50": scores.ap50}
        self._display.validated(row["seconds"], row["epoch"], scores)
        if self._folder is not None:
            self._folder.chart(row)
        history = (*progress.history, {name: round(value, 5) for name, value in row.items()})
        return replace(progress, history=history, scored=self._validator.count(), finished=schedule.progress >= 1)

    def _save(self, progress: Progress) -> None:
        if self._folder is not None:
            average, state = self._learner.state()
            if self._validator.best is None:  # a model that is not scored is better than none
                self._folder.write_model(average.checkpoint(), None)
            self._folder.save(Saved(average.checkpoint(), state, progress))
