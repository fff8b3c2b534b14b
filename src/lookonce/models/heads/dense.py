"""The anchor-free head of `base`: each cell of one fine grid predicts a box in two steps, and what is in it.

The raw output is [B, 9 + C, rows, columns]:

    0 to 3   the distances from the cell's centre to the left, top, right and bottom edge: (exp(t) − ½) · stride
    4 to 7   how far, in cells, a left, top, right or bottom edge that passes through *this* cell should move
    8        the objectness logit, trained towards the quality of the box, so that tight boxes rank first
    9 on     class logits

As in YOLOv3, a score is σ(objectness) · σ(class). Every class then shares the hard task of telling objects from
background, and a rare one has only to be told from the other classes.

A cell in the middle of an object can only guess at its edges, while a cell on an edge sees it. So each guessed edge
looks up the correction at its own midpoint. Boxes are in input pixels.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from lookonce.models.heads import geometry
from lookonce.models.heads.head import Divisor, Head, Labels, Taught, Weight, at_least_one
from lookonce.spec import Scale

_CELLS_A_LABEL = 10
_SCORE_POWER, _IOU_POWER = 0.5, 4
_MAX_LOG_DISTANCE = 7.0


@dataclass(frozen=True)
class DenseLoss:
    box: Weight = 5.0
    object: Weight = 1.0
    classification: Weight = 1.0


class Targets(NamedTuple):
    """One row for each of a label's best cells."""

    image: Tensor  # [T]
    label: Tensor  # [T]
    row: Tensor  # [T], which of the N cells
    quality: Tensor  # [T], the objectness that it should give, and the weight of its other losses
    kept: Tensor  # [T], whether the cell is responsible for the label; if not, its quality is 0


def assign(labels: Labels, centres: Tensor, stride: float, boxes: Tensor, objectness: Tensor) -> Targets:
    """Task-aligned assignment (Feng et al., 2021): a label goes to the cells inside it that now predict it best."""
    image, label = labels.wanted
    truth = labels.boxes[image, label]
    middle, size = geometry.centre_and_size(truth)
    reach = size.clamp(min=1.01 * stride) / 2  # a thin or tiny box still holds a cell's centre
    inside = ((centres[:, 0] - middle[:, :1]).abs() < reach[:, :1]) & (
        (centres[:, 1] - middle[:, 1:]).abs() < reach[:, 1:]
    )
    overlap = geometry.iou(boxes[image], truth[:, None]).clamp(min=1e-3)  # [labels, N]
    score = objectness[image].sigmoid().clamp(min=1e-6)
    alignment, rows = (inside * score**_SCORE_POWER * overlap**_IOU_POWER).topk(min(_CELLS_A_LABEL, len(centres)))

    # A label's best cell learns a score equal to the label's best IoU, and the others less.
    overlap = overlap.gather(1, rows) * (alignment > 0)
    quality = alignment / alignment[:, :1].clamp(min=1e-30) * overlap.amax(1, keepdim=True)
    image, label = (each[:, None].expand_as(rows).flatten() for each in (image, label))
    kept = geometry.first_of_each(image * len(centres) + rows.flatten(), overlap.flatten()) & (overlap.flatten() > 0)
    return Targets(image, label, rows.flatten(), quality.flatten() * kept, kept)


