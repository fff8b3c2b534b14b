"""A network as plain records, one for each Darknet layer. Built-in networks and parsed cfgs both yield these.

A record knows the shape of its output and of its parameters, so a network can be checked, counted and matched with a
weights file before any memory is taken. A layer reads the one before it; `source` and `sources` are absolute indices.
"""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple, Self

from msgspec import Meta, Struct, structs

Activation = Literal["linear", "leaky", "relu", "relu6", "logistic", "swish", "mish"]
Count = Annotated[int, Meta(ge=1, le=10**9)]
Index = Annotated[int, Meta(ge=0, le=10**6)]
Positive = Annotated[float, Meta(gt=0, le=1e6)]
Anchors = tuple[tuple[Positive, Positive], ...]
ParameterShapes = dict[str, tuple[int, ...]]


class Shape(NamedTuple):
    channels: int
    height: int
    width: int

    @property
    def values(self) -> int:
        return self.channels * self.height * self.width

    def __str__(self) -> str:
        return f"{self.channels}×{self.height}×{self.width}"


class Record(Struct, frozen=True, kw_only=True, tag_field="type", forbid_unknown_fields=True):
    # The cfg's keys that do not change the output. They are carried so that an export gives them back.
    kept: dict[str, str] = {}

    def output(self, x: Shape, earlier: Sequence[Shape]) -> Shape:
        """The output's shape for input `x`, given all earlier outputs. Raises ValueError if they do not fit."""
        return x

    def parameters(self, x: Shape) -> ParameterShapes:
        """Each stored array's name and shape, in the order of a Darknet weights file."""
        return {}

    def reads(self, index: int) -> tuple[int, ...]:
        """The layers whose outputs this one takes, if it is layer `index`. The image is -1."""
        return (index - 1,)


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


class Output(Record, frozen=True):
    """Marks the layer before it as a grid of predictions."""

    classes: Count

    @property
    def channels(self) -> int:
        """How many channels the layer before must give."""
        raise NotImplementedError

    def grid(self, x: Shape) -> Shape:
        """Boxes in a cell, then rows and columns of cells."""
        raise NotImplementedError

    def pixel_anchors(self, stride: tuple[float, float]) -> Anchors:
        """The anchors that this grid owns, in input pixels."""
        return ()

    def with_anchors(self, anchors: Anchors, owned: range, stride: tuple[float, float]) -> Self:
        """A copy that owns `owned` out of the model's new `anchors`, which are in input pixels."""
        return self

    def output(self, x: Shape, earlier: Sequence[Shape]) -> Shape:
        if x.channels != self.channels:
            raise ValueError(f"needs {self.channels} channels for {self.classes} classes, and is given {x.channels}")
        return x


class Detection(Output, frozen=True, tag="detection"):
    """YOLOv1: `side` × `side` cells with `num` boxes each."""

    side: Count = 7
    num: Count = 1
    sqrt: bool = False
    softmax: bool = False

    @property
    def channels(self) -> int:
        return self.side**2 * (self.classes + 5 * self.num)

    def grid(self, x: Shape) -> Shape:
        return Shape(self.num, self.side, self.side)

    def output(self, x: Shape, earlier: Sequence[Shape]) -> Shape:
        return super().output(Shape(x.values, 1, 1), earlier)


class Region(Output, frozen=True, tag="region"):
    """YOLOv2: one grid, with anchors measured in cells."""

    anchors: Annotated[Anchors, Meta(min_length=1)]

    @property
    def channels(self) -> int:
        return len(self.anchors) * (5 + self.classes)

    def grid(self, x: Shape) -> Shape:
        return x._replace(channels=len(self.anchors))

    def pixel_anchors(self, stride: tuple[float, float]) -> Anchors:
        return tuple((width * stride[0], height * stride[1]) for width, height in self.anchors)

    def with_anchors(self, anchors: Anchors, owned: range, stride: tuple[float, float]) -> Self:
        return structs.replace(
            self, anchors=tuple((anchors[i][0] / stride[0], anchors[i][1] / stride[1]) for i in owned)
        )


class Yolo(Output, frozen=True, tag="yolo"):
    """YOLOv3 and later: one of several grids. It owns the anchors that `mask` picks, measured in input pixels."""

    anchors: Anchors
    mask: Annotated[tuple[Index, ...], Meta(min_length=1)]
    scale_x_y: Positive = 1.0
    new_coords: bool = False

    @property
    def channels(self) -> int:
        return len(self.mask) * (5 + self.classes)

    def grid(self, x: Shape) -> Shape:
        return x._replace(channels=len(self.mask))

    def pixel_anchors(self, stride: tuple[float, float]) -> Anchors:
        return tuple(self.anchors[index] for index in self.mask)

    def with_anchors(self, anchors: Anchors, owned: range, stride: tuple[float, float]) -> Self:
        return structs.replace(self, anchors=anchors, mask=tuple(owned))

    def output(self, x: Shape, earlier: Sequence[Shape]) -> Shape:
        if max(self.mask) >= len(self.anchors):
            raise ValueError(f"its mask picks anchor {max(self.mask)}, and there are only {len(self.anchors)}")
        return super().output(x, earlier)


Layer = (
    Conv | Connected | Local | MaxPool | AvgPool | Dropout | Upsample | Reorg | Route | Shortcut | ScaleChannels
    | Detection | Region | Yolo
)  # fmt: skip
