"""Everything about a model except its weights. It travels inside every checkpoint as JSON."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple, Self

from msgspec import Meta, structs

from lookonce.boxes import Size
from lookonce.errors import LookonceError
from lookonce.layer_specs import (
    Anchors,
    Attention,
    AvgPool,
    Connected,
    Conv,
    Count,
    Dinov2,
    Index,
    Layer,
    Local,
    Output,
    ParameterShapes,
    Positive,
    Reorg,
    Shape,
)
from lookonce.spec_checks import LayerError, check_branches, check_outputs
from lookonce.tiling import Tiling

# "letterbox" and "pad" both keep the picture's shape: the first as Darknet does it, and the second as Ultralytics does.
ResizeRule = Literal["stretch", "letterbox", "pad"]
NmsKind = Literal["iou", "diou", "vote"]

USUAL_CONF = 0.25
MAX_SIDE = 4096
MAX_LAYERS = 2000
MAX_PARAMETERS = 10**9
MAX_ACTIVATIONS = 4 * 10**9  # summed over all layers, for one image


@dataclass(frozen=True)
class Nms:
    """A box is dropped when it overlaps a better one of its class by more than `iou`."""

    # "diou" first subtracts (centre distance² / enclosing diagonal²) ** beta. "vote" then averages each survivor with
    # the boxes that nearly agree with it.
    kind: NmsKind = "iou"
    iou: Annotated[float, Meta(ge=0, le=1)] = 0.45
    beta: Positive = 0.6


class Scale(NamedTuple):
    """One grid of predictions."""

    position: int  # of its record among the layers
    layer: Output
    boxes: int  # in each cell
    rows: int
    columns: int
    stride: tuple[float, float]  # a cell's width and height in input pixels

    @property
    def anchors(self) -> Anchors:
        return self.layer.pixel_anchors(self.stride)

    @property
    def inputs(self) -> tuple[int, ...]:
        """The layers that make its predictions: the one before it, and its probe if it has one."""
        return self.layer.reads(self.position)

    @property
    def probe(self) -> int | None:
        """A second layer that adds to its class logits."""
        return self.inputs[1] if len(self.inputs) > 1 else None

    @property
    def cell_size(self) -> int:
        return round(self.stride[0])


class Branch(NamedTuple):
    """The layers from `start` up to the next branch. They read only each other and the layers before all branches."""

    start: Index
    class_ids: tuple[Index | None, ...]  # the model's class for each of its own, or None if that is not reported


@dataclass(frozen=True)
class ModelSpec:
    """Making one checks that its layers fit together at its size, so every spec can be built."""

    name: str
    layers: tuple[Layer, ...]
    classes: tuple[str, ...]
    size: tuple[Count, Count]  # input width and height
    channels: Literal[1, 3] = 3
    resize: ResizeRule = "stretch"
    nms: Nms = Nms()
    kept: dict[str, str] = field(default_factory=dict)  # a cfg's other [net] keys
    trained_on: tuple[str, ...] | None = None  # fingerprints of the training images, if they are known
    conf: Annotated[float, Meta(gt=0, lt=1)] | None = None  # the threshold with the best F1 in validation
    category_ids: tuple[int, ...] | None = None  # of the classes, in the COCO file that it was trained on
    backbone: Index = 0  # how many leading layers are a pretrained network that is fine-tuned
    family: str = "yolo"  # names the recipe that trains it
    frozen: tuple[str, ...] = ()  # the arrays whose names start with any of these are never trained
    cached_layer: Index | None = None  # training caches this layer's output, so it and all before it must be frozen
    tiling: Tiling | None = None  # without it, the whole picture is fitted to `size`
    trim_padding: bool = False  # it is known to score as well when pictures are padded only up to the stride
    branches: tuple[Branch, ...] = ()  # in a model that had classes added; training changes only the last
    untrained: tuple[Index, ...] = ()  # the classes that it has seen no box of

    def __post_init__(self) -> None:
        if max(self.size) > MAX_SIDE:
            raise LookonceError(f"an input of {self.size[0]}×{self.size[1]} is past the limit of {MAX_SIDE} a side")
        if len(self.layers) > MAX_LAYERS:
            raise LookonceError(f"{len(self.layers):,} layers are past the limit of {MAX_LAYERS:,}")
        if self.stored_values > MAX_PARAMETERS:
            raise LookonceError(f"{self.stored_values:,} parameters are past the limit of {MAX_PARAMETERS:,}")
        if self.activations > MAX_ACTIVATIONS:
            raise LookonceError(f"{self.activations:,} activations an image are past the limit of {MAX_ACTIVATIONS:,}")
        if self.category_ids is not None and len(self.category_ids) != len(self.classes):
            raise LookonceError(f"it has {len(self.category_ids)} category ids for {len(self.classes)} classes")
        if self.tiling and self.tiling.overlap >= min(self.size):
            raise LookonceError(f"tiles of {self.size[0]}×{self.size[1]} cannot overlap by {self.tiling.overlap}")
        self._check_layers()

    @cached_property
    def shapes(self) -> list[Shape]:
        """Item i is the input of layer i, and the last is the last layer's output."""
        x = Shape(self.channels, self.size[1], self.size[0])
        image, outputs = x, list[Shape]()
        for index, layer in enumerate(self.layers):
            try:
                if max(layer.reads(index)) >= index:
                    raise ValueError(f"reads layer {max(layer.reads(index))}, which does not come before it")
                x = layer.output(x, [*outputs, image])
                if min(x) < 1:
                    raise ValueError("has no output, because its input is too small")
            except ValueError as error:
                raise LayerError(index, f"[{layer.__struct_config__.tag}] {error}") from None
            outputs.append(x)
        return [image, *outputs]

    @cached_property
    def tensors(self) -> ParameterShapes:
        """Each stored array's name and shape, in the order of a Darknet weights file."""
        return {
            f"layers.{index}.{name}": shape
            for index, layer in enumerate(self.layers)
            for name, shape in layer.parameters(self.shapes[index]).items()
        }

    @property
    def stored_values(self) -> int:
        return sum(math.prod(shape) for shape in self.tensors.values())

    @property
    def threshold(self) -> float:
        """The score above which it reports a detection, unless it is told another."""
        return self.conf or USUAL_CONF

    @property
    def padding(self) -> int:
        """The grey around a picture that does not fill the input. Darknet's is 0.5, and that of Ultralytics 114."""
        return 114 if self.resize == "pad" else 128

    @property
    def activations(self) -> int:
        return sum(shape.values for shape in self.shapes)

    @cached_property
    def scales(self) -> list[Scale]:
        """The prediction grids, in the order of the model's output rows."""
        scales = []
        for index, layer in enumerate(self.layers):
            if isinstance(layer, Output):
                boxes, rows, columns = layer.grid(self.shapes[index])
                scales.append(Scale(index, layer, boxes, rows, columns, (self.size[0] / columns, self.size[1] / rows)))
        return scales

    @property
    def branch_spans(self) -> list[range]:
        """The indices of each branch's layers."""
        return [range(*ends) for ends in pairwise([*(branch.start for branch in self.branches), len(self.layers)])]

    @cached_property
    def kept_classes(self) -> list[int]:
        """The classes that training cannot change, because they belong to a branch before the last."""
        return sorted(index for branch in self.branches[:-1] for index in branch.class_ids if index is not None)

    @property
    def trained_scales(self) -> list[Scale]:
        """Those of the last branch, or all in a model without branches."""
        return [scale for scale in self.scales if not self.branches or scale.position >= self.branches[-1].start]

    def original_index(self, index: int) -> int:
        """Where a layer of the last branch is in the network without branches. `backbone` and `frozen` count so."""
        return index - (self.branches[-1].start + 1) + self.branches[0].start if self.branches else index

    def is_frozen(self, tensor: str) -> bool:
        _, index, rest = tensor.split(".", 2)
        if self.branches and int(index) < self.branches[-1].start:
            return True
        return f"layers.{self.original_index(int(index))}.{rest}".startswith(self.frozen)

    @property
    def anchors(self) -> Anchors:
        """The anchors that the trained scales own, in input pixels, smallest first."""
        return tuple(sorted((anchor for scale in self.trained_scales for anchor in scale.anchors), key=math.prod))

    @cached_property
    def stride(self) -> int:
        """Input pixels for each cell of the coarsest map."""
        halved = (self.size[0] // shape.width for shape in self.shapes if shape.width > 1)
        return max([*halved, *(scale.cell_size for scale in self.scales)])

    @cached_property
    def trims(self) -> bool:
        """Whether a picture is padded only up to the stride. A letterboxed one is, if every layer looks nearby."""
        if self.resize == "stretch" or self.tiling:
            return False
        if self.trim_padding or self.resize == "pad":
            return self.trim_padding
        whole = not any(side % self.stride for side in self.size) and all(
            side * (self.size[0] // shape.width) == full
            for shape in self.shapes
            for side, full in zip((shape.width, shape.height), self.size, strict=True)
        )
        far_seeing = Attention | AvgPool | Connected | Dinov2 | Local | Reorg
        return whole and not any(isinstance(each, far_seeing) for each in self.layers)

    def with_size(self, size: Size) -> Self:
        step = self.stride
        convolutional = isinstance(self.layers[self.scales[0].position - 1], Conv)
        if size != self.size and convolutional and (size[0] % step or size[1] % step):
            raise LookonceError(f"{self.name} takes sizes that are multiples of {step}, not {size[0]}×{size[1]}")
        return replace(self, size=size)

    def with_anchors(self, anchors: Anchors) -> Self:
        """Share out anchors that are sorted by area, with the largest on the coarsest grid."""
        layers: list[Layer | Output] = list(self.layers)
        first = 0
        for scale in sorted(self.trained_scales, key=lambda scale: scale.stride):
            layers[scale.position] = scale.layer.with_anchors(anchors, range(first, first + scale.boxes), scale.stride)
            first += scale.boxes
        return replace(self, layers=tuple(layers))  # type: ignore[arg-type]

    def with_classes(self, classes: Sequence[str]) -> Self:
        """Rename the classes, and resize the output layers if their number changes."""
        layers: list[Layer | Output] = list(self.layers)
        for scale in self.scales if len(classes) != len(self.classes) else ():
            kept = {key: value for key, value in scale.layer.kept.items() if key != "counters_per_class"}
            layers[scale.position] = output = structs.replace(scale.layer, classes=len(classes), kept=kept)
            for index in scale.inputs:
                filters = self.shapes[index + 1].channels + output.channels - scale.layer.channels
                layers[index] = structs.replace(layers[index], filters=filters)
        ids = self.category_ids if len(classes) == len(self.classes) else None
        return replace(self, layers=tuple(layers), classes=tuple(classes), category_ids=ids)  # type: ignore[arg-type]

    def _check_layers(self) -> None:
        check_branches(self)
        check_outputs(self)


@dataclass(frozen=True)
class ForeignSpec(ModelSpec):
    """Another maker's graph. Its `layers` are unknown, and so are its scales and its cost."""

    stated_stride: int = 32
    best_class_only: bool = True  # whether a box has one class, and not each that scores above the threshold

    @cached_property
    def stride(self) -> int:
        return self.stated_stride

    def _check_layers(self) -> None:
        """Only running the graph can show that it is a detector."""
