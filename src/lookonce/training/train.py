"""`lookonce.train`: from a data set and a model's name to a saved run."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from time import monotonic

import torch

from lookonce import settings as parsing
from lookonce.catalogue import DEFAULT_MODEL, ModelChoice, open_model, summary
from lookonce.data.dataset import Dataset
from lookonce.data.reading import load_dataset
from lookonce.data.splits import fingerprints, training_and_validation
from lookonce.errors import LookonceError
from lookonce.files import PathLike
from lookonce.models.hardware import choose_hardware
from lookonce.training.display import Display
from lookonce.training.learner import Learner
from lookonce.training.loop import run_loop
from lookonce.training.memory import reusing_memory
from lookonce.training.plan import plan
from lookonce.training.recipe import DEFAULT_SECONDS, Recipe
from lookonce.training.run import Run, RunFolder, check_free
from lookonce.training.start import starting_model, starting_spec
from lookonce.training.targets import describe_losses

log = logging.getLogger(__name__)


def train(
    data: Dataset | PathLike,
    model: PathLike = DEFAULT_MODEL,
    *,
    time: float | str | None = None,
    epochs: int | None = None,
    size: int | str | tuple[int, int] | None = None,
    seed: int = Recipe.seed,
    out: PathLike | None = None,
    batch: int = Recipe.batch,
    lr: float | None = None,
    optimizer: str | None = None,
    augment: bool = True,
    train_split: str | None = None,
    val_split: str | None = None,
    include_unlabelled: bool = False,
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
    """Train or fine-tune `model`. The options are those of `lookonce train`.

    `time` counts from this call, or from the `time.monotonic()` value `started`.
    """
    started = monotonic() if started is None else started
    seconds = parsing.parse_seconds(time) if time is not None else DEFAULT_SECONDS if epochs is None else None
    hardware = choose_hardware(device, precision)
    check_free(out)
    choice = ModelChoice(model, weights, cfg, names, size, resize, nms, iou, settings or {})
    source = open_model(choice, for_training=True)
    optimizer = optimizer.lower() if optimizer else "muon" if source.spec.frozen_backbone else "adamw"
    values = {"seconds": seconds, "epochs": epochs, "batch": batch, "optimizer": optimizer, "lr": lr}
    recipe = parsing.convert(values | {"augment": augment, "seed": seed}, Recipe)

    dataset = load_dataset(data, include_unlabelled=include_unlabelled)
    splits = train_samples, val_samples = training_and_validation(dataset, train_split, val_split)
    if all(sample.objects.ignored.all() for sample in val_samples):
        raise LookonceError("the validation pictures have no boxes, so training could not be scored")
    spec = starting_spec(source, dataset.classes, train_samples)
    if spec.frozen_backbone:
        with reusing_memory():
            spec, seconds = plan(spec, train_samples, hardware, seconds, fixed_size=size is not None, grow=time is None)
        recipe = replace(recipe, seconds=seconds)
    spec = replace(spec, trained_on=tuple(sorted({*(spec.trained_on or ()), *fingerprints(train_samples)})))
    log.info("%s; %s", summary(spec), hardware)
    log.info("%d pictures to train on and %d to score. %s", *map(len, splits), describe_losses(train_samples, spec))

    torch.manual_seed(recipe.seed)
    network = starting_model(source, spec)
    del source  # a large model's weights would otherwise stay in memory twice
    loss_settings = network.head.loss_settings(choice.settings, also_known=choice.network_settings)
    learner = Learner(network, loss_settings, recipe, hardware)
    folder = RunFolder(out)
    log.info("Saving to %s", folder.path)
    try:
        return run_loop(learner, splits, recipe, folder, Display(progress), started)
    finally:
        folder.release()
