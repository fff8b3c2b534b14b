"""Which pictures train a model and which score it."""

import logging
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

from lookonce.data.dataset import Dataset, Sample
from lookonce.errors import LookonceError
from lookonce.files import sha256

log = logging.getLogger(__name__)

HELD_OUT_SHARE = 0.15


def fingerprints(samples: list[Sample]) -> list[str]:
    """A short digest of each picture's bytes, which is the same under any file name."""
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(lambda sample: sha256(sample.image)[:12], samples))


def training_samples(dataset: Dataset, split: str | None = None) -> list[Sample]:
    if split is None and not dataset.trainable:
        raise LookonceError(f"the data has no training split, only {', '.join(dataset.splits)}; name the split to use")
    return dataset.split(split or ("train" if "train" in dataset.splits else "trainval"))


def training_and_validation(
    dataset: Dataset, train_split: str | None, val_split: str | None
) -> tuple[list[Sample], list[Sample]]:
    train = training_samples(dataset, train_split)
    if val_split is not None and dataset.split(val_split) is train:
        log.info("Scoring on the training pictures, as asked. That shows fit, not accuracy.")
        return train, train
    if val_split is not None or "val" in dataset.splits:
        val = dataset.split(val_split or "val")
        paths = {sample.image.resolve() for sample in val}
        if rest := [sample for sample in train if sample.image.resolve() not in paths]:
            if len(rest) < len(train):
                log.info(
                    "%d validation pictures are listed for training too, and are not trained on.",
                    len(train) - len(rest),
                )
            return rest, val
    train, val = hold_out(train)
    log.info("The data has no separate validation split, so %d of its pictures are held out.", len(val))
    return train, val


def scoring_samples(dataset: Dataset, split: str | None, trained_on: Collection[str] | None) -> list[Sample]:
    """The pictures that `val` scores. Unless a split is named, they are never ones that the model trained on."""
    if split is not None:
        return dataset.split(split)
    if not dataset.trainable:
        return dataset.splits.get("val") or dataset.split("test")
    train = training_samples(dataset)
    val = dataset.splits.get("val", [])
    if val and {sample.image.resolve() for sample in val} != {sample.image.resolve() for sample in train}:
        return val
    if trained_on is None:
        samples = hold_out(train)[1]
        which = "that training would hold out"
    else:
        seen = set(trained_on)
        samples = [sample for sample, key in zip(train, fingerprints(train), strict=True) if key not in seen]
        which = "that the model did not train on"
    if not samples:
        raise LookonceError("the model trained on all of these pictures; --split train scores them all the same")
    advice = " --split train scores them all." if len(samples) < len(train) else ""
    log.info(
        "No separate validation split: scoring the %d of %d pictures %s.%s", len(samples), len(train), which, advice
    )
    return samples


def hold_out(samples: list[Sample]) -> tuple[list[Sample], list[Sample]]:
    """Split by the pictures' digests: the same every time, and with identical pictures on one side."""
    keys = fingerprints(samples)
    labelled = sorted({key for key, sample in zip(keys, samples, strict=True) if len(sample.objects)})
    if len(labelled) < 2:
        raise LookonceError("too few labelled pictures to hold any out; --val-split train scores on the training ones")
    last = labelled[max(1, round(HELD_OUT_SHARE * len(labelled))) - 1]
    train = [sample for sample, key in zip(samples, keys, strict=True) if key > last]
    return train, [sample for sample, key in zip(samples, keys, strict=True) if key <= last]
