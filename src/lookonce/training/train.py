"""`lookonce.train`: from a data set and a model's name to a saved run."""

import logging
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from time import monotonic

import torch

from lookonce.data.dataset import Dataset
from lookonce.errors import LookonceError
from lookonce.evaluation.logged_warnings import collecting_warnings
from lookonce.files import PathLike
from lookonce.interrupts import sigterm_as_interrupt
from lookonce.models.hardware import choose_hardware
from lookonce.team import join_team
from lookonce.training.options import Options, combine
from lookonce.training.preparation import prepare
from lookonce.training.process import tuned_for_training
from lookonce.training.run import Run, RunFolder, open_stored
from lookonce.training.status import Monitor, Status
from lookonce.training.trainer import run_training

log = logging.getLogger(__name__)


@sigterm_as_interrupt()
def train(
    data: Dataset | PathLike,
    model: PathLike | None = None,
    *,
    time: float | str | None = None,
    epochs: int | None = None,
    size: int | str | tuple[int, int] | None = None,
    seed: int | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    batch: int | None = None,
    lr: float | None = None,
    optimizer: str | None = None,
    augment: bool | None = None,
    mirror: bool | None = None,
    train_split: str | None = None,
    val_split: str | None = None,
    include_unlabelled: bool | None = None,
    keep_classes: bool | None = None,
    teacher: PathLike | None = None,
    unlabelled: PathLike | None = None,
    weights: PathLike | None = None,
    cfg: PathLike | None = None,
    names: PathLike | None = None,
    resize: str | None = None,
    nms: str | None = None,
    iou: float | None = None,
    settings: Mapping[str, object] | None = None,
    device: str | None = None,
    precision: str | None = None,
    progress: bool = True,
    on_progress: Callable[[Status], object] | None = None,
    cancel: threading.Event | None = None,
    started: float | None = None,
) -> Run:
    """Train or fine-tune `model`. The options are those of `lookonce train`, and None leaves one at its default.

    `on_progress` is called after each step and validation. Setting `cancel` saves the run and raises `Cancelled`.
    `time` counts from this call, or from the `time.monotonic()` value `started`.
    """
    started = monotonic() if started is None else started
    given = Options(
        model or "", weights, cfg, names, size, resize, nms, iou, settings or {}, time=time, epochs=epochs, seed=seed,
        batch=batch, lr=lr, optimizer=optimizer, augment=augment, mirror=mirror, train_split=train_split,
        val_split=val_split, include_unlabelled=include_unlabelled, teacher=teacher, unlabelled=unlabelled,
        keep_classes=keep_classes or None,
    ).normalised()  # fmt: skip
    hardware, team = choose_hardware(device, precision), join_team()
    with (
        tuned_for_training(hardware, team) as suitable_threads,
        ExitStack() as locks,
        collecting_warnings() as warnings,
    ):
        # Only the main process touches the folder, because the others may be on machines that cannot see it.
        out, stored, saved = team.broadcast(open_stored(out, resume, locks) if team.is_main else (None, None, None))
        options = combine(stored, given)
        # The same --time again means what is left of it, unless the run has finished.
        same_time = stored and saved and stored.time == given.time and not saved.progress.finished
        setup = prepare(data, options, saved, hardware, team, started, new_time=bool(given.time and not same_time))
        del saved  # a large model's arrays would otherwise stay in memory twice
        folder = RunFolder(out, setup.options, resume, locks) if team.is_main else None
        monitor = Monitor(progress and team.is_main, on_progress, cancel)
        try:
            with monitor.bar:
                scores = run_training(setup, folder, monitor, suitable_threads, warnings)
        except KeyboardInterrupt:
            if folder is not None:
                log.warning("Stopped. To go on, add: --resume --out %s", folder.path)
            raise
        except Exception as error:
            if folder is not None:
                folder.release()
            if isinstance(error, torch.OutOfMemoryError):
                raise LookonceError(f"{hardware.device} ran out of memory; lower --batch or --size") from None
            raise
        return Run(team.broadcast(folder.path if folder else Path()), scores, setup.learner.steps)
