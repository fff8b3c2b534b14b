"""The head of a model with branches: one ordinary head for each, whose rows of boxes follow one another.

A row scores 0 for the classes of other branches. Only the last branch learns, so it alone runs in training mode.
"""

from collections.abc import Hashable, Sequence
from itertools import islice
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from lookonce.models.heads.head import DecodedTargets, Divisor, Head, Labels, at_least_one
from lookonce.spec import ModelSpec, Scale


class BranchedHead(Head[list[Any], Any]):
    """The raw output is a list of the heads' own."""

    def __init__(self, spec: ModelSpec, heads: Sequence[Head[Any, Any]]) -> None:
        super().__init__(spec)
        self._heads = list(heads)
        for head in heads:
            head.is_branch = True
        self.settings_type = heads[-1].settings_type
        # For each branch, its own index for each of the model's classes. One past its last is a class that it lacks.
        self._columns = [
            [ids.index(class_id) if class_id in ids else len(ids) for class_id in range(len(spec.classes))]
            for _, ids in spec.branches
        ]

    @property
    def scales(self) -> list[Scale]:
        return self.spec.trained_scales if self.training else self.spec.scales

    def forward(self, maps: list[Tensor]) -> list[Any]:
        remaining = iter(maps)
        heads = self._heads[-1:] if self.training else self._heads
        return [head(list(islice(remaining, len(head.scales)))) for head in heads]

    def decode(self, raw: list[Any]) -> tuple[Tensor, Tensor]:
        boxes, scores = [], []
        for head, own_raw, columns in zip(self._heads, raw, self._columns, strict=True):
            own_boxes, own_scores = head.decode(own_raw)
            boxes.append(own_boxes)
            scores.append(functional.pad(own_scores, (0, 1))[..., columns])
        return torch.cat(boxes, 1), torch.cat(scores, 1)

    def loss(self, raw: list[Any], labels: Labels, settings: Any, divisor: Divisor = at_least_one) -> dict[str, Tensor]:
        return self._heads[-1].loss(raw[-1], self._learned(labels), settings, divisor)

    def loss_settings(self, *args: Any, **kwargs: Any) -> Any:
        return self._heads[-1].loss_settings(*args, **kwargs)

    def taught(self, labels: Labels) -> DecodedTargets:
        return self._heads[-1].taught(self._learned(labels))

    def initial_bias(self, scale: Scale) -> Tensor:
        head, own_scale = self._owner(scale)
        return head.initial_bias(own_scale)

    def channel_roles(self, scale: Scale) -> list[tuple[Hashable, int | None]]:
        head, own_scale = self._owner(scale)
        return head.channel_roles(own_scale)

    def _owner(self, scale: Scale) -> tuple[Head[Any, Any], Scale]:
        """The head that has this scale, and the scale as that head knows it."""
        return [(head, own) for head in self._heads for own in head.scales][self.spec.scales.index(scale)]

    def _learned(self, labels: Labels) -> Labels:
        """The labels of the last branch's classes, under its own indices. To it, any other object is a negative."""
        class_ids = labels.class_ids.new_tensor(self._columns[-1])[labels.class_ids]
        own = class_ids < len(self._heads[-1].spec.classes)
        wanted, ignored = (pairs[:, own[*pairs]] for pairs in (labels.wanted, labels.ignored))
        return Labels(labels.boxes * own[..., None], class_ids * own, wanted, ignored)
