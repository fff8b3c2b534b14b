"""YOLOv3's head, which v4 and v7 share: on several grids, each cell adjusts a few anchor boxes.

A *predictor* is one anchor in one cell of one scale. There are N in all, and each gives tx, ty, tw, th, an objectness
logit and C class logits:

    centre = (cell + offset) · stride      offset = σ(tx, ty), in cells
    size   = anchor · exp(log_ratio)       log_ratio = (tw, th)
    score  = σ(objectness) · σ(class)

Boxes, anchors and strides are in input pixels.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, NamedTuple

import torch
from msgspec import Meta
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import logsigmoid, one_hot, softplus

from lookonce.layer_specs import Yolo
from lookonce.models.heads import geometry
from lookonce.models.heads.head import DecodedTargets, Divisor, Head, Labels, Weight, at_least_one
from lookonce.spec import Scale

_MAX_LOG_RATIO = 20.0  # keeps a wild early prediction, and its area, finite


@dataclass(frozen=True)
class AnchorLoss:
    box_loss: Literal["iou", "paper"] = "iou"
    box: Weight = 2.0
    object: Weight = 1.0
    no_object: Weight = 1.0
    classification: Weight = 1.0
    ignore: Annotated[float, Meta(ge=0, le=1)] = 0.5  # a predictor above this IoU with a label is not called background


class Predictors(NamedTuple):
    """Each field is [N, 2], as x and y."""

    cell: Tensor
    stride: Tensor
    anchor: Tensor

    def boxes(self, offset: Tensor, log_ratio: Tensor) -> Tensor:
        size = self.anchor * log_ratio.clamp(max=_MAX_LOG_RATIO).exp()
        return geometry.corners((self.cell + offset) * self.stride, size)

    def at(self, rows: Tensor) -> Predictors:
        return Predictors(*(field[rows] for field in self))


class Targets(NamedTuple):
    """One row for each pair of a label and an anchor."""

    image: Tensor  # [T]
    label: Tensor  # [T]
    row: Tensor  # [T], which of the N predictors has that anchor in the cell that holds the label's centre
    offset: Tensor  # [T, 2]
    log_ratio: Tensor  # [T, 2]
    kept: Tensor  # [T], whether that predictor is responsible for the label


def assign(labels: Labels, scales: list[Scale]) -> Targets:
    """Give each label to the anchor most like it in shape, in the cell that holds its centre."""
    image, label = labels.wanted
    centre, size = geometry.centre_and_size(labels.boxes[image, label, None])  # each [labels, 1, 2]
    anchors = geometry.constant(tuple(anchor for scale in scales for anchor in scale.anchors), size.device)  # [A, 2]
    overlap = size.minimum(anchors).prod(-1)  # of a label and an anchor that have the same centre
    shape_iou, best = (overlap / (size.prod(-1) + anchors.prod(-1) - overlap)).max(1, keepdim=True)
    wants = (anchors[best] == anchors).all(-1)  # [labels, A]; by value, because two scales may share an anchor

    # Predictors are numbered by scale, then by cell, then by anchor.
    rows, offsets, predictors = [], [], 0
    for scale in scales:
        cell, offset = geometry.locate(centre, scale.stride, (scale.columns, scale.rows))
        first_in_cell = predictors + (cell[..., 1] * scale.columns + cell[..., 0]) * scale.boxes
        rows.append(first_in_cell + torch.arange(scale.boxes, device=size.device))
        offsets.append(offset.expand(-1, scale.boxes, -1))
        predictors += scale.rows * scale.columns * scale.boxes
    image, label, row = torch.broadcast_tensors(image[:, None], label[:, None], torch.cat(rows, 1))  # each [labels, A]

    # A predictor can learn one box. Of two that want it, the one more like its anchor wins.
    wins = geometry.first_of_each((image * predictors + row).flatten(), (wants * shape_iou).flatten())
    columns = image, label, row, torch.cat(offsets, 1), (size / anchors).log(), wants & wins.view_as(wants)
    return Targets(*(column.flatten(0, 1) for column in columns))


class AnchorHead(Head[list[Tensor], AnchorLoss]):
    """The raw output is one map [B, anchors · (5 + C), rows, columns] for each scale."""

    settings_type = AnchorLoss
    cfg_keys: ClassVar[dict[str, str]] = {"ignore_thresh": "ignore"}

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        return maps

    def decode(self, raw: list[Tensor]) -> tuple[Tensor, Tensor]:
        offset, log_ratio, objectness, classes = self._split(raw)
        boxes = _predictors(self._scales(raw), offset.device).boxes(offset, log_ratio)
        return boxes, objectness.sigmoid()[..., None] * self.class_probabilities(classes)

    def loss(
        self, raw: list[Tensor], labels: Labels, settings: AnchorLoss, divisor: Divisor = at_least_one
    ) -> dict[str, Tensor]:
        offset, log_ratio, objectness, classes = self._split(raw)
        scales = self._scales(raw)
        predictors, targets = _predictors(scales, offset.device), assign(labels, scales)
        chosen, kept = (targets.image, targets.row), targets.kept

        if settings.box_loss == "paper":
            errors = offset[chosen] - targets.offset, log_ratio[chosen] - targets.log_ratio
            box = torch.cat(errors, -1).square().sum(-1)
        else:
            predicted = predictors.at(targets.row).boxes(offset[chosen], log_ratio[chosen])
            box = 1 - geometry.distance_iou(predicted, labels.boxes[targets.image, targets.label])
            # IoU is flat for a box that is far too large or small, so past a factor of e a direct pull brings it back.
            box = box + ((log_ratio[chosen] - targets.log_ratio).abs() - 1).relu().sum(-1)

        background = _best_iou(predictors.boxes(offset.detach(), log_ratio.detach()), labels) <= settings.ignore
        background &= ~geometry.under_ignored(predictors.cell, predictors.stride, labels)
        background &= geometry.spread(kept, objectness.shape, targets.image * objectness.shape[1] + targets.row) == 0

        class_ids = labels.class_ids[targets.image, targets.label]
        # softplus(x) is the cross-entropy of logit x with a target of 0, and softplus(-x) with a target of 1.
        terms = {
            "box": settings.box * kept * box,
            "object": settings.object * kept * softplus(-objectness[chosen]),
            "no_object": settings.no_object * background * softplus(objectness),
            "class": settings.classification * kept * self.class_loss(classes[chosen], class_ids),
        }
        return {name: term.sum() / len(objectness) for name, term in terms.items()}

    def class_probabilities(self, logits: Tensor) -> Tensor:
        """Each class is its own yes-or-no question, so one box can be both a woman and a person."""
        return logits.sigmoid()

    def class_loss(self, logits: Tensor, class_ids: Tensor) -> Tensor:
        return cross_entropy(logits, one_hot(class_ids, logits.shape[-1]).float(), reduction="none").sum(-1)

    def taught(self, labels: Labels) -> DecodedTargets:
        targets = assign(labels, self.spec.scales)
        chosen = _predictors(self.spec.scales, labels.boxes.device).at(targets.row)
        cells = geometry.corners((chosen.cell + 0.5) * chosen.stride, chosen.stride)
        columns = targets.image, targets.label, chosen.boxes(targets.offset, targets.log_ratio), cells
        return DecodedTargets(*(column[targets.kept] for column in columns))

    def initial_bias(self, scale: Scale) -> Tensor:
        """Expect a few objects and equally likely classes, so that background does not swamp the early steps."""
        classes = len(self.spec.classes)
        objectness = min(0.0, math.log(2 / (scale.rows * scale.columns * scale.boxes)))
        return torch.tensor([0, 0, 0, 0, objectness] + [-math.log(max(1, classes - 1))] * classes).repeat(scale.boxes)

    def channel_roles(self, scale: Scale) -> list[tuple[Hashable, int | None]]:
        in_a_slot = [(value, None) for value in range(5)] + [("class", at) for at in range(len(self.spec.classes))]
        return [((slot, place), class_id) for slot in range(scale.boxes) for place, class_id in in_a_slot]

    def _scales(self, raw: list[Tensor]) -> list[Scale]:
        """The spec's scales at the size of this output, since the network takes any multiple of its stride."""
        return [s._replace(rows=x.shape[2], columns=x.shape[3]) for s, x in zip(self.spec.scales, raw, strict=True)]

    def _split(self, raw: list[Tensor]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Offsets [B, N, 2], log ratios [B, N, 2], objectness logits [B, N] and class logits [B, N, C]."""
        parts, classes = [], len(self.spec.classes)
        for scale, x in zip(self.spec.scales, raw, strict=True):
            rows = x.permute(0, 2, 3, 1).reshape(x.shape[0], -1, 5 + classes).float()
            xy, wh, objectness, class_logits = rows.split([2, 2, 1, classes], -1)
            parts.append((*_later_versions(scale, xy.sigmoid(), wh), objectness[..., 0], class_logits))
        offset, log_ratio, objectness, class_logits = (torch.cat(part, 1) for part in zip(*parts, strict=True))
        return offset, log_ratio, objectness, class_logits


def _predictors(scales: list[Scale], device: torch.device) -> Predictors:
    parts = []
    for scale in scales:
        cell = geometry.cells_of(scale.rows, scale.columns, device)[:, None]
        stride, anchors = geometry.constant(scale.stride, device), geometry.constant(scale.anchors, device)
        parts.append([field.reshape(-1, 2) for field in torch.broadcast_tensors(cell, stride, anchors)])
    return Predictors(*map(torch.cat, zip(*parts, strict=True)))


def _later_versions(scale: Scale, offset: Tensor, log_ratio: Tensor) -> tuple[Tensor, Tensor]:
    """What v4 and v7 add to the decoding. With v3's settings, nothing changes."""
    if isinstance(scale.layer, Yolo):
        offset = (offset - 0.5) * scale.layer.scale_x_y + 0.5  # v4 lets a centre reach its cell's edge
        if scale.layer.new_coords:
            log_ratio = 2 * logsigmoid(log_ratio) + math.log(4)  # v7 bounds the size: anchor · (2σ(t))²
    return offset, log_ratio


def _best_iou(predicted: Tensor, labels: Labels) -> Tensor:
    """[B, N]: each predicted box's best IoU with a label. Padding has no area, so it never overlaps."""
    # Labels go 64 at a time, which bounds memory when an image has a thousand.
    best = [geometry.iou(part[:, :, None], predicted[:, None]).amax(1) for part in labels.boxes.split(64, 1)]
    return torch.stack(best).amax(0)
