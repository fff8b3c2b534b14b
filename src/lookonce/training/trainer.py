"""Putting a run together: data, model, learner and feed, either new or as they were saved."""

import hashlib
import logging
import math
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from lookonce import settings as parsing
from lookonce.catalogue import ModelChoice, open_model, summary
from lookonce.checkpoint import Checkpoint
from lookonce.data.augment import Augmentation
from lookonce.data.copies import fingerprints
from lookonce.data.dataset import Dataset
from lookonce.data.findings import warn_of_findings
from lookonce.data.mirroring import directed_classes, pictures_to_examine
from lookonce.data.reading import load_dataset
from lookonce.data.splits import final_test_samples, training_and_validation
from lookonce.errors import LookonceError
from lookonce.evaluation.provenance import describe
from lookonce.evaluation.report import REPORT_FILE, write_report
from lookonce.evaluation.scores import Scores
from lookonce.files import PathLike
from lookonce.inference.torch_engine import TorchEngine
from lookonce.machine import free_memory
from lookonce.models.hardware import Hardware
from lookonce.models.model import Model
from lookonce.spec import ModelSpec
from lookonce.team import Team
from lookonce.training.batches import Feed, Pictures
from lookonce.training.display import Display
from lookonce.training.hints import HintLoss
from lookonce.training.learner import Learner
from lookonce.training.loop import Loop
from lookonce.training.memory import reusing_memory
from lookonce.training.options import Options
from lookonce.training.plan import batch_size, plan
from lookonce.training.recipe import DEFAULT_SECONDS, Recipe
from lookonce.training.run import Progress, RunFolder, Saved
from lookonce.training.schedule import EXIT_SECONDS, FinalScoring, Schedule
from lookonce.training.start import named, starting_model, starting_spec
from lookonce.training.targets import describe_losses
from lookonce.training.teacher import Teacher
from lookonce.training.unlabelled import find_unlabelled, without_unlabelled
from lookonce.training.validation import Scorer, Validator, shuffled
from lookonce.training.views import Views

log = logging.getLogger(__name__)

_WITH_MOSAIC = Augmentation(zoom=1.5, aspect=1.3, mosaic=0.5)  # a network this quick sees each picture many times


