"""A prepared run from its next step to its report: load, train, score the whole splits."""

import logging
import math
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace

import torch

from lookonce.data.augment import NO_AUGMENTATION, Augmentation
from lookonce.data.mirroring import directed_classes, pictures_to_examine
from lookonce.errors import LookonceError
from lookonce.evaluation.scores import Scores
from lookonce.machine import free_memory
from lookonce.models.model import Model
from lookonce.training.batches import Loader, Pictures
from lookonce.training.feature_cache.loader import CachedViews
from lookonce.training.loop import run_loop
from lookonce.training.preparation import Setup
from lookonce.training.reporting import report_run
from lookonce.training.run import Progress, RunFolder
from lookonce.training.schedule import EXIT_SECONDS, FinalScoring, Schedule
from lookonce.training.status import Monitor
from lookonce.training.validation import Scorer, Validator

log = logging.getLogger(__name__)

_LOADERS: dict[str, type[Loader]] = {"pictures": Pictures, "cached features": CachedViews}
_RESCORING_SHARE = 0.15  # of a resumed run's time


def run_training(
    setup: Setup, folder: RunFolder | None, monitor: Monitor, threads: Callable[[], int], warnings: list[str]
) -> Scores:
    """Returns the validation scores of the best model. Only the main process has a `folder`."""
    _, recipe, splits, window, learner, teacher, progress, clock, team = setup
    if progress.finished:
        log.info("The run is finished already. A --time, or more --epochs, extends it.")
    elif progress.position.step:
        log.info("Resuming at step %d.", progress.position.step)
    elif progress.budget is not None and (now := team.broadcast(clock())) > progress.budget:
        raise LookonceError(f"--time is too short: reading the data and building the model took {now:.0f} s")
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        memory, teacher = free_memory() / team.local_size, None if progress.finished else teacher
        loader = _LOADERS[recipe.loader](learner.model, splits.train, learner.hardware, None, memory, team, teacher)
        loader.window, loader.augmentation = window, _choose_augmentation(setup, loader, pool)
        loader.max_views, loader.whole_share = recipe.max_views, recipe.whole_share
        sample, views = team.share(splits.val[: progress.scored]), progress.views and -(-progress.views // team.size)
        sample = loader.prepare(sample, _seconds_left(setup), recipe.epochs, views, monitor.preparing)
        validator = Validator(sample, Scorer(loader, learner.hardware, pool, team), folder)
        if stored := team.broadcast(folder.read_model() if folder else None):
            # Labels may have been corrected since it was scored.
            validator.validate(Model.from_checkpoint(stored), _RESCORING_SHARE * _seconds_left(setup))
        if progress.finished:
            validator.validate(learner.checked_average())
            return _report(setup, progress, validator, folder, 0, warnings)
        progress = replace(progress, views=loader.views and sum(team.gather(loader.views)), scored=validator.count)
        final = FinalScoring(len(splits.val), len(splits.test), team.broadcast(loader.backbone_seconds) / team.size)
        total, now = recipe.epochs and recipe.epochs * recipe.pictures, team.broadcast(clock())
        schedule = Schedule(total, progress.budget, now, progress.position, validator.count, final)
        batches = loader.batches(progress.position.pictures, progress.batch or 1, recipe.seed, pool)
        progress = run_loop(setup._replace(progress=progress), batches, schedule, validator, folder, monitor, threads)
        return _report(setup, progress, validator, folder, schedule.test_seconds, warnings)


def _choose_augmentation(setup: Setup, loader: Loader, pool: Executor) -> Augmentation | None:
    mirror, spec = setup.options.mirror, loader.store.spec
    if not setup.options.augment:
        return replace(NO_AUGMENTATION, flip=0.5) if mirror else None
    if mirror is None and spec.kept.get("flip") != "0":  # a cfg can turn mirroring off
        samples = pictures_to_examine(setup.splits.train)
        pictures = zip(samples, pool.map(loader.store.get, samples), strict=True)
        if directed := directed_classes(((f.pixels, s.objects_for(spec)) for s, f in pictures if f), spec.classes):
            log.info("Pictures are not mirrored, because these have a left and a right: %s", ", ".join(directed[:10]))
        mirror = not directed
    return setup.recipe.augmentation if mirror else replace(setup.recipe.augmentation, flip=0)


def _report(
    setup: Setup,
    progress: Progress,
    validator: Validator,
    folder: RunFolder | None,
    for_test: float,
    warnings: list[str],
) -> Scores:
    """Score the best model on the whole splits, keeping `for_test` seconds for the last, and write the report."""
    splits, team, model, val = setup.splits, setup.team, setup.learner.model, validator.best
    best = team.broadcast(folder.read_model() if folder else None)
    assert best is not None and val is not None
    model.load_tensors(best.tensors)  # training is over, so its model is free for this
    if validator.count < len(splits.val):
        done = set(validator.samples)
        rest = [sample for sample in team.share(splits.val) if sample not in done]
        val = validator.scorer.finish(model, rest, _seconds_left(setup) - EXIT_SECONDS - for_test, val.results) or val
        if val.scores.images > validator.count:  # the threshold is chosen on the larger of the two samples
            validator.keep(model, val)
    seconds = max(1.0, _seconds_left(setup) - EXIT_SECONDS)
    if test := validator.scorer.finish(model, team.share(splits.test), seconds, []):
        log.info("On %s test pictures: AP %.3f, AP50 %.3f.", test.scores.images_text, test.scores.ap, test.scores.ap50)
    if folder is not None:
        folder.write_history(progress.history)
        report_run(setup, progress, folder, (folder.read_model() or best).spec, val, test, warnings)
    return val.scores


def _seconds_left(setup: Setup) -> float:
    budget = setup.progress.budget
    return math.inf if budget is None or setup.progress.finished else budget - setup.clock()
