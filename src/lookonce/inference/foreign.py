"""Another maker's ONNX file in the layout that our exports have, such as Ultralytics writes for YOLOv8 and later.

It is run as Ultralytics runs it: with the same pixels, the best class of each box, and NMS at 0.7.
"""

import ast
import json
from pathlib import Path

import msgspec
import numpy as np

from lookonce.boxes import Size
from lookonce.catalogue import ModelChoice
from lookonce.errors import FileError, last_line
from lookonce.inference.engine import Engine
from lookonce.inference.exported import WANTED_LAYOUT, Exported
from lookonce.inference.onnx_file import Graph, read_graph
from lookonce.names import read_names, tidy
from lookonce.settings import parse_size
from lookonce.spec import ForeignSpec, Nms

_USUAL_SIZE, _USUAL_STRIDE, _USUAL_IOU = 640, 32, 0.7
_TASKS = {"segment": "segmentation", "obb": "oriented boxes", "classify": "classification"}


class _Metadata(msgspec.Struct):
    """The entries that are written as Python literals or as JSON."""

    names: dict[int | str, str | int] | list[str | int] | None = None
    imgsz: tuple[int, int] | int = _USUAL_SIZE  # height and width
    stride: int = _USUAL_STRIDE
    end2end: bool = False
    args: dict[str, object] = {}  # the options of the export


def read_foreign(path: Path, metadata: dict[str, str], choice: ModelChoice) -> Exported:
    if choice.names is not None:  # the file's own are not needed, and so need not be readable
        metadata = {key: text for key, text in metadata.items() if key != "names"}
    graph, stated = read_graph(path), _parse(path, metadata)
    _refuse_other_models(path, graph, metadata.get("task", "detect"), stated)
    batch, channels, height, width = graph.inputs[0].shape
    stride = max(stated.stride, 1)
    spec = ForeignSpec(
        path.stem,
        (),
        _classes(path, stated, choice),
        (width, height) if width and height else _dynamic_size(path, stated, choice, stride),
        channels=1 if channels == 1 else 3,
        resize="pad",
        nms=Nms(iou=_USUAL_IOU),
        trim_padding=not (width or height),
        stated_stride=stride,
    )
    return Exported(spec, path, batch or 1, graph.is_quantised, spec.trim_padding, tuple(graph.weight_files))


def check_output(exported: Exported, engine: Engine) -> None:
    """A file need not state its output's shape, and none states its units, so a blank picture is run to see them."""
    spec = exported.spec
    try:
        boxes, scores = engine(np.full((1, *spec.size[::-1], spec.channels), spec.padding, np.uint8))
    except FileError:
        raise
    except Exception as error:  # the runtimes' errors share no other base
        raise FileError(exported.path, f"does not run at {spec.size[0]}×{spec.size[1]}: {last_line(error)}") from None
    if not ((scores >= -1e-3) & (scores <= 1 + 1e-3)).all():
        raise FileError(exported.path, f"gives scores that are not from 0 to 1. {WANTED_LAYOUT}")
    if not boxes.max(initial=0) > 4:
        raise FileError(exported.path, f"gives boxes that are not in pixels. {WANTED_LAYOUT}")


def _parse(path: Path, metadata: dict[str, str]) -> _Metadata:
    values = {}
    for key in set(metadata) & set(_Metadata.__struct_fields__):
        try:
            values[key] = _literal(metadata[key])
            msgspec.convert(values, _Metadata)
        except ValueError, TypeError, SyntaxError, MemoryError, RecursionError:
            raise FileError(path, f"has metadata {key} that cannot be read: {metadata[key][:60]!r}") from None
    return msgspec.convert(values, _Metadata)


def _literal(text: str) -> object:
    """JSON comes first, because Python reads its escapes for an emoji or a rare character as two broken halves."""
    try:
        return json.loads(text)
    except ValueError:
        return ast.literal_eval(text)


def _refuse_other_models(path: Path, graph: Graph, task: str, stated: _Metadata) -> None:
    if task != "detect":
        raise FileError(path, f"is a model for {_TASKS.get(task, task)}, and lookonce runs only those for detection")
    if stated.end2end or stated.args.get("nms"):
        raise FileError(path, f"is an end-to-end export, which selects its own boxes. {WANTED_LAYOUT}")
    if (len(graph.inputs), graph.outputs) != (1, 1):
        counts = f"{len(graph.inputs)} input(s) and {graph.outputs} output(s)"
        raise FileError(path, f"has {counts}. {WANTED_LAYOUT}")
    shape, is_float = graph.inputs[0]
    if len(shape) != 4 or shape[1] not in (1, 3, None) or not is_float:
        described = f"{'floats' if is_float else 'another type'} in the shape {shape}"
        raise FileError(path, f"takes {described}, and lookonce gives it floats in the shape [B, 3, H, W]")
    if missing := [file for file in graph.weight_files if not file.is_file()]:
        raise FileError(path, f"needs its weights, {missing[0].name}, beside it")


def _classes(path: Path, stated: _Metadata, choice: ModelChoice) -> tuple[str, ...]:
    if choice.names is not None:
        return read_names(Path(choice.names))
    if not stated.names:
        raise FileError(path, "has no class names in its metadata; give a file with one a line as --names")
    pairs = enumerate(stated.names) if isinstance(stated.names, list) else stated.names.items()
    by_id = {str(key): tidy(str(name)) or str(key) for key, name in pairs}
    if set(by_id) != set(map(str, range(len(by_id)))):
        raise FileError(path, "has class names that are not numbered from 0; give a file with one a line as --names")
    return tuple(by_id[str(index)] for index in range(len(by_id)))


def _dynamic_size(path: Path, stated: _Metadata, choice: ModelChoice, stride: int) -> Size:
    usual = stated.imgsz if isinstance(stated.imgsz, int) else stated.imgsz[::-1]
    width, height = parse_size(choice.size or usual)
    if width % stride or height % stride:
        raise FileError(path, f"takes sizes that are multiples of {stride}, not {width}×{height}")
    return width, height
