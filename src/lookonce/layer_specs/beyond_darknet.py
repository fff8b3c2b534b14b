"""The layers that Darknet does not have."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

from msgspec import Meta

from lookonce.layer_specs.record import ParameterShapes, Record, Shape


class Dinov2(Record, frozen=True, tag="dinov2"):
    """A pretrained vision transformer. It can only be a network's first layer."""

    WIDTH: ClassVar[int] = 384
    PATCH: ClassVar[int] = 16
    MAX_SIDE: ClassVar[int] = 1280
    POSITIONS: ClassVar[int] = 37  # along each side of the stored position embedding

    taps: Annotated[tuple[Annotated[int, Meta(ge=1, le=12)], ...], Meta(min_length=1)]  # blocks whose tokens it gives

    def output(self, x: Shape, earlier: Sequence[Shape]) -> Shape:
        if len(earlier) > 1 or x.channels != 3:
            raise ValueError("must be the first layer, and be given RGB")
        if x.height * x.width > self.MAX_SIDE**2:  # attention takes memory by the square of the area
            raise ValueError(f"takes at most the area of {self.MAX_SIDE}×{self.MAX_SIDE} pixels")
        return Shape(self.WIDTH * len(set(self.taps)), x.height // self.PATCH, x.width // self.PATCH)

    def parameters(self, x: Shape) -> ParameterShapes:
        width = self.WIDTH
        block: ParameterShapes = {"norm1": (width,), "qkv": (3 * width, width), "mix": (width, width)}
        block |= {"norm2": (width,), "widen": (4 * width, width), "narrow": (width, 4 * width)}
        weights = {f"blocks.{index}.{name}": shape for index in range(max(self.taps)) for name, shape in block.items()}
        weights["patches"] = width, 3, self.PATCH, self.PATCH
        shapes: ParameterShapes = {
            "class_token": (1, 1, width),
            "positions": (1, width, self.POSITIONS, self.POSITIONS),
        }
        for name, shape in weights.items():
            shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
        return shapes


class Attention(Record, frozen=True, tag="attention"):
    """Each cell takes a weighted mean of all cells. Its input's channels are the queries, the keys and the values."""

    HEAD: ClassVar[int] = 32  # channels that share one set of weights

    def output(self, x: Shape, earlier: Sequence[Shape]) -> Shape:
        if x.channels % (3 * self.HEAD):
            raise ValueError(f"needs a multiple of {3 * self.HEAD} channels")
        return x._replace(channels=x.channels // 3)


class Centre(Record, frozen=True, tag="centre"):
    """Subtracts ImageNet's mean colour, so that a pretrained network finds the padding that it knows at the edges."""

    MEAN: ClassVar[tuple[float, ...]] = 0.485, 0.456, 0.406

    def output(self, x: Shape, earlier: Sequence[Shape]) -> Shape:
        if x.channels != len(self.MEAN):
            raise ValueError("must be given RGB")
        return x


class Picture(Record, frozen=True, tag="picture"):
    """The network's input again, to start a second branch from."""

    def reads(self, index: int) -> tuple[int, ...]:
        return (-1,)

    def output(self, x: Shape, earlier: Sequence[Shape]) -> Shape:
        return earlier[-1]


class PixelShuffle(Record, frozen=True, tag="pixel_shuffle"):
    """Spreads each cell's channels over 2×2 cells."""

    def output(self, x: Shape, earlier: Sequence[Shape]) -> Shape:
        if x.channels % 4:
            raise ValueError(f"cannot share {x.channels} channels among four cells")
        return Shape(x.channels // 4, x.height * 2, x.width * 2)
