"""`lookonce.train`: from a data set and a model's name to a saved run."""

import logging
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from time import monotonic
from typing import Any

import cv2
import torch

from lookonce.data.dataset import Dataset
from lookonce.errors import FileError, LookonceError
from lookonce.files import PathLike
from lookonce.interrupts import sigterm_as_interrupt
from lookonce.machine import usable_cores
from lookonce.models.hardware import Hardware, choose_hardware
from lookonce.models.threads import sharing_the_processor, thread_count, using_threads
from lookonce.team import Team, join_team
from lookonce.training.options import Options, given_options, resumed_options, run_to_resume, stored_options
from lookonce.training.run import OPTIONS_FILE, Run, RunFolder, check_free, holds_run, locked, read_saved
from lookonce.training.trainer import Trainer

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
    started: float | None = None,
) -> Run:
    """Train or fine-tune `model`. The options are those of `lookonce train`, and None leaves one at its default.

    `time` counts from this call, or from the `time.monotonic()` value `started`.
    """
    started = monotonic() if started is None else started
    given, hardware, team = given_options(locals()), choose_hardware(device, precision), join_team()
    # torchrun leaves each process one thread.
    threads = max(1, usable_cores() // team.local_size) if team.size > 1 else thread_count()
    with using_threads(threads), sharing_the_processor(), ExitStack() as locks:
        locks.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(1)  # each of our own threads has a picture already
        return _train(data, given, out, resume, hardware, team, progress, started, locks)


def _train(
    data: Dataset | PathLike,
    given: dict[str, Any],
    out: PathLike | None,
    resume: bool,
    hardware: Hardware,
    team: Team,
    progress: bool,
    started: float,
    locks: ExitStack,
) -> Run:
    stored = saved = None
    if team.leads:  # the others may be on machines that cannot see the folder
        if not resume:
            check_free(out)
        elif (out := run_to_resume(out)) is not None and out.is_dir():
            locks.enter_context(locked(out))
            stored, saved = stored_options(out), read_saved(out)
        if resume and stored is None:
            if out is None or not holds_run(out):
                check_free(out)
            elif not (Path(out) / OPTIONS_FILE).exists():
                raise FileError(Path(out), f"has no {OPTIONS_FILE} to resume from; give it as --model instead")
            log.warning("There is no run to resume, so a new one starts.")
    stored, saved = team.agree((stored, saved))
    options = Options(**given) if stored is None else resumed_options(stored, given)
    new_time = "time" in given and (
        stored is None or stored.time != options.time or (saved and saved.progress.finished)
    )

    trainer = Trainer(data, options, saved, hardware, team, started, new_time=bool(new_time))
    del saved  # a large model's arrays would otherwise stay in memory twice
    if not team.leads:
        trainer.run(None, shown=False)
        return team.agree(None)  # type: ignore[return-value]
    folder = RunFolder(out, options.encoded(), resume, locks)
    log.info("Saving to %s", folder.path)
    try:
        scores, steps = trainer.run(folder, shown=progress)
    except KeyboardInterrupt:
        log.warning("Stopped. To go on, add: --resume --out %s", folder.path)
        raise
    except Exception as error:
        folder.release()
        if isinstance(error, torch.OutOfMemoryError):
            raise LookonceError(f"{hardware.device} ran out of memory; lower --batch or --size") from None
        raise
    return team.agree(Run(folder.path, scores, steps))