class Trainer:
    """`started` is the `time.monotonic()` of the command's start. With `new_time`, the budget counts from there."""

    def __init__(
        self,
        data: Dataset | PathLike,
        options: Options,
        saved: Saved | None,
        hardware: Hardware,
        team: Team,
        started: float,
        new_time: bool,
    ) -> None:
        self._hardware, self._team, self._mirror = hardware, team, options.mirror
        self._zero = started - (saved.progress.position.seconds if saved else 0)
        source = saved.average if saved else open_model(options.choice, for_training=True)
        teacher = _open_teacher(options, source.spec)
        optimizer = options.optimizer or ("muon" if source.spec.pretrained else "adamw")
        recipe = parsing.convert(vars(options) | {"optimizer": optimizer}, Recipe)

        dataset = load_dataset(data, include_unlabelled=options.include_unlabelled)
        dataset = without_unlabelled(dataset, Path(options.unlabelled)) if options.unlabelled else dataset
        trained_on = source.spec.trained_on or ()
        self._train, val = training_and_validation(dataset, options.train_split, options.val_split, trained_on)
        if all(sample.objects.ignored.all() for sample in val):
            raise LookonceError("the validation pictures have no boxes, so training could not be scored")
        test = dataset.splits.get("test", [])
        unlabelled = find_unlabelled(Path(options.unlabelled), self._train + val + test) if options.unlabelled else []
        self._val, self._recipe = shuffled(val), replace(recipe, pictures=len(self._train) + len(unlabelled))
        self._test = shuffled(final_test_samples(dataset, self._train, val, trained_on))
        self._dataset, self._val_split = dataset, options.val_split or "val"
        seen = fingerprints(self._train)
        pictures = hashlib.sha256(repr((seen, dataset.classes)).encode()).hexdigest()
        if saved is None:
            spec, budget = self._choose_spec(source, dataset, options, seen)
            self._progress = Progress(pictures=pictures, budget=budget)
            torch.manual_seed(self._recipe.seed)
            model = starting_model(source, spec)
        else:
            if pictures != saved.progress.pictures:
                raise LookonceError(
                    "the training pictures or classes are not those of the run to resume; "
                    "to train on from its weights, give its folder as --model"
                )
            self._progress = team.agree(self._continued(saved.progress, options, new_time))
            model = Model.from_checkpoint(source)
        spec = model.spec
        batch = options.batch or self._progress.batch or batch_size(spec, len(self._train) // team.size, hardware)
        self._batch = team.agree(min(batch, max(2, len(self._train) // team.size)))
        _check_batch_norm(spec, self._batch)
        log.info("%s; %s, batches of %d", summary(spec), hardware, self._batch * team.size)
        counts = len(self._train), len(val), describe_losses(self._train, spec)
        log.info("%d pictures to train on and %d to score. %s", *counts)
        warn_of_findings(dataset, spec.size)

        loss = model.head.loss_settings(options.settings, also_known=options.choice.network_settings)
        self._teacher = Teacher(teacher, spec, unlabelled, hardware) if teacher else None
        hint_loss = HintLoss(spec, layer) if self._teacher and (layer := self._teacher.hinted_layer) else None
        self._learner = Learner(model, loss, self._recipe, hardware, team, hint_loss)
        if saved is not None:
            self._learner.restore(saved.learner)

    def run(self, folder: RunFolder | None, shown: bool) -> tuple[Scores, int]:
        """Train to the end, and return the validation scores and the number of steps."""
        learner, team, progress, recipe = self._learner, self._team, self._progress, self._recipe
        if progress.finished:
            log.info("The run is finished already. A --time, or more --epochs, extends it.")
        elif progress.position.step:
            log.info("Resuming at step %d.", progress.position.step)
        elif progress.budget is not None and (now := team.agree(self._clock())) > progress.budget:
            raise LookonceError(f"--time is too short: reading the data and building the model took {now:.0f} s")
        with reusing_memory(), ThreadPoolExecutor(torch.get_num_threads()) as pool, Display(shown) as display:
            feed, own = self._feed(pool), slice(team.rank, None, team.size)
            views = progress.views and math.ceil(progress.views / team.size)
            sample = self._val[: progress.scored][own]
            sample = feed.prepare(sample, self._seconds_left(), recipe.epochs, views, display.preparing)
            engine = partial(TorchEngine, hardware=self._hardware, features=feed.features)
            scorer = Scorer(feed.store, engine, pool, team)
            validator = Validator(sample, scorer, folder)
            # Labels may have been corrected since a stored model was scored.
            if stored := team.agree(folder.read_model() if folder else None):
                validator.validate(Model.from_checkpoint(stored))
            if progress.finished:
                validator.validate(learner.checked_average())
            else:
                total, now = recipe.epochs and recipe.epochs * recipe.pictures, team.agree(self._clock())
                count = validator.count()
                final = FinalScoring(len(self._val), len(self._test), team.agree(feed.backbone_seconds) / team.size)
                schedule = Schedule(total, progress.budget, now, progress.position, count, final)
                views = feed.views and sum(team.gather(feed.views))
                progress = replace(progress, batch=self._batch, views=views, scored=count)
                batches = feed.batches(progress.position.pictures, self._batch, recipe.seed, pool)
                loop = Loop(learner, validator, folder, display, self._clock, team)
                progress = loop.run(batches, schedule, progress, recipe.pictures)
            return self._report(folder, progress, validator, scorer), learner.steps

    def _report(self, folder: RunFolder | None, progress: Progress, validator: Validator, scorer: Scorer) -> Scores:
        team, model, val = self._team, self._learner.model, validator.best
        best = team.agree(folder.read_model() if folder else None)
        assert best is not None and val is not None
        model.load_tensors(best.tensors)  # it has nothing more to learn
        own, done = slice(team.rank, None, team.size), set(validator.samples)
        if validator.count() < len(self._val):
            rest = [sample for sample in self._val[own] if sample not in done]
            kept_for_test = 0.05 * (progress.budget or 0) if self._test else 0
            val = scorer.finish(model, rest, self._seconds_left() - EXIT_SECONDS - kept_for_test, val.results) or val
            validator.keep(model, val)
        test = scorer.finish(model, self._test[own], max(1.0, self._seconds_left() - EXIT_SECONDS), [])
        if test is not None:
            log.info(
                "On %s test pictures: AP %.3f, AP50 %.3f.", test.scores.images_text, test.scores.ap, test.scores.ap50
            )
        if folder is not None:
            folder.write_history(progress.history)
            (scores, results), spec = test or val, (folder.read_model() or best).spec
            split, samples = "test" if test else self._val_split, [sample for sample, _ in results]
            source = describe(split, samples, spec, self._dataset, chose_checkpoint=not test)
            write_report(folder.path / REPORT_FILE, spec, results, scores, source, progress.history)
        return val.scores

    def _seconds_left(self) -> float:
        budget = self._progress.budget
        return math.inf if budget is None or self._progress.finished else budget - self._clock()

    def _clock(self) -> float:
        return time.monotonic() - self._zero

    def _choose_spec(
        self, source: Checkpoint, dataset: Dataset, options: Options, seen: list[str]
    ) -> tuple[ModelSpec, float | None]:
        classes = named(dataset.classes, source.spec.classes) if options.names else dataset.classes
        spec = starting_spec(source, classes, self._train)
        seconds = options.time or (DEFAULT_SECONDS if options.epochs is None else None)
        if spec.frozen_backbone:
            own, fixed = self._train[:: self._team.size], options.size is not None or not options.choice.is_built_in
            with reusing_memory():
                spec, seconds = plan(spec, own, self._hardware, seconds, fixed_size=fixed, grow=options.time is None)
        trained_on = tuple(sorted({*(spec.trained_on or ()), *seen}))
        return self._team.agree(
            (replace(spec, trained_on=trained_on, category_ids=dataset.category_ids, conf=None), seconds)
        )

    def _continued(self, progress: Progress, options: Options, new_time: bool) -> Progress:
        """The saved progress, under the length that is asked for now."""
        position, budget = progress.position, progress.budget
        if new_time and options.time is not None:
            # The steps so far count as the start of a longer run, which brings the learning rate back up.
            share = position.training_seconds / (position.training_seconds + options.time)
            position, budget = replace(position, by_time=share), position.seconds + options.time
        elif options.time is None and options.epochs is not None:
            position, budget = replace(position, by_time=0.0), None
        elif budget is not None and options.time is None:
            budget += self._clock() - position.seconds  # starting again takes nothing from the default time
        epochs_left = options.epochs is None or position.pictures < options.epochs * self._recipe.pictures
        finished = progress.finished and not (epochs_left and position.by_time < 1)
        views = None if new_time or progress.finished != finished else progress.views  # a longer run affords more
        return replace(progress, position=position, budget=budget, views=views, finished=finished)

    def _feed(self, pool: ThreadPoolExecutor) -> Feed:
        model, memory = self._learner.model, free_memory() / self._team.local_size
        teacher = None if self._progress.finished else self._teacher
        limits = _WITH_MOSAIC if model.spec.backbone else Augmentation()
        kind = Views if model.spec.frozen_backbone else partial(Pictures, teacher=teacher)
        feed = kind(model, self._train, self._hardware, limits if self._recipe.augment else None, memory, self._team)
        if not self._recipe.augment and self._mirror:
            feed.limits = Augmentation(0.5, 1, 1, 0, 0, 1, 1)
        elif feed.limits is not None and not self._may_mirror(feed, pool):
            feed.limits = replace(limits, flip=0)
        return feed

    def _may_mirror(self, feed: Feed, pool: ThreadPoolExecutor) -> bool:
        spec, samples = feed.store.spec, pictures_to_examine(self._train)
        if self._mirror is not None or spec.kept.get("flip") == "0":  # a cfg can turn mirroring off
            return bool(self._mirror)
        pictures = zip(samples, pool.map(feed.store.get, samples), strict=True)
        if directed := directed_classes(((f.pixels, s.objects_for(spec)) for s, f in pictures if f), spec.classes):
            log.info("Pictures are not mirrored, because these have a left and a right: %s", ", ".join(directed[:10]))
        return not directed


def _open_teacher(options: Options, student: ModelSpec) -> Checkpoint | None:
    if options.teacher is None:
        if options.unlabelled is not None:
            raise LookonceError("--unlabelled needs a --teacher to label them: train base first, and give its run")
        return None
    if student.frozen_backbone:
        raise LookonceError(f"{student.name} takes no teacher; add --model nano")
    return open_model(ModelChoice(options.teacher))


def _check_batch_norm(spec: ModelSpec, batch: int) -> None:
    if batch == 1 and any(
        f"layers.{index}.norm.weight" in spec.tensors and shape.height * shape.width == 1
        for index, shape in enumerate(spec.shapes[1:])
    ):
        raise LookonceError("batch norm on a 1×1 map needs more than one picture; raise --batch or --size")
