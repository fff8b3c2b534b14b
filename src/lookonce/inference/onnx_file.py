"""What an ONNX file says of itself. It is read with protobuf alone, because the light install has no `onnx` package."""

from pathlib import Path
from typing import Any, NamedTuple

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from lookonce.errors import FileError

# Field numbers from onnx.proto. Several are a path through nested messages.
_GRAPH, _METADATA = 7, 14  # of a model
_OPERATORS, _INITIALIZER, _INPUT, _OUTPUT = (1, 4), 5, 11, 12  # of a graph
_TENSOR_NAME, _EXTERNAL_DATA = 8, 13  # of an initializer
_NAME, _ELEMENT_TYPE, _DIMENSIONS = 1, (2, 1, 1), (2, 1, 2, 1)  # of an input
_LENGTH = 1  # of a dimension
_KEY, _VALUE = 1, 2
_FLOAT_TYPES = {1, 10}  # float32 and float16

# What comes of bytes that are not a message, or of a field that has an unexpected type.
_DAMAGE = DecodeError, TypeError, AttributeError, ValueError


class Input(NamedTuple):
    shape: list[int | None]  # None where it is dynamic
    is_float: bool


class Graph(NamedTuple):
    inputs: list[Input]
    outputs: int
    is_quantised: bool
    weight_files: list[Path]  # beside it, if it does not hold its weights itself


def read_metadata(path: Path) -> dict[str, str]:
    try:
        return _dictionary(_fields(path.read_bytes(), _METADATA))
    except _DAMAGE as error:
        raise FileError(path, f"is damaged: {error}") from None


def read_graph(path: Path) -> Graph:
    try:
        graph = b"".join(_fields(path.read_bytes(), _GRAPH))
        if not graph:
            raise ValueError("it has no graph")
        weights = _fields(graph, _INITIALIZER)
        weight_names = {name for each in weights for name in _fields(each, _TENSOR_NAME)}
        # Older exporters list the weights among the inputs.
        inputs = [_input(each) for each in _fields(graph, _INPUT) if weight_names.isdisjoint(_fields(each, _NAME))]
        is_quantised = any(b"QuantizeLinear" in name for name in _fields(graph, *_OPERATORS))
        locations = {_dictionary(_fields(each, _EXTERNAL_DATA)).get("location", "") for each in weights}
        weight_files = [path.parent / name for name in sorted(locations) if name]
        return Graph(inputs, len(_fields(graph, _OUTPUT)), is_quantised, weight_files)
    except _DAMAGE as error:
        raise FileError(path, f"is damaged: {error}") from None


def _input(message: bytes) -> Input:
    lengths = (sum(_fields(dimension, _LENGTH)) for dimension in _fields(message, *_DIMENSIONS))
    # A dynamic length is missing, or is −1, which reads here as a very large number.
    shape = [length if 0 < length < 2**63 else None for length in lengths]
    return Input(shape, not _FLOAT_TYPES.isdisjoint(_fields(message, *_ELEMENT_TYPE)))


def _dictionary(entries: list[bytes]) -> dict[str, str]:
    return {b"".join(_fields(each, _KEY)).decode(): b"".join(_fields(each, _VALUE)).decode() for each in entries}


def _fields(message: bytes, number: int, *deeper: int) -> list[Any]:
    """The values of a message's field, or of the fields `deeper` inside those."""
    values = [field.data for field in UnknownFieldSet(Empty.FromString(message)) if field.field_number == number]
    return [each for value in values for each in _fields(value, *deeper)] if deeper else values
