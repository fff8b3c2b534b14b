"""The model that a run starts from: fitted to the data's classes and box shapes, with any weights that still apply."""

import logging
from contextlib import suppress

from lookonce import names
from lookonce.checkpoint import Checkpoint, Tensors
from lookonce.data.anchors import AnchorFit, cluster, label_shapes
from lookonce.data.dataset import Sample
from lookonce.errors import LookonceError
from lookonce.models.heads import head_for
from lookonce.models.model import Model
from lookonce.spec import ModelSpec

log = logging.getLogger(__name__)

_WORTHWHILE_GAIN = 0.03  # in mean best IoU


def named(classes: tuple[str, ...], given: tuple[str, ...]) -> tuple[str, ...]:
    """The data's classes, under the names of `--names` if the data has only numbers."""
    if not names.is_numbered(classes):
        return classes
    if len(classes) > len(given):
        raise LookonceError(f"--names has {len(given)} names, and the labels have classes up to {len(classes) - 1}")
    return given


def starting_spec(source: Checkpoint, classes: tuple[str, ...], samples: list[Sample]) -> ModelSpec:
    if names.is_numbered(classes) and len(classes) == len(source.spec.classes):
        classes = source.spec.classes
    spec, shapes = source.spec.with_classes(classes), label_shapes(samples, source.spec)
    # Trained output layers have learned their boxes relative to the anchors, so the two stay or go together.
    if not spec.anchors or (source.complete and names.match(classes, source.spec.classes)):
        return spec
    own = AnchorFit.of(shapes, spec.anchors)
    if own.poor:
        with suppress(LookonceError):  # too few different shapes to cluster
            anchors = cluster(shapes, len(spec.anchors))
            if (fitted := AnchorFit.of(shapes, anchors).mean_iou) > own.mean_iou + _WORTHWHILE_GAIN:
                log.info("Fitted new anchors to the data: mean best IoU %.2f, up from %.2f.", fitted, own.mean_iou)
                return spec.with_anchors(anchors)
    return spec


def starting_model(source: Checkpoint, spec: ModelSpec) -> Model:
    model = Model(spec)
    outputs = tuple(f"layers.{index}." for scale in spec.scales for index in scale.inputs)
    model.load_tensors({name: array for name, array in source.tensors.items() if not name.startswith(outputs)})
    matches = names.match(spec.classes, source.spec.classes) if source.complete else {}
    if spec.anchors == source.spec.anchors:
        model.load_tensors(_output_layers(source, model, matches))
    if source.complete:
        log.info("Fine-tuning: %d of the %d classes keep their trained outputs.", len(matches), len(spec.classes))
    elif source.tensors:
        log.info("Starting from pretrained weights for %d of %d arrays.", len(source.tensors), len(spec.tensors))
    return model


def _output_layers(source: Checkpoint, model: Model, matches: dict[int, int]) -> Tensors:
    """The new model's output layers, holding the source's rows for boxes, objectness and the matched classes."""
    old_head, fresh, tensors = head_for(source.spec), model.checkpoint().tensors, {}
    for old_scale, scale in zip(source.spec.scales, model.spec.scales, strict=True):
        old_rows = {role: row for row, role in enumerate(old_head.channel_roles(old_scale))}
        rows = {
            row: old_rows[place, None if class_id is None else matches[class_id]]
            for row, (place, class_id) in enumerate(model.head.channel_roles(scale))
            if class_id is None or class_id in matches
        }
        for name in source.tensors:
            if int(name.split(".")[1]) in scale.inputs:
                skipped = scale.layer.channels - len(fresh[name])  # a probe gives only the last channels
                own = [row for row in rows if row >= skipped]
                tensors[name], old = fresh[name].copy(), source.tensors[name]
                tensors[name][[row - skipped for row in own]] = old[[rows[row] - skipped for row in own]]
    return tensors
