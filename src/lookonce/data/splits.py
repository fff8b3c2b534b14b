"""Which pictures train a model and which score it."""

import logging
from collections.abc import Collection

from lookonce.data.copies import copies_in, fingerprints
from lookonce.data.dataset import Dataset, Sample
from lookonce.errors import LookonceError

log = logging.getLogger(__name__)

HELD_OUT_SHARE = 0.15


def training_samples(dataset: Dataset, split: str | None = None) -> list[Sample]:
    if split is None and not dataset.trainable:
        raise LookonceError(f"the data has no training split, only {', '.join(dataset.splits)}; name the split to use")
    return dataset.split(split or ("train" if "train" in dataset.splits else "trainval"))


def training_and_validation(
    dataset: Dataset, train_split: str | None, val_split: str | None, trained_on: Collection[str] = ()
) -> tuple[list[Sample], list[Sample]]:
    """`trained_on` has the fingerprints of the pictures that the starting checkpoint has already trained on."""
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
        return rest, val
    train, val = hold_out(train)
    log.info("The data has no separate validation split, so %d of its pictures are held out.", len(val))
    return train, val


def final_test_samples(
    dataset: Dataset, train: list[Sample], val: list[Sample], trained_on: Collection[str] = ()
) -> list[Sample]:
    """The test pictures that training may score at its end: those that no training, now or earlier, has used."""
    test, seen = _apart_from(train + val, dataset.splits.get("test", [])), set(trained_on)
    return [sample for sample, key in zip(test, fingerprints(test), strict=True) if key not in seen]


def scoring_split(dataset: Dataset) -> str:
    """The split that `val` takes its pictures from when none is named."""
    return next(name for name in ("val", "train", "trainval", "test") if name in dataset.splits)


def scoring_samples(dataset: Dataset, split: str | None, trained_on: Collection[str] | None) -> list[Sample]:
    """The pictures that `val` scores. Unless a split is named, they are never ones that the model trained on."""
    if split is not None:
        return dataset.split(split)
    name = scoring_split(dataset)
    offered = samples = dataset.split(name)
    if trained_on is not None:
        seen, which = set(trained_on), "that the model did not train on"
        samples = [sample for sample, key in zip(offered, fingerprints(offered), strict=True) if key not in seen]
    elif dataset.trainable and not _apart_from(offered, training_samples(dataset)):
        samples, which = hold_out(_apart_from_test(dataset, offered))[1], "that training would hold out"
    if not samples:
        raise LookonceError(f"the model trained on all of these pictures; --split {name} scores them all the same")
    if len(samples) < len(offered):
        log.info(
            "Scoring the %d of %d pictures %s. --split %s scores them all.", len(samples), len(offered), which, name
        )
    return samples


def _apart_from(others: list[Sample], samples: list[Sample]) -> list[Sample]:
    copies = copies_in(samples, others)
    return [sample for sample in samples if sample not in copies]


def _apart_from_test(dataset: Dataset, samples: list[Sample]) -> list[Sample]:
    """A test split that holds all of them is only another name for them, and takes none away."""
    return _apart_from(dataset.splits.get("test", []), samples) or samples


def hold_out(samples: list[Sample]) -> tuple[list[Sample], list[Sample]]:
    """Split by the pictures' digests: the same every time, and with identical pictures on one side."""
    keys = fingerprints(samples)
    labelled = sorted({key for key, sample in zip(keys, samples, strict=True) if len(sample.objects)})
    if len(labelled) < 2:
        raise LookonceError("too few labelled pictures to hold any out; --val-split train scores on the training ones")
    last = labelled[max(1, round(HELD_OUT_SHARE * len(labelled))) - 1]
    train = [sample for sample, key in zip(samples, keys, strict=True) if key > last]
    return train, [sample for sample, key in zip(samples, keys, strict=True) if key <= last]
