"""The training loop."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import torch

from lookonce.errors import Cancelled
from lookonce.interrupts import deferring_interrupt
from lookonce.training.batches import Batch
from lookonce.training.preparation import Setup
from lookonce.training.run import Progress, RunFolder, Saved
from lookonce.training.schedule import Schedule, lr_factor
from lookonce.training.status import Monitor, Status
from lookonce.training.validation import Validator

_GPU_STEPS_A_REPORT = 20  # reading the loss makes the host wait for the device
_SMOOTHING = 0.9


def run_loop(
    setup: Setup,
    batches: Iterator[Batch],
    schedule: Schedule,
    validator: Validator,
    folder: RunFolder | None,
    monitor: Monitor,
    threads: Callable[[], int],
) -> Progress:
    """Ctrl-C and cancelling let the step in hand finish, and save before they are raised."""
    recipe, learner, progress, clock, team = setup.recipe, setup.learner, setup.progress, setup.clock, setup.team
    report_every = 1 if learner.hardware.device.type == "cpu" else _GPU_STEPS_A_REPORT
    losses: dict[str, float] = {}
    with deferring_interrupt() as interrupted:
        while not progress.finished:
            # The thread count changes the rounding, so a run by epochs, which must repeat exactly, keeps its own.
            if progress.budget is not None and (count := threads()) != torch.get_num_threads():
                torch.set_num_threads(count)
            learner.step(batch := next(batches), lr_factor(schedule.step, schedule.progress))
            now, ctrl_c, cancelled = team.broadcast((clock(), interrupted.is_set(), monitor.cancelled))
            schedule.stepped(len(batch.pixels) * team.size, now)
            validating, epoch = schedule.validation_due, schedule.pictures / recipe.pictures
            if validating or schedule.step % report_every == 0:
                losses = {k: _SMOOTHING * losses.get(k, v) + (1 - _SMOOTHING) * v for k, v in learner.losses().items()}
                monitor.update(Status("training", schedule.progress, now, schedule.step, epoch, losses))
            if validating:
                scores = validator.validate(learner.checked_average(), schedule.validation_seconds)
                schedule.validated(validator.count)
                status = Status("validated", schedule.progress, clock(), schedule.step, epoch, losses, scores)
                history = (*progress.history, status.history_row())
                progress = replace(progress, history=history, scored=validator.count, finished=schedule.progress >= 1)
                monitor.update(status)
                if folder is not None:
                    folder.chart(history[-1])
            if validating or ctrl_c or cancelled or schedule.save_due:
                if folder is not None:
                    ema, state = learner.state()
                    if validator.best is None:  # a model that is not scored is better than none
                        folder.write_model(ema.checkpoint(), None)
                    folder.save(Saved(ema.checkpoint(), state, replace(progress, position=schedule.position)))
                schedule.saved(team.broadcast(clock()))
            if (ctrl_c or cancelled) and not progress.finished:
                raise KeyboardInterrupt if ctrl_c else Cancelled("training was cancelled; resume=True goes on with it")
    return progress
