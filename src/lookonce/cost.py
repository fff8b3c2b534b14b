"""The arithmetic that a model needs. A multiplication and an addition count as two operations."""

import math

from lookonce.boxes import Size
from lookonce.layer_specs import Attention, Connected, Conv, Dinov2, Layer, Local, Shape
from lookonce.spec import ModelSpec


def gflops(spec: ModelSpec) -> float:
    """For one pass of the network, at the spec's size."""
    return 2 * sum(multiplications(spec)) / 1e9


def multiplications(spec: ModelSpec) -> list[int]:
    """Those of each layer."""
    return list(map(_multiplications, spec.layers, spec.shapes, spec.shapes[1:], strict=False))


def passes(spec: ModelSpec, picture: Size) -> int:
    """How many times the network runs for a picture of that size: once, or once for each tile."""
    return sum(math.prod(level.grid) for level in spec.tiling.levels(picture, spec.size)) if spec.tiling else 1


def _multiplications(layer: Layer, x: Shape, out: Shape) -> int:
    cells = out.height * out.width
    match layer:
        case Conv():
            return cells * math.prod(layer.parameters(x)["conv.weight"])
        case Local():
            return math.prod(layer.parameters(x)["weight"])
        case Connected():
            return layer.filters * x.values
        case Attention():
            return 2 * cells**2 * out.channels
        case Dinov2():
            tokens, width = cells + 1, layer.WIDTH
            block = 12 * tokens * width**2 + 2 * tokens**2 * width  # the linear layers, and attention
            return cells * width * x.channels * layer.PATCH**2 + max(layer.taps) * block
    return 0
