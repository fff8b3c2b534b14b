"""One head for each family: how its raw output is decoded, and what it is trained towards."""

from typing import Any

from lookonce import branches
from lookonce.checkpoint import Checkpoint
from lookonce.layer_specs import Dense, Detection, Output, Region, Yolo
from lookonce.models.heads.anchor import AnchorHead
from lookonce.models.heads.branched import BranchedHead
from lookonce.models.heads.dense import DenseHead
from lookonce.models.heads.grid import GridHead
from lookonce.models.heads.head import Head, Labels
from lookonce.models.heads.region import RegionHead
from lookonce.spec import ModelSpec

__all__ = ["Head", "Labels", "head_for"]

_HEADS: dict[type[Output], type[Head[Any, Any]]] = {
    Detection: GridHead,
    Region: RegionHead,
    Yolo: AnchorHead,
    Dense: DenseHead,
}


def head_for(spec: ModelSpec) -> Head[Any, Any]:
    if spec.branches:
        return BranchedHead(spec, [head_for(part.spec) for part, _ in branches.split(Checkpoint(spec, {}))])
    return _HEADS[type(spec.scales[0].layer)](spec)
