"""The anchor-free head of `base`: each cell of one fine grid predicts a box in two steps, and what is in it.

The raw output is [B, 9 + C, rows, columns]:

    0 to 3   the distances from the cell's centre to the left, top, right and bottom edge: (exp(t) − ½) · stride
    4 to 7   how far, in cells, a left, top, right or bottom edge that passes through *this* cell should move
    8        the objectness logit, trained towards the quality of the box, so that tight boxes rank first
    9 on     class logits

As in YOLOv3, a score is σ(objectness) · σ(class). Every class then shares the hard task of telling objects from
background, and a rare one has only to be told from the other classes.

A cell in the middle of an object is far from its edges, while a cell on an edge sees it. So each edge of the initial
box looks up the correction at its own midpoint, which gives the refined box. Boxes are in input pixels.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from lookonce.models.heads import geometry
from lookonce.models.heads.head import DecodedTargets, Divisor, Head, Labels, Weight, at_least_one
from lookonce.spec import Scale

_CELLS_A_LABEL = 10
_SCORE_POWER, _IOU_POWER = 0.5, 4
_MAX_LOG_DISTANCE = 7.0
_BRANCH_CLASS_PRIOR = -6.0  # a logit; see `_background_class_loss`
_LATTICE = 5  # cells along each side of a label that are tried when its targets are only counted or drawn


@dataclass(frozen=True)
class DenseLoss:
    box: Weight = 5.0
    object: Weight = 1.0
    classification: Weight = 1.0


class Predictions(NamedTuple):
    initial: Tensor  # [B, N, 4]
    boxes: Tensor  # [B, N, 4], refined
    objectness: Tensor  # [B, N] logits
    classes: Tensor  # [B, N, C] logits


class Targets(NamedTuple):
    """One row for each of a label's best cells."""

    image: Tensor  # [T]
    label: Tensor  # [T]
    row: Tensor  # [T], which of the N cells
    quality: Tensor  # [T], the objectness that it should give, and the weight of its other losses
    kept: Tensor  # [T], whether the cell is responsible for the label; if not, its quality is 0


@torch.no_grad()
def assign(
    labels: Labels, centres: Tensor, stride: float, predicted: Predictions, candidates: Tensor | None = None
) -> Targets:
    """Task-aligned assignment (Feng et al., 2021): a label goes to the cells inside it that now predict it best.

    The score that counts is that of the label's own class. By objectness alone, a label whose middle is covered would
    go to cells that show what covers it, and those would learn to give one object's box with the other's class.

    Each label chooses among all N cells, or among its `candidates` [labels, K].
    """
    image, label = labels.wanted
    truth, class_ids = labels.boxes[image, label], labels.class_ids[image, label]
    best = []
    for part in geometry.chunks(len(truth), len(centres) if candidates is None else candidates.shape[1]):
        images, own = (each[part] if candidates is None else each[part, None] for each in (image, class_ids))
        cells = slice(None) if candidates is None else candidates[part]
        scores = predicted.objectness[images, cells].sigmoid() * predicted.classes[images, cells, own].sigmoid()
        index, *fit = _best_cells(truth[part], stride, centres[cells], predicted.boxes[images, cells], scores)
        best.append([index if candidates is None else candidates[part].gather(1, index), *fit])
    rows, alignment, overlap = map(torch.cat, zip(*best, strict=True))

    # A label's best cell learns a score equal to the label's best IoU, and the others less.
    quality = alignment / alignment[:, :1].clamp(min=1e-30) * overlap.amax(1, keepdim=True)
    image, label = (each[:, None].expand_as(rows).flatten() for each in (image, label))
    # A cell that several labels want learns the one that it overlaps most.
    kept = geometry.first_of_each(image * len(centres) + rows.flatten(), overlap.flatten()) & (overlap.flatten() > 0)
    return Targets(image, label, rows.flatten(), quality.flatten() * kept, kept)


def _best_cells(truth: Tensor, stride: float, centres: Tensor, boxes: Tensor, scores: Tensor) -> list[Tensor]:
    """The index, alignment and IoU of each label's best cells, best first. The last two are 0 outside the label.

    `truth` is [labels, 4]. The cells' `centres`, `boxes` and `scores` are, or broadcast to, [labels, K, ...].
    """
    middle, size = geometry.centre_and_size(truth)
    reach = size.clamp(min=1.01 * stride) / 2  # a thin or tiny box still holds a cell's centre
    x, y = centres.unbind(-1)
    inside = ((x - middle[:, :1]).abs() < reach[:, :1]) & ((y - middle[:, 1:]).abs() < reach[:, 1:])
    overlap = geometry.iou(boxes, truth[:, None]).clamp(min=1e-3)
    alignment = inside * scores.clamp(min=1e-10) ** _SCORE_POWER * overlap**_IOU_POWER
    alignment, index = alignment.topk(min(_CELLS_A_LABEL, scores.shape[1]))
    return [index, alignment, overlap.gather(1, index) * (alignment > 0)]


def _background_class_loss(classes: Tensor, centres: Tensor, labels: Labels) -> Tensor:
    """The mean cross-entropy of the class logits [B, N, C] with 0, over the cells that are in no label.

    A branch that sees one kind of object would give its class to every object that it meets later. So its classes start
    unlikely and stay so on the background, which makes them depend on how the labelled objects look.
    """
    outside = torch.ones_like(classes[..., 0], dtype=torch.bool)
    for part in labels.boxes.split(64, 1):  # this bounds memory when an image has a thousand labels
        inside = (centres > part[:, :, None, :2]) & (centres < part[:, :, None, 2:])
        outside &= ~inside.all(-1).any(1)
    return (functional.softplus(classes).sum(-1) * outside).sum() / at_least_one(outside.sum())


