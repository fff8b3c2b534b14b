"""What every head does, and the labels that it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Annotated, ClassVar, NamedTuple, Self

import numpy as np
import torch
from msgspec import Meta
from torch import Tensor, nn

from lookonce import settings as parsing
from lookonce.data.dataset import Objects
from lookonce.errors import LookonceError
from lookonce.spec import ModelSpec, Scale

Divisor = Callable[[Tensor], Tensor]
Weight = Annotated[float, Meta(ge=0, le=1e6)]


class Labels(NamedTuple):
    """The objects of a batch, padded to the same number M in each image."""

    boxes: Tensor  # [B, M, 4] as x1, y1, x2, y2 in input pixels
    class_ids: Tensor  # [B, M]
    wanted: Tensor  # [2, T]: the image and the label of each object to be found
    ignored: Tensor  # [2, I]: the same for each crowd or difficult object

    @classmethod
    def of(cls, images: Sequence[Objects]) -> Self:
        shape = len(images), max(1, *map(len, images))
        padded: list[np.ndarray] = [np.zeros((*shape, 4), np.float32), *np.zeros((3, *shape), np.int64)]
        for index, objects in enumerate(images):
            columns = objects.boxes, objects.class_ids, ~objects.ignored, objects.ignored
            for array, column in zip(padded, columns, strict=True):
                array[index, : len(objects)] = column
        return cls(*map(torch.from_numpy, (*padded[:2], *(np.array(flags.nonzero()) for flags in padded[2:]))))


def at_least_one(count: Tensor) -> Tensor:
    return count.clamp(min=1)


class DecodedTargets(NamedTuple):
    """Training targets decoded back into boxes, with no row for a label that has none."""

    image: Tensor  # [T], index in the batch
    label: Tensor  # [T], index among that image's labels
    boxes: Tensor  # [T, 4] in input pixels
    cells: Tensor  # [T, 4], the responsible cell as a box


class Head[Raw, Settings](nn.Module, ABC):
    """`Raw` is whatever `forward` returns. Only the head looks inside it."""

    settings_type: type[Settings]
    cfg_keys: ClassVar[dict[str, str]] = {}  # the loss settings that a cfg can give, by their Darknet names
    initial_gain: ClassVar[float] = 1.0  # on the random weights that the output layers start with
    grid_is_coarse: ClassVar[bool] = False  # whether pictures of the targets should show the cells

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__()
        self.spec = spec
        self.is_branch = False  # whether the model has other classes, which this head gets no examples of

    @property
    def scales(self) -> list[Scale]:
        """Those whose maps `forward` takes."""
        return self.spec.scales

    @abstractmethod
    def forward(self, maps: list[Tensor]) -> Raw:
        """Arrange the output layers' values, one map for each scale."""

    @abstractmethod
    def decode(self, raw: Raw) -> tuple[Tensor, Tensor]:
        """Float32 boxes [B, N, 4] in input pixels and scores [B, N, C]. Rows go by scale, then cell, then box."""

    @abstractmethod
    def loss(self, raw: Raw, labels: Labels, settings: Settings, divisor: Divisor = at_least_one) -> dict[str, Tensor]:
        """The weighted terms. Their sum is what training lowers.

        No tensor's shape may depend on a prediction, because the host would have to wait for a GPU to learn it. A loss
        that is a mean over targets divides by `divisor(their count)`, which takes in other processes' batches.
        """

    @abstractmethod
    def taught(self, labels: Labels) -> DecodedTargets:
        """The training targets for these labels, decoded back into boxes."""

    @abstractmethod
    def initial_bias(self, scale: Scale) -> Tensor:
        """The output layer's bias before training."""

    @abstractmethod
    def channel_roles(self, scale: Scale) -> list[tuple[Hashable, int | None]]:
        """What each output channel predicts: a place that does not depend on the classes, and its class if any."""

    def loss_settings(self, overrides: Mapping[str, object], also_known: Sequence[str] = ()) -> Settings:
        """The defaults, then the cfg's keys, then `overrides`, whose names must be the loss's or `also_known`."""
        known = [*parsing.names_of(self.settings_type), *also_known]
        if unknown := [name for name in overrides if name not in known]:
            raise LookonceError(f"{self.spec.name} has no setting {unknown[0]}; it has: {', '.join(known)}")
        kept = self.spec.scales[0].layer.kept
        values = {name: kept[key] for key, name in self.cfg_keys.items() if key in kept}
        return parsing.convert({**values, **overrides}, self.settings_type)
