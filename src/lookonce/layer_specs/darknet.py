"""Darknet's layers, apart from those that mark its outputs. They mean what they mean in Darknet."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from lookonce.layer_specs.record import Activation, Count, Index, ParameterShapes, Record, Shape


def _norm(channels: int) -> ParameterShapes:
    return {f"norm.{name}": (channels,) for name in ("weight", "running_mean", "running_var")}


def _windows(x: Shape, channels: int, size: int, stride: int, total_padding: int) -> Shape:
    height, width = ((side + total_padding - size) // stride + 1 for side in (x.height, x.width))
    return Shape(channels, height, width)


class Conv(Record, frozen=True, tag="convolutional"):
    filters: Count
    size: Count = 1
    stride: Count = 1
    padding: Index = 0
    groups: Count = 1
    batch_normalize: bool = False
    activation: Activation = "logistic"

    def output(self, x: Shape, earlier: Sequence[Shape]) -> Shape:
        if x.channels % self.groups or self.filters % self.groups:
            raise ValueError(f"groups={self.groups} must divide its {x.channels} inputs and {self.filters} filters")
        return _windows(x, self.filters, self.size, self.stride, 2 * self.padding)

    def parameters(self, x: Shape) -> ParameterShapes:
        weight: ParameterShapes = {"conv.weight": (self.filters, x.channels // self.groups, self.size, self.size)}
        if self.batch_normalize:
            return {"norm.bias": (self.filters,)} | _norm(self.filters) | weight
        return {"conv.bias": (self.filters,), **weight}


class Connected(Record, frozen=True, tag="connected", rename={"filters": "output"}):
    filters: Count
    batch_normalize: bool = False
    activation: Activation = "logistic"

    def output(self, x: Shape, earlier: Sequence[Shape]) -> Shape:
        return Shape(self.filters, 1, 1)

    def parameters(self, x: Shape) -> ParameterShapes:
        weight: ParameterShapes = {"linear.weight": (self.filters, x.values)}
        if self.batch_normalize:
            return {"norm.bias": (self.filters,)} | weight | _norm(self.filters)
        return {"linear.bias": (self.filters,), **weight}


class Local(Record, frozen=True, tag="local"):
    """A convolution with separate weights at every position."""

    filters: Count
    size: Count = 1
    stride: Count = 1
    pad: Index = 0
    activation: Activation = "logistic"

    def output(self, x: Shape, earlier: Sequence[Shape]) -> Shape:
        if self.pad and self.size != 2 * self.pad + 1:
            raise ValueError(f"pad={self.pad} counts pixels here, and does not suit size={self.size}")
        return _windows(x, self.filters, self.size, self.stride, 2 * self.pad)

    def parameters(self, x: Shape) -> ParameterShapes:
        out = self.output(x, ())
        return {"bias": tuple(out), "weight": (out.height * out.width, self.filters, x.channels * self.size**2)}


class MaxPool(Record, frozen=True, tag="maxpool"):
    size: Annotated[int, Meta(ge=1, le=255)]
    stride: Count = 1

    def output(self, x: Shape, earlier: Sequence[Shape]) -> Shape:
        return _windows(x, x.channels, self.size, self.stride, self.size - 1)


class AvgPool(Record, frozen=True, tag="avgpool"):
    def output(self, x: Shape, earlier: Sequence[Shape]) -> Shape:
        return Shape(x.channels, 1, 1)


class Dropout(Record, frozen=True, tag="dropout"):
    probability: Annotated[float, Meta(ge=0, lt=1)] = 0.2


class Upsample(Record, frozen=True, tag="upsample"):
    stride: Count = 2

    def output(self, x: Shape, earlier: Sequence[Shape]) -> Shape:
        return Shape(x.channels, x.height * self.stride, x.width * self.stride)


class Reorg(Record, frozen=True, tag="reorg"):
    stride: Count = 1

    def output(self, x: Shape, earlier: Sequence[Shape]) -> Shape:
        if x.channels % self.stride**2 or x.height % self.stride or x.width % self.stride:
            raise ValueError(f"stride={self.stride} does not divide its input of {x}")
        return Shape(x.channels * self.stride**2, x.height // self.stride, x.width // self.stride)


class Route(Record, frozen=True, tag="route", rename={"sources": "layers"}):
    """Joins earlier outputs along the channels, taking slice `group_id` of `groups` from each."""

    sources: Annotated[tuple[Index, ...], Meta(min_length=1)]
    groups: Count = 1
    group_id: Index = 0

    def reads(self, index: int) -> tuple[int, ...]:
        return self.sources

    def output(self, x: Shape, earlier: Sequence[Shape]) -> Shape:
        parts = [earlier[source] for source in self.sources]
        if len({part[1:] for part in parts}) > 1:
            raise ValueError(f"cannot join {' and '.join(map(str, parts))}")
        if self.group_id >= self.groups or any(part.channels % self.groups for part in parts):
            raise ValueError(f"cannot take group {self.group_id} of {self.groups} from {parts[0].channels} channels")
        return parts[0]._replace(channels=sum(part.channels for part in parts) // self.groups)


class _Pairing(Record, frozen=True, rename={"source": "from"}):
    source: Index
    activation: Activation = "linear"

    def reads(self, index: int) -> tuple[int, ...]:
        return (index - 1, self.source)


class Shortcut(_Pairing, frozen=True, tag="shortcut"):
    """Adds an earlier output, over the channels that both have."""

    def output(self, x: Shape, earlier: Sequence[Shape]) -> Shape:
        if earlier[self.source][1:] != x[1:]:
            raise ValueError(f"cannot add {earlier[self.source]} to {x}")
        return x


class ScaleChannels(_Pairing, frozen=True, tag="scale_channels"):
    """Multiplies an earlier output by one number a channel."""

    def output(self, x: Shape, earlier: Sequence[Shape]) -> Shape:
        if x != (earlier[self.source].channels, 1, 1):
            raise ValueError(f"cannot scale {earlier[self.source]} by {x}")
        return earlier[self.source]
