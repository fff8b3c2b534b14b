"""The steps before training: read and split the data, plan a new run or resume one, and build the learner."""

import hashlib
import logging
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch

from lookonce import settings as parsing
from lookonce.boxes import Size
from lookonce.catalogue import DEFAULT_MODEL, open_model, summary
from lookonce.checkpoint import Checkpoint
from lookonce.data.copies import fingerprints
from lookonce.data.dataset import Dataset, Sample
from lookonce.data.drafts import warn_of_unchanged_drafts
from lookonce.data.findings import warn_of_findings
from lookonce.data.reading import load_dataset
from lookonce.data.splits import final_test_samples, training_and_validation, training_samples
from lookonce.errors import LookonceError
from lookonce.files import PathLike
from lookonce.models.hardware import Hardware
from lookonce.models.model import Model
from lookonce.spec import ModelSpec
from lookonce.team import Team
from lookonce.training import plan
from lookonce.training.distillation.teacher import Teacher, open_teacher
from lookonce.training.distillation.unlabelled import VideoFrame, find_unlabelled, without_unlabelled
from lookonce.training.kept_classes import (
    classes_to_keep,
    only_learned,
    say_what_becomes_of_classes,
    with_known_classes,
)
from lookonce.training.learner import Learner
from lookonce.training.options import Options
from lookonce.training.recipe import RECIPES, Recipe
from lookonce.training.run import Progress, Saved
from lookonce.training.start import named, starting_model, starting_spec
from lookonce.training.targets import describe_lost_labels
from lookonce.training.validation import shuffled

log = logging.getLogger(__name__)


class Splits(NamedTuple):
    dataset: Dataset
    train: list[Sample]
    val: list[Sample]
    test: list[Sample]
    unlabelled: list[Sample | VideoFrame]


class Setup(NamedTuple):
    """A run that is ready for its next step."""

    options: Options
    recipe: Recipe
    splits: Splits
    window: Size  # of a training example
    learner: Learner
    teacher: Teacher | None
    progress: Progress
    clock: Callable[[], float]  # the run's seconds, in this command and earlier ones
    team: Team


def prepare(
    data: Dataset | PathLike,
    options: Options,
    saved: Saved | None,
    hardware: Hardware,
    team: Team,
    started: float,
    new_time: bool,
) -> Setup:
    """`started` is the `time.monotonic()` of the command's start. With `new_time`, the budget counts from there."""
    zero = started - (saved.progress.position.seconds if saved else 0)
    dataset = load_dataset(data, include_unlabelled=bool(options.include_unlabelled))
    offered = training_samples(dataset, options.train_split)
    options = options if options.model else replace(options, model=_default_model(options, offered))
    source = saved.average if saved else open_model(options, for_training=True)
    recipe = _recipe(source.spec.family, options)
    teacher_source = open_teacher(options, source.spec)
    dataset = with_known_classes(dataset, source) if options.keep_classes else dataset
    splits = _split(dataset, options, source.spec, resuming=saved is not None)
    recipe = replace(recipe, pictures=len(splits.train) + len(splits.unlabelled))
    digest = hashlib.sha256(repr((fingerprints(splits.train), splits.dataset.classes)).encode()).hexdigest()
    if saved is None:
        spec, budget = team.broadcast(_plan(source, splits, options, hardware, team))
        say_what_becomes_of_classes(source, spec, splits.train)
        torch.default_generator.manual_seed(recipe.seed)
        model, progress = starting_model(source, spec), Progress(pictures=digest, offered=len(offered), budget=budget)
    elif digest == saved.progress.pictures and saved.progress.offered in (None, len(offered)):
        progress = team.broadcast(_resumed(saved.progress, options, recipe, new_time, time.monotonic() - zero))
        model = Model.from_checkpoint(source)
    else:
        raise LookonceError(
            "the training pictures or classes are not those of the run to resume; "
            "to train on from its weights, give its folder as --model"
        )
    spec = model.spec
    window = plan.window_size(spec, splits.train) if recipe.max_side and recipe.loader == "pictures" else spec.size
    batch = _batch_size(recipe.batch or progress.batch, spec, window, len(splits.train), hardware, team)
    progress = replace(progress, batch=batch)
    _say_what_is_planned(splits, spec, window, batch * team.size, hardware)
    _say_what_is_wrong_with_labels(splits, spec)

    loss = model.head.loss_settings(options.settings, also_known=options.network_settings)
    teacher = Teacher(teacher_source, spec, splits.unlabelled, hardware) if teacher_source else None
    learner = Learner(model, loss, recipe, hardware, team, teacher.feature_loss if teacher else None)
    if saved is not None:
        learner.restore(saved.learner)
    return Setup(options, recipe, splits, window, learner, teacher, progress, lambda: time.monotonic() - zero, team)


def _default_model(options: Options, samples: list[Sample]) -> str:
    presumes_base = options.weights or options.size or options.teacher
    return DEFAULT_MODEL if presumes_base else plan.choose_model(samples)


