"""The training loop."""

import math
import time
from concurrent.futures import ThreadPoolExecutor

import torch

from lookonce.data.augment import Augmentation
from lookonce.data.dataset import Sample
from lookonce.errors import LookonceError
from lookonce.inference.torch_engine import TorchEngine
from lookonce.training.batches import PictureStore, batches
from lookonce.training.display import Display
from lookonce.training.learner import Learner
from lookonce.training.memory import reusing_memory
from lookonce.training.recipe import Recipe
from lookonce.training.run import Run, RunFolder
from lookonce.training.schedule import Schedule, lr_factor
from lookonce.training.validation import Validator, shuffled
from lookonce.training.views import Views


def run_loop(
    learner: Learner,
    splits: tuple[list[Sample], list[Sample]],
    recipe: Recipe,
    folder: RunFolder,
    display: Display,
    started: float,
) -> Run:
    """`started` is the `time.monotonic()` that the recipe's seconds count from."""
    train, val = splits
    spec = learner.model.spec
    batch = min(recipe.batch, max(2, len(train)))
    if batch == 1 and any(
        f"layers.{index}.norm.weight" in spec.tensors and shape.height * shape.width == 1
        for index, shape in enumerate(spec.shapes[1:])
    ):
        raise LookonceError("batch norm on a 1×1 map needs more than one picture; raise --batch or --size")
    # A cfg turns mirroring off when its classes have a left and a right.
    limits = (Augmentation(flip=0) if spec.kept.get("flip") == "0" else Augmentation()) if recipe.augment else None
    deadline = None if recipe.seconds is None else started + recipe.seconds
    if deadline is not None and (now := time.monotonic()) > deadline:
        raise LookonceError(f"--time is too short: reading the data and building the model took {now - started:.0f} s")

    val = shuffled(val)
    with reusing_memory(), ThreadPoolExecutor(torch.get_num_threads()) as pool, display:
        if spec.frozen_backbone:
            views = Views(learner.model, learner.hardware, limits)
            val = views.prepare(train, val, deadline, recipe.epochs, display.preparing)
            store, features, feed = views.store, views.features, views.batches(batch, recipe.seed)
        else:
            store, features = PictureStore(spec), None
            feed = batches(train, store, batch, limits, recipe.seed, pool)
        validate = Validator(val, store, lambda model: TorchEngine(model, learner.hardware, features), pool)
        schedule = Schedule(recipe.epochs and math.ceil(recipe.epochs * len(train) / batch), deadline)
        for examples in feed:
            losses = learner.step(examples, lr_factor(schedule.step, schedule.progress))
            schedule.stepped()
            display.stepped(schedule.progress, losses)
            if schedule.validation_due:
                model, epoch = learner.averaged(), schedule.step * batch / len(train)
                scores = validate(model, schedule.validation_deadline)
                seconds = time.monotonic() - started
                figures = {"seconds": seconds, "step": schedule.step, "epoch": epoch}
                folder.record(model.checkpoint(), scores, figures | display.losses)
                display.validated(seconds, epoch, scores)
                schedule.validated()
                if schedule.progress >= 1:
                    break
    assert folder.best is not None
    return Run(folder.path, folder.best, schedule.step)
