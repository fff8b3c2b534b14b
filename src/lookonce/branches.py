"""Models of one network that share their first layers, joined into one model and taken apart again.

This is how classes are added without changing the others. The shared layers are the *trunk*. Each *branch* is a copy of
the remaining layers, with boxes and scores of its own, and reports some of the joined model's classes.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from lookonce import cost
from lookonce.checkpoint import Checkpoint, Tensors
from lookonce.layer_specs import Dense, Layer, Picture, Route, ScaleChannels, Shortcut
from lookonce.names import numbered
from lookonce.spec import Branch, ModelSpec

_BRANCH_SHARE = 0.25  # of the arithmetic, in a network that has no frozen layers


class Part(NamedTuple):
    """A trunk and one branch, as an ordinary model."""

    checkpoint: Checkpoint
    class_ids: tuple[int | None, ...]  # the joined model's class for each of its own, or None if that is not reported


def trunk_length(spec: ModelSpec) -> int:
    """How many layers the model's branches share, or would share."""
    if spec.branches:
        return spec.branches[0].start
    if spec.frozen:  # a branch with every layer that is ever trained learns as well as a model of its own
        return min(int(name.split(".")[1]) for name in spec.tensors if not spec.is_frozen(name))
    costs = cost.multiplications(spec)
    length = max(0, min(spec.scales[0].inputs) - 1)  # every output layer, and the layer before the first of them
    while length > 1 and sum(costs[length - 1 :]) <= _BRANCH_SHARE * sum(costs):
        length -= 1
    return length


def split(checkpoint: Checkpoint) -> list[Part]:
    """A model without branches is its own only part. A branch's classes are numbered."""
    spec = checkpoint.spec
    if not spec.branches:
        return [Part(checkpoint, tuple(range(len(spec.classes))))]
    parts, trunk = [], trunk_length(spec)
    for branch, span in zip(spec.branches, spec.branch_spans, strict=True):
        indices = [*range(trunk), *span[1:]]  # without the route from the trunk
        places = {old: new for new, old in enumerate(indices)} | {span[0]: trunk - 1}
        layers = tuple(_renumbered(spec.layers[index], places.__getitem__) for index in indices)
        classes = numbered(len(branch.class_ids))
        own = replace(spec, layers=layers, classes=classes, category_ids=None, branches=(), untrained=())
        parts.append(Part(Checkpoint(own, _moved(checkpoint.tensors, places)), branch.class_ids))
    return parts


def join(parts: Sequence[Part], trunk: int, classes: tuple[str, ...]) -> Checkpoint:
    """The first part gives the `trunk` shared layers, and the settings such as the input's size."""
    first = parts[0].checkpoint
    shared = {index: index for index in range(trunk)}
    layers, tensors, branches = list(first.spec.layers[:trunk]), _moved(first.tensors, shared), []
    for checkpoint, class_ids in parts:
        branches.append(Branch(len(layers), class_ids))
        layers.append(Route((trunk - 1,)) if trunk else Picture())
        own = checkpoint.spec.layers[trunk:]
        places = {trunk + offset: len(layers) + offset for offset in range(len(own))}
        layers += [_renumbered(layer, (shared | places).__getitem__) for layer in own]
        tensors |= _moved(checkpoint.tensors, places)
    spec = replace(
        first.spec, layers=tuple(layers), classes=classes, category_ids=None, branches=tuple(branches), untrained=()
    )
    return Checkpoint(spec, tensors)


def _renumbered(layer: Layer, place: Callable[[int], int]) -> Layer:
    """The same layer, reading the layers that it names at their new places."""
    match layer:
        case Route():
            return structs.replace(layer, sources=tuple(map(place, layer.sources)))
        case Shortcut() | ScaleChannels():
            return structs.replace(layer, source=place(layer.source))
        case Dense() if layer.probe is not None:
            return structs.replace(layer, probe=place(layer.probe))
    return layer


def _moved(tensors: Tensors, places: dict[int, int]) -> Tensors:
    """The arrays of the layers in `places`, named for their new places."""
    moved = {}
    for name, array in tensors.items():
        _, index, rest = name.split(".", 2)
        if int(index) in places:
            moved[f"layers.{places[int(index)]}.{rest}"] = array
    return moved
