"""A list of layers that is written top to bottom, like a table in a paper."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from lookonce.layer_specs import Activation, Attention, Conv, Dense, Layer, Shortcut
from lookonce.names import MAX_CLASSES, numbered
from lookonce.spec import ModelSpec, Nms


@dataclass(frozen=True)
class DenseSettings:
    classes: Annotated[int, Meta(ge=1, le=MAX_CLASSES)] = 80
    pretrained_head: bool = True  # training starts from what the family's shipped model knows of boxes and objects


class Stack(list[Layer]):
    def __init__(self, activation: Activation = "leaky") -> None:
        super().__init__()
        self._activation = activation

    def add(self, layer: Layer) -> int:
        """Append a layer and return its index, for a later route or shortcut."""
        self.append(layer)
        return len(self) - 1

    def conv(self, filters: int, size: int, stride: int = 1, *, batch_norm: bool = True) -> int:
        """The basic unit: a padded convolution, batch norm, and the activation."""
        return self.add(Conv(filters, size, stride, size // 2, batch_normalize=batch_norm, activation=self._activation))

    def residuals(self, width: int, count: int) -> int:
        """3×3 units that each add to their input."""
        for _ in range(count):
            self.add(Shortcut(self.conv(width, 3) - 1))
        return len(self) - 1

    def attention(self, width: int) -> int:
        """Adds to each cell what it gathers from the whole map."""
        start = self.add(Conv(3 * width, batch_normalize=True, activation="linear")) - 1
        self.add(Attention())
        self.conv(width, 1)
        return self.add(Shortcut(start))

    def with_dense_head(self, family: str, classes: int, probe: int | None = None) -> ModelSpec:
        """The finished network, ending in the anchor-free head."""
        output = Dense(classes, probe)
        layers = *self, Conv(output.channels, activation="linear"), output
        return ModelSpec(family, layers, numbered(classes), size=(416, 416), nms=Nms("vote", iou=0.6), family=family)
