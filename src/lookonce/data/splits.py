"""Which pictures train a model and which score it.

`trained_on` is a checkpoint's record of its training pictures, as their fingerprints.
"""

import logging
from collections.abc import Collection
from itertools import compress

import numpy as np

from lookonce.boxes import Flags
from lookonce.data.copies import copies_in, fingerprints
from lookonce.data.dataset import Dataset, Sample
from lookonce.data.holdout import fit_to_score, hold_out
from lookonce.data.related import Relations
from lookonce.errors import LookonceError

log = logging.getLogger(__name__)


def training_samples(dataset: Dataset, split: str | None = None) -> list[Sample]:
    if split is None and not dataset.trainable:
        raise LookonceError(f"the data has no training split, only {', '.join(dataset.splits)}; name the split to use")
    return dataset.split(split or ("train" if "train" in dataset.splits else "trainval"))


def training_and_validation(
    dataset: Dataset,
    train_split: str | None,
    val_split: str | None,
    trained_on: Collection[str] = (),
    *,
    resuming: bool = False,
) -> tuple[list[Sample], list[Sample]]:
    """The validation pictures are ones that the starting checkpoint has not trained on, if there are any.

    With `resuming`, that checkpoint is the run's own, and an automatic split is the one that its record shows.
    """
    train = training_samples(dataset, train_split)
    if val_split is not None and dataset.split(val_split) is train:
        log.info("Scoring on the training pictures, as asked. That shows fit, not accuracy.")
        return train, train
    offered, train = len(train), _apart_from_test(dataset, train)
    val = dataset.split(val_split or "val") if val_split is not None or "val" in dataset.splits else []
    rest = _apart_from(val, train)
    if left_out := offered - len(rest or train):
        log.info("%d training pictures are in the validation or test split too, and are not trained on.", left_out)
    if val and rest:
        val = _unseen(val, trained_on, "validation") or val
        train = rest
    else:
        train, val = _split_automatically(train, trained_on, resuming)
    if was_trained_on(val, trained_on).all():
        log.warning("The starting model trained on all the validation pictures, so scores show fit, not accuracy.")
    return train, val


def final_test_samples(
    dataset: Dataset, train: list[Sample], val: list[Sample], trained_on: Collection[str] = ()
) -> list[Sample]:
    """The test pictures that training may score at its end: those that no training, now or earlier, has used."""
    return _unseen(_apart_from(train + val, dataset.splits.get("test", [])), trained_on, "test")


def scoring_split(dataset: Dataset) -> str:
    """The split that `val` takes its pictures from when none is named."""
    return next(name for name in ("val", "train", "trainval", "test") if name in dataset.splits)


def scoring_samples(dataset: Dataset, split: str | None, trained_on: Collection[str] | None) -> list[Sample]:
    """The pictures that `val` scores. Unless a split is named, they are never ones that the model trained on."""
    if split is not None:
        return dataset.split(split)
    name = scoring_split(dataset)
    offered = dataset.split(name)
    automatic = dataset.trainable and not _apart_from(offered, training_samples(dataset))
    seen, which = was_trained_on(offered, trained_on or ()), "that the model did not train on"
    if seen.all():
        raise LookonceError(f"the model trained on all of these pictures; --split {name} scores them all the same")
    if automatic and trained_on is None:
        samples, which = _held_out(_apart_from_test(dataset, offered), (), False)[1], "that training would hold out"
    elif automatic and trained_on and seen.any():
        samples = _apart_from_training(_apart_from_test(dataset, offered), trained_on) or _where(offered, ~seen)
    else:
        samples = _where(offered, ~seen)
    if len(samples) < len(offered):
        log.info(
            "Scoring the %d of %d pictures %s. --split %s scores them all.", len(samples), len(offered), which, name
        )
    return samples


def was_trained_on(samples: list[Sample], trained_on: Collection[str]) -> Flags:
    if not trained_on:
        return np.zeros(len(samples), bool)
    known = set(trained_on)
    return np.array([key in known for key in fingerprints(samples)], bool)


def _split_automatically(
    samples: list[Sample], trained_on: Collection[str], resuming: bool
) -> tuple[list[Sample], list[Sample]]:
    train, val = _held_out(samples, trained_on, resuming)
    log.info("The data has no separate validation split, so %d of its pictures are held out.", len(val))
    if between := len(samples) - len(train) - len(val):
        log.info("%d more are too like training pictures to be scored, and are not trained on either.", between)
    return train, val


def _held_out(samples: list[Sample], trained_on: Collection[str], resuming: bool) -> tuple[list[Sample], list[Sample]]:
    relations = Relations(samples)
    seen = was_trained_on(relations.samples, trained_on)
    # A run trains on every picture that its starting checkpoint had seen, unless that left none to hold out.
    recorded = resuming and seen.any() and _has_boxes(_where(relations.samples, ~seen))
    trains = seen if recorded else ~hold_out(relations, seen)
    rows = relations.rows(samples)
    return _where(samples, trains[rows]), _where(samples, fit_to_score(relations, trains)[rows])


def _apart_from_training(samples: list[Sample], trained_on: Collection[str]) -> list[Sample]:
    relations = Relations(samples)
    scored = fit_to_score(relations, was_trained_on(relations.samples, trained_on))
    return _where(samples, scored[relations.rows(samples)])


def _unseen(samples: list[Sample], trained_on: Collection[str], split: str) -> list[Sample]:
    """Those that the starting checkpoint has not trained on. There are none, unless one of them has a box."""
    unseen = _where(samples, ~was_trained_on(samples, trained_on))
    if len(unseen) == len(samples):
        return samples
    if not _has_boxes(unseen):
        return []
    log.info("%d %s pictures are not scored, as the starting model trained on them.", len(samples) - len(unseen), split)
    return unseen


def _apart_from(others: list[Sample], samples: list[Sample]) -> list[Sample]:
    copies = copies_in(samples, others)
    return [sample for sample in samples if sample not in copies]


def _apart_from_test(dataset: Dataset, samples: list[Sample]) -> list[Sample]:
    """A test split that holds all of them is only another name for them, and takes none away."""
    return _apart_from(dataset.splits.get("test", []), samples) or samples


def _has_boxes(samples: list[Sample]) -> bool:
    return not all(sample.objects.ignored.all() for sample in samples)


def _where(samples: list[Sample], flags: Flags) -> list[Sample]:
    return list(compress(samples, flags))
