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

from lookonce.layers import Yolo
from lookonce.models.heads import geometry
from lookonce.models.heads.head import Head, Labels, Taught, Weight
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

    def at(self, rows: Tensor) -> "Predictors":
        return Predictors(*(field[rows] for field in self))


class Targets(NamedTuple):
    """One row for each predictor that is responsible for a label."""

    image: Tensor  # [T]
    label: Tensor  # [T]
    row: Tensor  # [T], which of the N predictors
    offset: Tensor  # [T, 2]
    log_ratio: Tensor  # [T, 2]


def assign(labels: Labels, scales: list[Scale]) -> Targets:
    """Give each label to the anchor most like it in shape, in the cell that holds its centre."""
    image, label = labels.wanted.nonzero(as_tuple=True)
    centre, size = geometry.centre_and_size(labels.boxes[image, label])
    owned = size.new_tensor([anchor for scale in scales for anchor in scale.anchors])
    overlap = size[:, None].minimum(owned).prod(-1)
    shape_iou, best = (overlap / (size[:, None].prod(-1) + owned.prod(-1) - overlap)).max(1)

    parts, first_row = [], 0
    for scale in scales:
        anchors = size.new_tensor(scale.anchors)
        # Anchors are compared by value, because two scales' masks may hold the same one.
        box, slot = (owned[best, None] == anchors).all(-1).nonzero(as_tuple=True)
        grid = size.new_tensor([scale.columns, scale.rows])
        cell, offset = geometry.locate(centre[box], size.new_tensor(scale.stride), grid)
        row = first_row + (cell[:, 1] * scale.columns + cell[:, 0]) * scale.boxes + slot
        parts.append((box, row, offset, (size[box] / anchors[slot]).log()))
        first_row += scale.rows * scale.columns * scale.boxes
    box, row, offset, log_ratio = map(torch.cat, zip(*parts, strict=True))

    # A predictor can learn one box. Of two that want it, the one more like its anchor wins.
    kept = geometry.first_of_each(image[box] * first_row + row, shape_iou[box])
    return Targets(image[box[kept]], label[box[kept]], row[kept], offset[kept], log_ratio[kept])


