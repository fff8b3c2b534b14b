"""The layers that mark a map as predictions, one for each family of head."""

from collections.abc import Sequence
from typing import Annotated, Self

from msgspec import Meta, structs

from lookonce.layer_specs.record import Anchors, Count, Index, Positive, Record, Shape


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


class Dense(Output, frozen=True, tag="dense"):
    """No anchors: one box for each cell, as four distances, four corrections to them, objectness, and the classes."""

    probe: Index | None = None  # a layer whose class logits, on a coarser grid, are added to the cells' own

    @property
    def channels(self) -> int:
        return 9 + self.classes

    def grid(self, x: Shape) -> Shape:
        return x._replace(channels=1)

    def reads(self, index: int) -> tuple[int, ...]:
        return (index - 1,) if self.probe is None else (index - 1, self.probe)

    def output(self, x: Shape, earlier: Sequence[Shape]) -> Shape:
        if self.probe is not None and earlier[self.probe] != (self.classes, x.height / 2, x.width / 2):
            raise ValueError(f"needs a probe of {self.classes} channels at half its resolution")
        return super().output(x, earlier)
