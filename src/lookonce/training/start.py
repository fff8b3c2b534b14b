"""The model that a run starts from: fitted to the data's classes and box shapes, with any weights that still apply."""

import logging
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from lookonce import branches, names
from lookonce.branches import Part
from lookonce.checkpoint import Checkpoint
from lookonce.data.anchors import AnchorFit, cluster, label_shapes
from lookonce.data.dataset import Sample
from lookonce.errors import LookonceError
from lookonce.models.class_outputs import output_layers
from lookonce.models.model import Model
from lookonce.spec import ModelSpec
from lookonce.training.kept_classes import pictures_with

log = logging.getLogger(__name__)

_WORTHWHILE_GAIN = 0.03  # in mean best IoU


def named(classes: tuple[str, ...], given: tuple[str, ...]) -> tuple[str, ...]:
    """The data's classes, under the names of `--names` if the data has only numbers."""
    if not names.is_numbered(classes):
        return classes
    if len(classes) > len(given):
        raise LookonceError(f"--names has {len(given)} names, and the labels have classes up to {len(classes) - 1}")
    return given


def starting_spec(
    source: Checkpoint, classes: tuple[str, ...], samples: list[Sample], kept: Collection[int] = ()
) -> ModelSpec:
    """The `kept` classes stay with the source's layers, and a new branch learns the others that have boxes."""
    if names.is_numbered(classes) and len(classes) == len(source.spec.classes):
        classes = source.spec.classes
    pictures = pictures_with(samples, len(classes))
    untrained = tuple(index for index, count in enumerate(pictures) if not count and index not in kept)
    learned = [index for index in range(len(classes)) if not kept or (pictures[index] and index not in kept)]
    if not learned:
        raise LookonceError("the training pictures have no boxes, so there is nothing to learn")
    start, matches = _nearest_part(source, classes, learned)
    spec = start.spec.with_classes([classes[index] for index in learned])
    # Trained output layers have learned their boxes relative to the anchors, so the two stay or go together.
    if spec.anchors and not matches:
        own = [replace(each, objects=each.objects[np.isin(each.objects.class_ids, learned)]) for each in samples]
        spec = _with_suitable_anchors(spec, own)
    if kept:
        spec = _joined(source, classes, kept, Part(Checkpoint(spec, {}), tuple(learned))).spec
    return replace(spec, untrained=untrained)


def starting_model(source: Checkpoint, spec: ModelSpec) -> Model:
    model = Model(spec)
    fresh, class_ids = branches.split(model.checkpoint())[-1]
    start, matches = _nearest_part(source, spec.classes, class_ids)
    outputs = tuple(f"layers.{index}." for scale in fresh.spec.scales for index in scale.inputs)
    tensors = {name: array for name, array in start.tensors.items() if not name.startswith(outputs)}
    if fresh.spec.anchors == start.spec.anchors:
        tensors |= output_layers(start, fresh, matches)
    if spec.branches:
        new = Part(Checkpoint(fresh.spec, tensors), class_ids)
        model.load_tensors(_joined(source, spec.classes, spec.kept_classes, new).tensors)
        return model
    model.load_tensors(tensors)
    if source.complete:
        log.info("Fine-tuning: %d of the %d classes start from their trained outputs.", len(matches), len(class_ids))
    elif source.tensors:
        log.info("Starting from pretrained weights for %d of %d arrays.", len(source.tensors), len(spec.tensors))
    return model


def _nearest_part(
    source: Checkpoint, classes: tuple[str, ...], learned: Sequence[int | None]
) -> tuple[Checkpoint, dict[int, int]]:
    """The part of the source that knows most of the `learned` classes, and a map from those to its own."""
    known = names.match(classes, source.spec.classes) if source.complete else {}
    old_ids = {place: known[index] for place, index in enumerate(learned) if index in known}
    parts = [
        (part, {place: class_ids.index(old) for place, old in old_ids.items() if old in class_ids})
        for part, class_ids in branches.split(source)
    ]
    return max(parts, key=lambda each: len(each[1]))


def _joined(source: Checkpoint, classes: tuple[str, ...], kept: Collection[int], new: Part) -> Checkpoint:
    """The source's parts that still have a class to report, and then the `new` one."""
    new_ids: dict[int | None, int] = {
        old: index for index, old in names.match(classes, source.spec.classes).items() if index in kept
    }
    parts = [Part(part, tuple(map(new_ids.get, class_ids))) for part, class_ids in branches.split(source)]
    parts = [part for part in parts if any(class_id is not None for class_id in part.class_ids)]
    return branches.join([*parts, new], branches.trunk_length(source.spec), classes)


def _with_suitable_anchors(spec: ModelSpec, samples: list[Sample]) -> ModelSpec:
    shapes = label_shapes(samples, spec)
    own = AnchorFit.of(shapes, spec.anchors)
    if own.poor:
        with suppress(LookonceError):  # too few different shapes to cluster
            anchors = cluster(shapes, len(spec.anchors))
            if (fitted := AnchorFit.of(shapes, anchors).mean_iou) > own.mean_iou + _WORTHWHILE_GAIN:
                log.info("Fitted new anchors to the data: mean best IoU %.2f, up from %.2f.", fitted, own.mean_iou)
                return spec.with_anchors(anchors)
    return spec