class AnchorHead(Head[list[Tensor], AnchorLoss]):
    """The raw output is one map [B, anchors · (5 + C), rows, columns] for each scale."""

    settings_type = AnchorLoss
    cfg_keys: ClassVar[dict[str, str]] = {"ignore_thresh": "ignore"}

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        return maps

    def decode(self, raw: list[Tensor]) -> tuple[Tensor, Tensor]:
        offset, log_ratio, objectness, classes = self._split(raw)
        boxes = self._predictors(self._scales(raw), offset.device).boxes(offset, log_ratio)
        return boxes, objectness.sigmoid()[..., None] * self.class_probabilities(classes)

    def loss(self, raw: list[Tensor], labels: Labels, settings: AnchorLoss) -> dict[str, Tensor]:
        offset, log_ratio, objectness, classes = self._split(raw)
        scales = self._scales(raw)
        predictors, targets = self._predictors(scales, offset.device), assign(labels, scales)
        chosen = targets.image, targets.row

        if settings.box_loss == "paper":
            box = (offset[chosen] - targets.offset).square() + (log_ratio[chosen] - targets.log_ratio).square()
        else:
            predicted = predictors.at(targets.row).boxes(offset[chosen], log_ratio[chosen])
            box = 1 - geometry.distance_iou(predicted, labels.boxes[targets.image, targets.label])
            # IoU is flat for a box that is far too large or small, so past a factor of e a direct pull brings it back.
            box = box + ((log_ratio[chosen] - targets.log_ratio).abs() - 1).relu().sum(-1)

        background = _best_iou(predictors.boxes(offset.detach(), log_ratio.detach()), labels) <= settings.ignore
        background &= ~geometry.under_ignored(predictors.cell, predictors.stride, labels)
        background[chosen] = False

        # softplus(x) is the cross-entropy of logit x with a target of 0, and softplus(-x) with a target of 1.
        terms = {
            "box": settings.box * box.sum(),
            "object": settings.object * softplus(-objectness[chosen]).sum(),
            "no_object": settings.no_object * (softplus(objectness) * background).sum(),
            "class": settings.classification
            * self.class_loss(classes[chosen], labels.class_ids[targets.image, targets.label]),
        }
        return {name: term / len(objectness) for name, term in terms.items()}

    def class_probabilities(self, logits: Tensor) -> Tensor:
        """Each class is its own yes-or-no question, so one box can be both a woman and a person."""
        return logits.sigmoid()

    def class_loss(self, logits: Tensor, class_ids: Tensor) -> Tensor:
        return cross_entropy(logits, one_hot(class_ids, logits.shape[-1]).float(), reduction="sum")

    def taught(self, labels: Labels) -> Taught:
        targets = assign(labels, self.spec.scales)
        chosen = self._predictors(self.spec.scales, labels.boxes.device).at(targets.row)
        cells = geometry.corners((chosen.cell + 0.5) * chosen.stride, chosen.stride)
        return Taught(targets.image, targets.label, chosen.boxes(targets.offset, targets.log_ratio), cells)

    def initial_bias(self, scale: Scale) -> Tensor:
        """Expect a few objects and equally likely classes, so that background does not swamp the early steps."""
        classes = len(self.spec.classes)
        objectness = min(0.0, math.log(2 / (scale.rows * scale.columns * scale.boxes)))
        return torch.tensor([0, 0, 0, 0, objectness] + [-math.log(max(1, classes - 1))] * classes).repeat(scale.boxes)

    def channel_roles(self, scale: Scale) -> list[tuple[Hashable, int | None]]:
        roles: list[tuple[Hashable, int | None]] = []
        for slot in range(scale.boxes):
            roles += [((slot, value), None) for value in range(5)]
            roles += [(slot, class_id) for class_id in range(len(self.spec.classes))]
        return roles

    def _scales(self, raw: list[Tensor]) -> list[Scale]:
        """The spec's scales at the size of this output, since the network takes any multiple of its stride."""
        return [s._replace(rows=x.shape[2], columns=x.shape[3]) for s, x in zip(self.spec.scales, raw, strict=True)]

    def _predictors(self, scales: list[Scale], device: torch.device) -> Predictors:
        parts = []
        for scale in scales:
            cell = geometry.cells_of(scale.rows, scale.columns, device)[:, None]
            fields = torch.broadcast_tensors(cell, cell.new_tensor(scale.stride), cell.new_tensor(scale.anchors))
            parts.append([field.reshape(-1, 2) for field in fields])
        return Predictors(*map(torch.cat, zip(*parts, strict=True)))

    def _split(self, raw: list[Tensor]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Offsets [B, N, 2], log ratios [B, N, 2], objectness logits [B, N] and class logits [B, N, C]."""
        parts, classes = [], len(self.spec.classes)
        for scale, x in zip(self.spec.scales, raw, strict=True):
            rows = x.permute(0, 2, 3, 1).reshape(x.shape[0], -1, 5 + classes).float()
            xy, log_ratio, objectness, class_logits = rows.split([2, 2, 1, classes], -1)
            offset = xy.sigmoid()
            if isinstance(scale.layer, Yolo):  # two later refinements, both off in v3
                offset = (offset - 0.5) * scale.layer.scale_x_y + 0.5  # lets a centre reach its cell's edge
                if scale.layer.new_coords:
                    log_ratio = 2 * logsigmoid(log_ratio) + math.log(4)  # size = anchor · (2σ(t))²
            parts.append((offset, log_ratio, objectness[..., 0], class_logits))
        offset, log_ratio, objectness, class_logits = (torch.cat(part, 1) for part in zip(*parts, strict=True))
        return offset, log_ratio, objectness, class_logits


def _best_iou(predicted: Tensor, labels: Labels) -> Tensor:
    """[B, N]: each predicted box's best IoU with a label. Padding has no area, so it never overlaps."""
    # Labels go 64 at a time, which bounds memory when an image has a thousand.
    best = [geometry.iou(part[:, :, None], predicted[:, None]).amax(1) for part in labels.boxes.split(64, 1)]
    return torch.stack(best).amax(0)
