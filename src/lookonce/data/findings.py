"""What spoils a result though every file is valid: shared pictures, absent classes, and boxes too small to see."""

import logging
import math
from collections.abc import Iterator

import numpy as np

from lookonce import boxes
from lookonce.boxes import Ints, Size
from lookonce.data.copies import copies_in
from lookonce.data.dataset import Dataset, Problem, Sample, counted_class_ids
from lookonce.data.reading import summarise
from lookonce.data.related import relations_in
from lookonce.data.scale import ObjectSizes
from lookonce.data.splits import training_samples
from lookonce.names import listed

log = logging.getLogger(__name__)

SMALLEST_SIDE = 8  # input pixels: one cell of the finest grid that the models have
_SMALL_SHARE = 0.1  # of a class's boxes
_SIZE_STEP = 32
_LARGEST_USEFUL_SIDE = 1280


def findings(dataset: Dataset, size: Size | None) -> list[Problem]:
    """`size` is the model's input, or None for the scale that training chooses. None of these problems is fatal."""
    splits = {name: split for name, split in dataset.splits.items() if name in ("val", "test")}
    if not dataset.trainable:
        samples = [sample for split in splits.values() for sample in split]
        return [*_absent_classes(dataset, splits), *_small_boxes(dataset, samples, size)]
    train = training_samples(dataset)
    return [
        *_shared_pictures(dataset, train, splits),
        *_absent_classes(dataset, {"train": train} | splits),
        *_small_boxes(dataset, train, size),
    ]


def warn_of_findings(dataset: Dataset, size: tuple[int, int]) -> None:
    found = findings(dataset, size)
    for line in summarise(problem for problem in found if problem.file != dataset.path):
        log.warning("%s", line)
    for problem in found:
        if problem.file == dataset.path:
            log.warning("%s: %s", problem.place, problem.message)


def _shared_pictures(dataset: Dataset, train: list[Sample], others: dict[str, list[Sample]]) -> Iterator[Problem]:
    separate, identical = {}, set[Sample]()
    for name, split in others.items():
        copies = copies_in(train, split)
        if len(copies) == len(train):
            remedy = "a share of them is held out instead" if name == "val" else "its score shows fit, not accuracy"
            yield Problem(dataset.path, None, f"every training picture is in the {name} split too; {remedy}")
        else:
            separate[name] = split
            identical.update(copies)
            message = f"the same picture is in the {name} split; not trained on"
            for sample, twin in copies.items():
                item = None if twin.image == sample.image else f"a copy of {twin.image}"
                yield Problem(sample.image, None, message, item=item)
    if not separate:
        return
    relations, trained = relations_in(dataset), [sample for sample in train if sample not in identical]
    for name, split in separate.items():
        message = f"a near-copy or a neighbouring video frame is trained on, which flatters the {name} score"
        for sample, partner in relations.shared(split, trained).items():
            yield Problem(sample.image, None, message, item=f"like {partner.image.name}")


def _absent_classes(dataset: Dataset, splits: dict[str, list[Sample]]) -> Iterator[Problem]:
    class_ids = {name: counted_class_ids(sample.objects for sample in split) for name, split in splits.items()}
    counts = {name: np.bincount(each, minlength=len(dataset.classes)) for name, each in class_ids.items()}
    used = sum(counts.values(), np.zeros(len(dataset.classes), np.int64)) > 0
    if splits and not used.all():
        yield Problem(dataset.path, None, f"no split has a box of {_names(dataset, np.flatnonzero(~used))}")
    for name, count in counts.items():
        if len(absent := np.flatnonzero(used & (count == 0))):
            effect = "the model cannot learn" if name == "train" else "its score leaves out"
            yield Problem(
                dataset.path, None, f"the {name} split has no box of {_names(dataset, absent)}, which {effect}"
            )


def _small_boxes(dataset: Dataset, samples: list[Sample], size: Size | None) -> Iterator[Problem]:
    if not len(class_ids := counted_class_ids(sample.objects for sample in samples)):
        return
    if size is None:
        sizes = ObjectSizes.of(samples)
        size = sizes.size(sizes.wanted_side)
    counted = ~np.concatenate([sample.objects.ignored for sample in samples])
    pixels = np.repeat([math.prod(sample.size) for sample in samples], [len(sample.objects) for sample in samples])
    shares = boxes.areas(np.concatenate([sample.objects.boxes for sample in samples])) / pixels
    sides = np.sqrt(shares[counted] * math.prod(size))  # of a square with the box's area, in input pixels
    small = sides < SMALLEST_SIDE
    totals = np.bincount(class_ids)
    affected = np.flatnonzero(np.bincount(class_ids, small) > _SMALL_SHARE * totals)
    if not len(affected):
        return
    # In each class, the smallest box that has to be large enough for the class to pass.
    ranked = sides[np.lexsort((sides, class_ids))]
    decisive = ranked[(np.cumsum(totals) - totals + (_SMALL_SHARE * totals).astype(np.int64))[affected]]
    needed = SMALLEST_SIDE / max(float(decisive.min()), 1e-6)
    gain = min(needed, _LARGEST_USEFUL_SIDE / math.sqrt(math.prod(size)))
    whole = math.ceil if gain == needed else math.floor
    width, height = (_SIZE_STEP * whole(round(side * gain / _SIZE_STEP, 6)) for side in size)
    remedy = f"--size {width if width == height else f'{width}x{height}'} would help"
    if gain < needed:
        helped = (sides[small] * gain >= SMALLEST_SIDE).sum()
        remedy = f"{remedy} {helped:,} of them, and the rest need" if helped else "they need"
        remedy += " closer views"
    yield Problem(
        dataset.path,
        None,
        f"{small.sum():,} of {len(small):,} boxes are too small to see at {size[0]}×{size[1]} (under {SMALLEST_SIDE} "
        f"pixels), including over a tenth of {_names(dataset, affected)}; {remedy}",
    )


def _names(dataset: Dataset, class_ids: Ints) -> str:
    names = [dataset.classes[index] for index in class_ids]
    return f"{'class' if len(class_ids) == 1 else 'the classes'} {listed(names)}"
