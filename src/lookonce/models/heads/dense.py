"""The anchor-free head of `base`: each cell of one fine grid predicts a box in two steps, and a score for each class.

The raw output is [B, 8 + C, rows, columns]:

    0 to 3   the distances from the cell's centre to the left, top, right and bottom edge: (exp(t) − ½) · stride
    4 to 7   how far, in cells, a left, top, right or bottom edge that passes through *this* cell should move
    8 on     class logits, trained towards the quality of the box, so that tight boxes rank first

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

from lookonce.models.heads import geometry
from lookonce.models.heads.head import Head, Labels, Taught, Weight
from lookonce.spec import Scale

_CELLS_A_LABEL = 10
_SCORE_POWER, _IOU_POWER = 0.5, 4
_MAX_LOG_DISTANCE = 7.0


@dataclass(frozen=True)
class DenseLoss:
    box: Weight = 2.5
    classification: Weight = 1.0


class Targets(NamedTuple):
    """One row for each cell that is responsible for a label."""

    image: Tensor  # [T]
    label: Tensor  # [T]
    row: Tensor  # [T], which of the N cells
    quality: Tensor  # [T], the score that it should give, and the weight of its box loss


def assign(labels: Labels, centres: Tensor, stride: float, boxes: Tensor, logits: Tensor) -> Targets:
    """Task-aligned assignment (Feng et al., 2021): a label goes to the cells inside it that now predict it best."""
    image, label = labels.wanted.nonzero(as_tuple=True)
    truth = labels.boxes[image, label]
    middle, size = geometry.centre_and_size(truth)
    reach = size.clamp(min=1.01 * stride) / 2  # a thin or tiny box still holds a cell's centre
    inside = ((centres[:, 0] - middle[:, :1]).abs() < reach[:, :1]) & (
        (centres[:, 1] - middle[:, 1:]).abs() < reach[:, 1:]
    )
    overlap = geometry.iou(boxes[image], truth[:, None]).clamp(min=1e-3)  # [labels, N]
    score = logits[image, :, labels.class_ids[image, label]].sigmoid().clamp(min=1e-6)
    alignment, rows = (inside * score**_SCORE_POWER * overlap**_IOU_POWER).topk(min(_CELLS_A_LABEL, len(centres)))

    # A label's best cell learns a score equal to the label's best IoU, and the others less.
    overlap = overlap.gather(1, rows) * (alignment > 0)
    quality = alignment / alignment[:, :1].clamp(min=1e-30) * overlap.amax(1, keepdim=True)
    box, rank = alignment.nonzero(as_tuple=True)
    kept = geometry.first_of_each(image[box] * len(centres) + rows[box, rank], overlap[box, rank])
    box, rank = box[kept], rank[kept]
    return Targets(image[box], label[box], rows[box, rank], quality[box, rank])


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
        _, boxes, logits = self._predict(raw)
        return boxes, logits.sigmoid()

    def loss(self, raw: Tensor, labels: Labels, settings: DenseLoss) -> dict[str, Tensor]:
        guess, boxes, logits = self._predict(raw)
        cells = geometry.cells_of(raw.shape[2], raw.shape[3], raw.device)
        targets = assign(labels, (cells + 0.5) * self.stride, self.stride, boxes.detach(), logits.detach())
        chosen, truth = (targets.image, targets.row), labels.boxes[targets.image, targets.label]

        wanted = torch.zeros_like(logits)
        wanted[*chosen, labels.class_ids[targets.image, targets.label]] = targets.quality
        counted = ~geometry.under_ignored(cells, cells.new_tensor(self.stride), labels)
        counted[chosen] = True
        classes = functional.binary_cross_entropy_with_logits(
            logits, wanted, counted[..., None].float(), reduction="sum"
        )
        terms = {
            "guess": settings.box * targets.quality @ (1 - geometry.generalised_iou(guess[chosen], truth)),
            "box": settings.box * targets.quality @ (1 - geometry.generalised_iou(boxes[chosen], truth)),
            "class": settings.classification * classes,
        }
        return {name: term / targets.quality.sum().clamp(min=1) for name, term in terms.items()}

    def taught(self, labels: Labels) -> Taught:
        """Which cells learn a label changes as the model does. Each label is shown with the cell at its centre."""
        image, label = labels.wanted.nonzero(as_tuple=True)
        boxes, scale = labels.boxes[image, label], self.spec.scales[0]
        stride, grid = boxes.new_tensor(scale.stride), boxes.new_tensor([scale.columns, scale.rows])
        cell, _ = geometry.locate(geometry.centre_and_size(boxes)[0], stride, grid)
        return Taught(image, label, boxes, torch.cat([cell * stride, (cell + 1) * stride], -1))

    def initial_bias(self, scale: Scale) -> Tensor:
        """Boxes about six cells wide, no corrections, and scores of 1%, or less when classes are many."""
        classes = len(self.spec.classes)
        # Otherwise the background of 80 classes swamps the objects for hundreds of steps.
        logit = min(-4.6, math.log(0.08 / classes))
        return torch.tensor([1.2] * 4 + [0.0] * 4 + [logit] * classes)

    def channel_roles(self, scale: Scale) -> list[tuple[Hashable, int | None]]:
        return [*((value, None) for value in range(8)), *(("class", index) for index in range(len(self.spec.classes)))]

    def _predict(self, raw: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The first guess [B, N, 4], the corrected boxes [B, N, 4], and class logits [B, N, C]."""
        batch, _, rows, columns = raw.shape
        values = raw.float().permute(0, 2, 3, 1).reshape(batch, rows * columns, -1)
        log_distance, corrections, logits = values.split([4, 4, len(self.spec.classes)], -1)
        centres = (geometry.cells_of(rows, columns, raw.device) + 0.5) * self.stride
        distance = (log_distance.clamp(max=_MAX_LOG_DISTANCE).exp() - 0.5) * self.stride
        guess = torch.cat([centres - distance[..., :2], centres + distance[..., 2:]], -1)

        left, top, right, bottom = guess.detach().unbind(-1)
        x, y = (left + right) / 2, (top + bottom) / 2
        midpoints = torch.stack([torch.stack([left, x, right, x], 1), torch.stack([y, top, y, bottom], 1)], -1)
        places = 2 * midpoints / (self.stride * values.new_tensor([columns, rows])) - 1  # [B, 4, N, 2], from −1 to 1
        maps = corrections.transpose(1, 2).reshape(batch * 4, 1, rows, columns)
        moves = functional.grid_sample(maps, places.reshape(batch * 4, 1, -1, 2), "bilinear", "border", False)
        return guess, guess.detach() + self.stride * moves.reshape(batch, 4, -1).transpose(1, 2), logits
