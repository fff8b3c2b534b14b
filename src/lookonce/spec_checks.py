"""The rules for where a network's output layers and branches may stand. Every `ModelSpec` is held to them."""

from typing import TYPE_CHECKING

from lookonce.errors import LookonceError
from lookonce.layer_specs import Connected, Conv, Output, Yolo

if TYPE_CHECKING:
    from lookonce.spec import Branch, ModelSpec


class LayerError(LookonceError):
    """A layer does not fit the ones before it."""

    def __init__(self, index: int, reason: str) -> None:
        super().__init__(index, reason)
        self.index, self.reason = index, reason

    def __str__(self) -> str:
        return f"layer {self.index} {self.reason}"


def check_branches(spec: ModelSpec) -> None:
    for branch, span in zip(spec.branches, spec.branch_spans, strict=True):
        if not any(scale.position in span for scale in spec.scales) or span.stop > len(spec.layers):
            raise LayerError(branch.start, "starts a branch that has no output layer")
        if any(index is not None and index >= len(spec.classes) for index in branch.class_ids):
            raise LayerError(branch.start, "starts a branch with a class that the model does not have")
        if any(spec.branches[0].start <= read < span.start for i in span for read in spec.layers[i].reads(i)):
            raise LayerError(branch.start, "starts a branch that reads another")


def check_outputs(spec: ModelSpec) -> None:
    if not spec.scales:
        raise LookonceError("the network has no [yolo], [region] or [detection] layer, so it is not a detector")
    firsts: dict[Branch | None, Output] = {}  # the first output layer of each branch
    readers = [source for index, layer in enumerate(spec.layers) for source in layer.reads(index)]
    for index, layer, *_ in spec.scales:
        before = spec.layers[index - 1]
        branch = next((branch for branch in reversed(spec.branches) if branch.start <= index), None)
        if spec.branches and branch is None:
            raise LayerError(index, "is an output layer, and is in no branch")
        first, classes = firsts.setdefault(branch, layer), len(branch.class_ids if branch else spec.classes)
        if layer is not first and not (isinstance(layer, Yolo) and isinstance(first, Yolo)):
            raise LayerError(index, "is a second output layer, which only [yolo] layers can be")
        if layer.classes != classes:
            raise LayerError(index, f"has {layer.classes} classes, and the model has {classes}")
        if index in readers:
            raise LayerError(index, "is an output layer, and another layer reads it")
        if index == 0 or not all(isinstance(spec.layers[each], Conv | Connected) for each in layer.reads(index)):
            raise LayerError(index, "must follow a [convolutional] or [connected] layer")
        own_logistic = (
            isinstance(before, Conv | Connected) and before.activation == "logistic" and readers.count(index - 1) == 1
        )
        if isinstance(layer, Yolo) and layer.new_coords and not own_logistic:
            raise LayerError(index, "has new_coords=1, which needs a logistic layer of its own before it")
