"""YOLOv1's head: an S × S grid in which each cell predicts one class and B boxes.

The raw output is [batch, S, S, C + 5B]. A cell holds C class probabilities, then B confidences, then B boxes:

    x, y    the centre's offset in the cell, from 0 to 1
    w, h    the square roots of the box's width and height, as fractions of the image

Nothing passes through a sigmoid. A box's score for a class is its confidence times the cell's probability.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, cast

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from lookonce.layer_specs import Detection
from lookonce.models.heads import geometry
from lookonce.models.heads.head import DecodedTargets, Divisor, Head, Labels, Weight, at_least_one
from lookonce.spec import ModelSpec, Scale


@dataclass(frozen=True)
class GridLoss:
    box: Weight = 5.0  # the paper's λcoord
    object: Weight = 1.0
    no_object: Weight = 0.5  # the paper's λnoobj
    classification: Weight = 1.0
    iou_confidence: bool = True  # the responsible box's confidence learns its IoU; if false, it learns 1


class Targets(NamedTuple):
    """One row for each label."""

    image: Tensor  # [T]
    label: Tensor  # [T]
    cell: Tensor  # [T, 2] as column, row
    offset: Tensor  # [T, 2], in cells
    size: Tensor  # [T, 2], as fractions of the image
    kept: Tensor  # [T], whether the cell learns this label


def assign(labels: Labels, side: int, image_size: tuple[int, int]) -> Targets:
    """Give each label to the cell that holds its centre. A cell has one class, so it keeps only its largest box."""
    image, label = labels.wanted
    centre, size = geometry.centre_and_size(labels.boxes[image, label])
    cell, offset = geometry.locate(centre, (image_size[0] / side, image_size[1] / side), (side, side))
    kept = geometry.first_of_each((image * side + cell[:, 1]) * side + cell[:, 0], size.prod(-1))
    return Targets(image, label, cell, offset, size / geometry.constant(image_size, size.device), kept)


class GridHead(Head[Tensor, GridLoss]):
    settings_type = GridLoss
    cfg_keys: ClassVar[dict[str, str]] = {
        "coord_scale": "box",
        "object_scale": "object",
        "noobject_scale": "no_object",
        "class_scale": "classification",
        "rescore": "iou_confidence",
    }
    grid_is_coarse = True

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self.layer = cast(Detection, spec.scales[0].layer)
        self.widths = [self.layer.classes, self.layer.num, 4 * self.layer.num]

    def forward(self, maps: list[Tensor]) -> Tensor:
        """Darknet stores every cell's classes, then every cell's confidences, then the boxes. Gather them by cell."""
        side = self.layer.side
        blocks = maps[0].flatten(1).split([side * side * width for width in self.widths], 1)
        return torch.cat([block.unflatten(1, (side, side, -1)) for block in blocks], -1)

    def decode(self, raw: Tensor) -> tuple[Tensor, Tensor]:
        classes, confidence, offset, root = self._split(raw)
        cell = geometry.cells_of(self.layer.side, self.layer.side, raw.device)[:, None]
        scores = confidence[..., None] * classes[:, :, None]
        return self._boxes(cell, offset, self._size(root)).flatten(1, 2), scores.flatten(1, 2)

    def loss(
        self, raw: Tensor, labels: Labels, settings: GridLoss, divisor: Divisor = at_least_one
    ) -> dict[str, Tensor]:
        classes, confidence, offset, root = self._split(raw)
        side = self.layer.side
        targets = assign(labels, side, self.spec.size)
        truth = labels.boxes[targets.image, targets.label]
        cell = targets.image, targets.cell[:, 1] * side + targets.cell[:, 0]

        # Of a cell's B boxes, the one that overlaps the object most is responsible. If none does, the nearest is.
        with torch.no_grad():
            candidates = self._boxes(targets.cell[:, None], offset[cell], self._size(root[cell]))  # [T, B, 4]
            overlap = geometry.iou(candidates, truth[:, None])
            distance = (candidates - truth[:, None]).square().sum(-1)
            responsible = torch.where(overlap.amax(1) > 0, overlap.argmax(1), distance.argmin(1))
        chosen = *cell, responsible

        flat = (cell[0] * side * side + cell[1]) * self.layer.num + responsible
        background = geometry.spread(targets.kept, confidence.shape, flat) == 0
        stride = geometry.constant(self.spec.scales[0].stride, raw.device)
        background &= ~geometry.under_ignored(geometry.cells_of(side, side, raw.device), stride, labels)[..., None]

        # The network predicts √w and √h itself. No root is taken of its output, so the gradient is always finite.
        true_root = targets.size.sqrt() if self.layer.sqrt else targets.size
        true_confidence = overlap.amax(1) if settings.iou_confidence else 1
        true_classes = one_hot(labels.class_ids[targets.image, targets.label], self.layer.classes)
        kept = targets.kept[:, None]
        terms = {
            "centre": settings.box * kept * (offset[chosen] - targets.offset).square(),
            "size": settings.box * kept * (root[chosen] - true_root).square(),
            "object": settings.object * targets.kept * (confidence[chosen] - true_confidence).square(),
            "no_object": settings.no_object * background * confidence.square(),
            "class": settings.classification * kept * (classes[cell] - true_classes).square(),
        }
        return {name: term.sum() / len(raw) for name, term in terms.items()}

    def taught(self, labels: Labels) -> DecodedTargets:
        targets = assign(labels, self.layer.side, self.spec.size)
        half = torch.full_like(targets.offset, 0.5)
        cells = self._boxes(targets.cell, half, 2 * half / self.layer.side)
        columns = targets.image, targets.label, self._boxes(targets.cell, targets.offset, targets.size), cells
        return DecodedTargets(*(column[targets.kept] for column in columns))

    def initial_bias(self, scale: Scale) -> Tensor:
        """Boxes start in the middle of their cell, from small to large so that the B predictors can specialise."""
        cells, count = self.layer.side**2, self.layer.num
        root = (torch.arange(count) + 1) / (count + 1)
        boxes = torch.stack([torch.full_like(root, 0.5)] * 2 + [root] * 2, -1)
        return torch.cat([torch.zeros(cells * (self.layer.classes + count)), boxes.flatten().repeat(cells)])

    def channel_roles(self, scale: Scale) -> list[tuple[Hashable, int | None]]:
        cells = self.layer.side**2
        classes = [(cell, class_id) for cell in range(cells) for class_id in range(self.layer.classes)]
        return [*classes, *((value, None) for value in range(cells * 5 * self.layer.num))]

    def _split(self, raw: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Classes [batch, S², C], confidences [batch, S², B], and offsets and roots, each [batch, S², B, 2]."""
        classes, confidence, boxes = raw.float().flatten(1, 2).split(self.widths, -1)
        offset, root = boxes.unflatten(-1, (-1, 4)).chunk(2, -1)
        return classes.softmax(-1) if self.layer.softmax else classes, confidence, offset, root

    def _size(self, root: Tensor) -> Tensor:
        return root.square() if self.layer.sqrt else root

    def _boxes(self, cell: Tensor, offset: Tensor, size: Tensor) -> Tensor:
        """Offsets are in cells and sizes in images. Both become pixels here, before any IoU is taken."""
        extent = geometry.constant(self.spec.size, offset.device)
        return geometry.corners((cell + offset) / self.layer.side * extent, size * extent)