class DenseHead(Head[Tensor, DenseLoss]):
    settings_type = DenseLoss
    cfg_keys: ClassVar[dict[str, str]] = {}
    initial_gain = 0.1

    @property
    def stride(self) -> float:
        return self.spec.scales[0].stride[0]

    def forward(self, maps: list[Tensor]) -> Tensor:
        return maps[0]

    def decode(self, raw: Tensor) -> tuple[Tensor, Tensor]:
        _, boxes, objectness, classes = self._predict(raw)
        return boxes, objectness.sigmoid()[..., None] * classes.sigmoid()

    def loss(
        self, raw: Tensor, labels: Labels, settings: DenseLoss, divisor: Divisor = at_least_one
    ) -> dict[str, Tensor]:
        guess, boxes, objectness, classes = self._predict(raw)
        cells = geometry.cells_of(raw.shape[2], raw.shape[3], raw.device)
        targets = assign(labels, (cells + 0.5) * self.stride, self.stride, boxes.detach(), objectness.detach())
        chosen, truth = (targets.image, targets.row), labels.boxes[targets.image, targets.label]

        flat = targets.image * len(cells) + targets.row
        wanted = geometry.spread(targets.quality, objectness.shape, flat)
        counted = ~geometry.under_ignored(cells, geometry.constant(self.stride, raw.device), labels)
        counted |= geometry.spread(targets.kept, objectness.shape, flat) > 0
        true_classes = functional.one_hot(labels.class_ids[targets.image, targets.label], classes.shape[-1]).float()
        class_loss = cross_entropy(classes[chosen], true_classes, reduction="none").sum(-1)
        terms = {
            "guess": settings.box * targets.quality @ (1 - geometry.generalised_iou(guess[chosen], truth)),
            "box": settings.box * targets.quality @ (1 - geometry.generalised_iou(boxes[chosen], truth)),
            "object": settings.object * cross_entropy(objectness, wanted, counted.float(), reduction="sum"),
            "class": settings.classification * targets.quality @ class_loss,
        }
        count = divisor(targets.quality.sum())
        return {name: term / count for name, term in terms.items()}

    def taught(self, labels: Labels) -> Taught:
        """Which cells learn a label changes as the model does. Each label is shown with the cell at its centre."""
        image, label = labels.wanted
        boxes, scale = labels.boxes[image, label], self.spec.scales[0]
        stride, grid = boxes.new_tensor(scale.stride), boxes.new_tensor([scale.columns, scale.rows])
        cell, _ = geometry.locate(geometry.centre_and_size(boxes)[0], stride, grid)
        return Taught(image, label, boxes, torch.cat([cell * stride, (cell + 1) * stride], -1))

    def initial_bias(self, scale: Scale) -> Tensor:
        """Boxes about six cells wide, no corrections, an objectness of 1%, and equally likely classes."""
        classes = len(self.spec.classes)
        return torch.tensor([1.2] * 4 + [0.0] * 4 + [-4.6] + [-math.log(classes)] * classes)

    def channel_roles(self, scale: Scale) -> list[tuple[Hashable, int | None]]:
        return [*((value, None) for value in range(9)), *(("class", index) for index in range(len(self.spec.classes)))]

    def _predict(self, raw: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The first guess [B, N, 4], the corrected boxes [B, N, 4], objectness [B, N] and classes [B, N, C]."""
        batch, _, rows, columns = raw.shape
        values = raw.float().permute(0, 2, 3, 1).reshape(batch, rows * columns, -1)
        log_distance, corrections, objectness, classes = values.split([4, 4, 1, len(self.spec.classes)], -1)
        centres = (geometry.cells_of(rows, columns, raw.device) + 0.5) * self.stride
        distance = (log_distance.clamp(max=_MAX_LOG_DISTANCE).exp() - 0.5) * self.stride
        guess = torch.cat([centres - distance[..., :2], centres + distance[..., 2:]], -1)

        left, top, right, bottom = guess.detach().unbind(-1)
        x, y = (left + right) / 2, (top + bottom) / 2
        midpoints = torch.stack([torch.stack([left, x, right, x], 1), torch.stack([y, top, y, bottom], 1)], -1)
        grid = geometry.constant((int(columns), int(rows)), raw.device)
        places = 2 * midpoints / (self.stride * grid) - 1  # [B, 4, N, 2], from −1 to 1
        maps = corrections.transpose(1, 2).reshape(batch * 4, 1, rows, columns)
        moves = functional.grid_sample(maps, places.reshape(batch * 4, 1, -1, 2), "bilinear", "border", False)
        boxes = guess.detach() + self.stride * moves.reshape(batch, 4, -1).transpose(1, 2)
        return guess, boxes, objectness[..., 0], classes