def _recipe(family: str, options: Options) -> Recipe:
    """The family's own, with what the user's options change in it."""
    if family not in RECIPES:
        raise LookonceError(f"there is no recipe to train models of the {family} family")
    return parsing.convert(vars(RECIPES[family]) | options.given, Recipe)


def _batch_size(given: int | None, spec: ModelSpec, window: Size, pictures: int, hardware: Hardware, team: Team) -> int:
    """For each process. It is no more than that process's share of the training `pictures`, unless that is under 2."""
    own = pictures // team.size
    batch = team.broadcast(min(given or plan.batch_size(replace(spec, size=window), own, hardware), max(2, own)))
    _check_batch_norm(spec, batch)
    return batch


def _say_what_is_planned(splits: Splits, spec: ModelSpec, window: Size, batch: int, hardware: Hardware) -> None:
    log.info("%s; %s, batches of %d", summary(spec, splits.train[0].size), hardware, batch)
    log.info("%d pictures to train on and %d to score.", len(splits.train), len(splits.val))
    if window != spec.size:
        log.info("It trains on windows of %d×%d, most of them around an object.", *window)


def _say_what_is_wrong_with_labels(splits: Splits, spec: ModelSpec) -> None:
    if spec.tiling is None and (lost := describe_lost_labels(splits.train, spec)):
        log.info("%s", lost)
    dataset = only_learned(splits.dataset, spec) if spec.branches else splits.dataset
    warn_of_findings(dataset, (spec.tiling.sides[0],) * 2 if spec.tiling and spec.tiling.sides else spec.size)
    warn_of_unchanged_drafts(splits.train, splits.val)


def _split(dataset: Dataset, options: Options, start: ModelSpec, resuming: bool) -> Splits:
    dataset = without_unlabelled(dataset, Path(options.unlabelled)) if options.unlabelled else dataset
    seen = start.trained_on or ()
    train, val = training_and_validation(dataset, options.train_split, options.val_split, seen, resuming=resuming)
    if all(sample.objects.ignored.all() for sample in val):
        raise LookonceError("the validation pictures have no boxes, so training could not be scored")
    scored = val + dataset.splits.get("test", [])
    unlabelled = find_unlabelled(Path(options.unlabelled), train + scored, scored) if options.unlabelled else []
    test = final_test_samples(dataset, train, val, seen)
    return Splits(dataset, train, shuffled(val), shuffled(test), unlabelled)


def _plan(
    source: Checkpoint, splits: Splits, options: Options, hardware: Hardware, team: Team
) -> tuple[ModelSpec, float | None]:
    """The spec of a new run's model, and its time budget."""
    classes = named(splits.dataset.classes, source.spec.classes) if options.names else splits.dataset.classes
    kept = classes_to_keep(source, classes, splits.train, asked=bool(options.keep_classes))
    spec = starting_spec(source, classes, splits.train, kept)
    seconds = float(options.time) if options.time else None if options.epochs else plan.default_seconds(splits.train)
    if not kept:  # kept classes need the scale, the NMS and the threshold that they have
        spec = replace(plan.with_chosen_input(spec, options, splits.train), conf=None)
    if spec.cached_layer is not None and seconds:
        own, shrink = team.share(splits.train) or splits.train, options.is_built_in and not (options.size or kept)
        grow, scored = options.time is None, (len(splits.val) + len(splits.test)) // team.size
        spec, seconds = plan.fit_to_time(spec, own, hardware, seconds, shrink=shrink, grow=grow, scored=scored)
    trained_on = tuple(sorted({*(spec.trained_on or ()), *fingerprints(splits.train)}))
    return replace(spec, trained_on=trained_on, category_ids=splits.dataset.category_ids), seconds


def _resumed(progress: Progress, options: Options, recipe: Recipe, new_time: bool, now: float) -> Progress:
    """The saved progress, under the length that is asked for now."""
    position, budget, seconds = progress.position, progress.budget, float(options.time) if options.time else None
    if new_time and seconds is not None:
        # The steps so far count as the start of a longer run, which brings the learning rate back up.
        share = position.training_seconds / (position.training_seconds + seconds)
        position, budget = replace(position, by_time=share), position.seconds + seconds
    elif seconds is None and options.epochs is not None:
        position, budget = replace(position, by_time=0.0), None
    elif budget is not None and seconds is None:
        budget += now - position.seconds  # starting again takes nothing from the default time
    epochs_left = options.epochs is None or position.pictures < options.epochs * recipe.pictures
    finished = progress.finished and not (epochs_left and position.by_time < 1)
    views = None if new_time or progress.finished != finished else progress.views  # a longer run affords more
    return replace(progress, position=position, budget=budget, views=views, finished=finished)


def _check_batch_norm(spec: ModelSpec, batch: int) -> None:
    if batch == 1 and any(
        f"layers.{index}.norm.weight" in spec.tensors and shape.height * shape.width == 1
        for index, shape in enumerate(spec.shapes[1:])
    ):
        raise LookonceError("batch norm on a 1×1 map needs more than one picture; raise --batch or --size")
