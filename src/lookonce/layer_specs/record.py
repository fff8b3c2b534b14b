"""What every layer record has."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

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
        """The output's shape for input `x`, given all earlier outputs and, last, the image.

        Raises ValueError if they do not fit.
        """
        return x

    def parameters(self, x: Shape) -> ParameterShapes:
        """Each stored array's name and shape, in the order of a Darknet weights file."""
        return {}

    def reads(self, index: int) -> tuple[int, ...]:
        """The layers whose outputs this one takes, if it is layer `index`. The image is -1."""
        return (index - 1,)