class DenseHead(Head[Tensor, DenseLoss]):
    settings_type = DenseLoss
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
        initial, boxes, objectness, classes = predicted = self._predict(raw)
        cells = geometry.cells_of(raw.shape[2], raw.shape[3], raw.device)
        targets = assign(labels, (cells + 0.5) * self.stride, self.stride, predicted)
        chosen, truth = (targets.image, targets.row), labels.boxes[targets.image, targets.label]

        flat = targets.image * len(cells) + targets.row
        wanted = geometry.spread(targets.quality, objectness.shape, flat)
        counted = ~geometry.under_ignored(cells, geometry.constant(self.stride, raw.device), labels)
        counted |= geometry.spread(targets.kept, objectness.shape, flat) > 0
        true_classes = functional.one_hot(labels.class_ids[targets.image, targets.label], classes.shape[-1]).float()
        class_loss = cross_entropy(classes[chosen], true_classes, reduction="none").sum(-1)
        terms = {
            "initial_box": settings.box * targets.quality @ (1 - geometry.generalised_iou(initial[chosen], truth)),
            "box": settings.box * targets.quality @ (1 - geometry.generalised_iou(boxes[chosen], truth)),
            "object": settings.object * cross_entropy(objectness, wanted, counted.float(), reduction="sum"),
            "class": settings.classification * targets.quality @ class_loss,
        }
        count = divisor(targets.quality.sum())
        terms = {name: term / count for name, term in terms.items()}
        if self.is_branch:
            background = _background_class_loss(classes, (cells + 0.5) * self.stride, labels)
            terms["background_class"] = settings.classification * background
        return terms

    def taught(self, labels: Labels) -> DecodedTargets:
        """Each label's best cell before training, when every cell predicts a box of the same size around itself."""
        scale, batch = self.spec.scales[0], len(labels.boxes)
        untrained = self.initial_bias(scale)[None, :, None, None].expand(1, -1, scale.rows, scale.columns)
        predicted = Predictions(*(each.expand(batch, *each.shape[1:]) for each in self._predict(untrained)))
        centres = (geometry.cells_of(scale.rows, scale.columns, untrained.device) + 0.5) * self.stride
        image, label, row, quality, kept = assign(labels, centres, self.stride, predicted, self._lattice(labels))
        image, label, row, quality = image[kept], label[kept], row[kept], quality[kept]
        best = geometry.first_of_each(image * labels.boxes.shape[1] + label, quality)
        cells = geometry.corners(centres[row[best]], geometry.constant(scale.stride, centres.device))
        return DecodedTargets(image[best], label[best], labels.boxes[image[best], label[best]], cells)

    def initial_bias(self, scale: Scale) -> Tensor:
        """Boxes about six cells wide, no corrections, an objectness of 1%, and equally likely classes."""
        classes = len(self.spec.classes)
        prior = _BRANCH_CLASS_PRIOR if self.is_branch else -math.log(classes)
        return torch.tensor([1.2] * 4 + [0.0] * 4 + [-4.6] + [prior] * classes)

    def channel_roles(self, scale: Scale) -> list[tuple[Hashable, int | None]]:
        return [*((value, None) for value in range(9)), *(("class", index) for index in range(len(self.spec.classes)))]

    def _lattice(self, labels: Labels) -> Tensor:
        """[labels, K]: all the cells in a small label, and an even sample of those in a large one."""
        scale, device = self.spec.scales[0], labels.boxes.device
        middle, size = geometry.centre_and_size(labels.boxes[*labels.wanted, None])
        spacing = (size / _LATTICE).clamp(min=self.stride)
        steps = geometry.cells_of(_LATTICE, _LATTICE, device) - _LATTICE // 2
        cell, _ = geometry.locate(middle + steps * spacing, scale.stride, (scale.columns, scale.rows))
        return cell[..., 1] * scale.columns + cell[..., 0]

    def _predict(self, raw: Tensor) -> Predictions:
        batch, _, rows, columns = raw.shape
        values = raw.float().permute(0, 2, 3, 1).reshape(batch, rows * columns, -1)
        log_distance, corrections, objectness, classes = values.split([4, 4, 1, len(self.spec.classes)], -1)
        centres = (geometry.cells_of(rows, columns, raw.device) + 0.5) * self.stride
        distance = (log_distance.clamp(max=_MAX_LOG_DISTANCE).exp() - 0.5) * self.stride
        initial = torch.cat([centres - distance[..., :2], centres + distance[..., 2:]], -1)

        left, top, right, bottom = initial.detach().unbind(-1)
        x, y = (left + right) / 2, (top + bottom) / 2
        midpoints = torch.stack([torch.stack([left, x, right, x], 1), torch.stack([y, top, y, bottom], 1)], -1)
        input_size = centres[-1] + self.stride / 2  # from a tensor, so that a traced graph follows its input's size
        places = 2 * midpoints / input_size - 1  # [B, 4, N, 2], from −1 to 1
        maps = corrections.transpose(1, 2).reshape(batch * 4, 1, rows, columns)
        moves = functional.grid_sample(maps, places.reshape(batch * 4, 1, -1, 2), "bilinear", "border", False)
        boxes = initial.detach() + self.stride * moves.reshape(batch, 4, -1).transpose(1, 2)
        return Predictions(initial, boxes, objectness[..., 0], classes)
