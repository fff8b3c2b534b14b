"""Which of a starting model's classes a run leaves as they are, which it learns, and which it drops."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from lookonce import names
from lookonce.boxes import Ints
from lookonce.checkpoint import Checkpoint
from lookonce.data.dataset import Dataset, Sample, extended_category_ids
from lookonce.errors import LookonceError
from lookonce.spec import ModelSpec

log = logging.getLogger(__name__)

# When classes are added, a known class in fewer pictures than this is kept. So few examples would only make it worse.
_PICTURES_TO_RELEARN = 10
_NAMES_SHOWN = 100


def with_known_classes(dataset: Dataset, source: Checkpoint) -> Dataset:
    """For `--keep-classes`: the data under the model's classes, which keep their ids, followed by its new ones."""
    known = source.spec.classes
    if not source.complete:
        raise LookonceError(
            f"--keep-classes needs a trained model, and {source.spec.name} knows no classes; "
            "give a run's folder, or a model such as base-coco, as --model"
        )
    matches = _same_classes(dataset.classes, known)
    if not matches and names.is_numbered(dataset.classes):
        raise LookonceError(
            "--keep-classes cannot tell which classes are new, because the data's have no names; "
            "list them in a classes.txt beside the labels"
        )
    new = [index for index in range(len(dataset.classes)) if index not in matches]
    class_ids = matches | {index: len(known) + place for place, index in enumerate(new)}
    classes = (*known, *(dataset.classes[index] for index in new))
    categories = extended_category_ids(source.spec.category_ids, len(classes))
    return replace(_renumbered(dataset, class_ids), classes=classes, category_ids=categories)


def only_learned(dataset: Dataset, spec: ModelSpec) -> Dataset:
    """The data without the classes that the model keeps."""
    rest = [index for index in range(len(dataset.classes)) if index not in spec.kept_classes]
    renumbered = _renumbered(dataset, {index: place for place, index in enumerate(rest)})
    return replace(renumbered, classes=tuple(dataset.classes[index] for index in rest), category_ids=None)


def classes_to_keep(source: Checkpoint, classes: tuple[str, ...], samples: list[Sample], asked: bool) -> set[int]:
    """The known ones among `classes` that the training pictures have no boxes of, or too few.

    A model is fine-tuned whole if all of them have boxes, unless the user `asked` to keep classes.
    """
    matches = _same_classes(classes, source.spec.classes) if source.complete else {}
    known = {index for index, old in matches.items() if old not in source.spec.untrained}
    pictures = pictures_with(samples, len(classes))
    absent = {index for index in known if not pictures[index]}
    adds_classes = any(count and index not in known for index, count in enumerate(pictures))
    if adds_classes and (absent or asked):
        return {index for index in known if pictures[index] < _PICTURES_TO_RELEARN}
    return absent


def pictures_with(samples: list[Sample], classes: int) -> Ints:
    """How many pictures have a box of each class."""
    found = [np.unique(sample.objects.class_ids[~sample.objects.ignored]) for sample in samples]
    return np.bincount(np.concatenate(found), minlength=classes)


def say_what_becomes_of_classes(source: Checkpoint, spec: ModelSpec, samples: list[Sample]) -> None:
    if not source.complete:
        return
    if kept := spec.kept_classes:
        learned = [index for index in range(len(spec.classes)) if index not in kept and index not in spec.untrained]
        log.info("A branch of its own learns %s.", _listed(spec.classes, learned))
        log.info("If it later mistakes other objects for that, add photos of those objects with empty label files.")
        log.info("These classes stay exactly as they are: %s.", _listed(spec.classes, kept))
        if rare := np.intersect1d(kept, np.flatnonzero(pictures_with(samples, len(spec.classes)))).tolist():
            message = "The boxes of %s are not used: learning a known class again takes %d pictures of it."
            log.warning(message, _listed(spec.classes, rare), _PICTURES_TO_RELEARN)
    staying = {*names.match(spec.classes, source.spec.classes).values(), *source.spec.untrained}
    if dropped := [index for index in range(len(source.spec.classes)) if index not in staying]:
        log.warning(
            "The new model will no longer find these classes, which the data does not list: %s. "
            "To keep them, add --keep-classes.",
            _listed(source.spec.classes, dropped),
        )


def _same_classes(classes: tuple[str, ...], known: tuple[str, ...]) -> dict[int, int]:
    """Like `names.match`, except that unnamed classes are the model's only if there are at least as many."""
    by_index = names.is_numbered(classes) != names.is_numbered(known) and not "".join(classes + known).isdigit()
    return {} if by_index and len(classes) < len(known) else names.match(classes, known)


def _renumbered(dataset: Dataset, class_ids: dict[int, int]) -> Dataset:
    """Boxes of a class that is not in `class_ids` are left out."""
    table = np.array([class_ids.get(index, -1) for index in range(len(dataset.classes))], np.int64)

    def renumber(sample: Sample) -> Sample:
        objects = replace(sample.objects, class_ids=table[sample.objects.class_ids])
        return replace(sample, objects=objects[objects.class_ids >= 0])

    samples = {sample: renumber(sample) for split in dataset.splits.values() for sample in split}
    return replace(dataset, splits={name: [samples[each] for each in split] for name, split in dataset.splits.items()})


def _listed(classes: Sequence[str], class_ids: Iterable[int]) -> str:
    return names.listed([classes[index] for index in class_ids], _NAMES_SHOWN)
