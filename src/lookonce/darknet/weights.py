"""Darknet's weights file: a short header, then every array as float32 in the order of `ModelSpec.tensors`."""

import math
import struct
from pathlib import Path

import numpy as np

from lookonce.checkpoint import Checkpoint, Tensors
from lookonce.errors import FileError
from lookonce.spec import ModelSpec

_VERSION = struct.Struct("<3i")


def read_weights(path: Path, spec: ModelSpec, *, backbone: bool = False) -> Tensors:
    """With `backbone`, the file may stop at the end of any layer."""
    with path.open("rb") as file:
        head = file.read(_VERSION.size)
        if len(head) < _VERSION.size:
            raise FileError(path, f"holds {len(head)} bytes, which is too short for Darknet weights")
        major, minor, _ = _VERSION.unpack(head)
        start = _VERSION.size + (8 if major * 10 + minor >= 2 else 4)  # the count of images seen
        size, needed = path.stat().st_size, start + 4 * spec.stored_values
        if size != needed and not (backbone and (size - start) / 4 in _layer_ends(spec)):
            raise FileError(path, f"holds {size:,} bytes, but the network {spec.name} needs {needed:,}")
        file.seek(start)
        values = np.fromfile(file, "<f4")
    if not np.isfinite(values).all():
        raise FileError(path, "holds NaN or infinite weights; the training that wrote it had diverged")
    tensors = {}
    for name, shape in spec.tensors.items():
        array, values = np.split(values, [math.prod(shape)])
        if not array.size:
            break
        transposed = max(major, minor) > 1000 and name.endswith("linear.weight")
        tensors[name] = array.reshape(shape[::-1]).T.copy() if transposed else array.reshape(shape)
    return tensors


def write_weights(checkpoint: Checkpoint, path: Path) -> None:
    with path.open("wb") as file:
        file.write(_VERSION.pack(0, 2, 0) + bytes(8))
        for name in checkpoint.spec.tensors:
            file.write(np.ascontiguousarray(checkpoint.tensors[name], "<f4").data)


def _layer_ends(spec: ModelSpec) -> set[int]:
    ends, total = {}, 0
    for name, shape in spec.tensors.items():
        total += math.prod(shape)
        ends[name.split(".")[1]] = total
    return set(ends.values())
