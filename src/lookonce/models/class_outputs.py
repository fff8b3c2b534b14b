"""Carrying trained output layers over to a model with other classes."""

from dataclasses import replace

import numpy as np

from lookonce import branches
from lookonce.checkpoint import Checkpoint, Tensors
from lookonce.models.heads import head_for

_NEVER = -30.0  # a logit


def output_layers(source: Checkpoint, fresh: Checkpoint, matches: dict[int, int]) -> Tensors:
    """The output layers of `fresh`, holding the source's rows for boxes, objectness and the matched classes.

    `matches` maps classes of `fresh` to those of `source`.
    """
    old_head, head, tensors = head_for(source.spec), head_for(fresh.spec), {}
    for old_scale, scale in zip(source.spec.scales, fresh.spec.scales, strict=True):
        old_rows = {role: row for row, role in enumerate(old_head.channel_roles(old_scale))}
        rows = {
            row: old_rows[place, None if class_id is None else matches[class_id]]
            for row, (place, class_id) in enumerate(head.channel_roles(scale))
            if class_id is None or class_id in matches
        }
        for name in source.tensors:
            if int(name.split(".")[1]) in scale.inputs:
                tensors[name], old = fresh.tensors[name].copy(), source.tensors[name]
                skipped = scale.layer.channels - len(tensors[name])  # a probe gives only the last channels
                own = [row for row in rows if row >= skipped]
                tensors[name][[row - skipped for row in own]] = old[[rows[row] - skipped for row in own]]
    return tensors


def without_branches(checkpoint: Checkpoint) -> Checkpoint:
    """A model of [yolo] layers as Darknet can state it: each has all the classes, and never finds another branch's."""
    classes, parts = checkpoint.spec.classes, []
    for part, class_ids in branches.split(checkpoint):
        spec = part.spec.with_classes(classes)
        silent = {
            name: np.full(shape, _NEVER if name.endswith("bias") else 0, np.float32)
            for name, shape in spec.tensors.items()
        }
        matches = {class_id: own for own, class_id in enumerate(class_ids) if class_id is not None}
        tensors = part.tensors | output_layers(part, Checkpoint(spec, silent), matches)
        parts.append(branches.Part(Checkpoint(spec, tensors), tuple(range(len(classes)))))
    joined = branches.join(parts, branches.trunk_length(checkpoint.spec), classes)
    return Checkpoint(replace(joined.spec, branches=()), joined.tensors)
