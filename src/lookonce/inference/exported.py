"""Exported ONNX and OpenVINO files: what they say of themselves, and the layout of their graph.

The input `images` is float32 [B, channels, H, W] from 0 to 1. The output `output0` is [B, 4 + C, N]: a box's centre
and size in input pixels, then its score for each class.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import msgspec
import numpy as np

from lookonce.boxes import Floats
from lookonce.catalogue import EXPORT_SUFFIXES, GRAPH_SUFFIXES
from lookonce.checkpoint import spec_from_metadata, spec_metadata
from lookonce.errors import FileError, LookonceError
from lookonce.files import PathLike
from lookonce.images import Pixels
from lookonce.inference.onnx_file import read_metadata
from lookonce.spec import ModelSpec

WANTED_LAYOUT = (
    "lookonce runs a detector with one output, [B, 4 + C, N]: each box in pixels and its C scores, before NMS. "
    "In Ultralytics, export a detection model without its nms and end2end options."
)


@dataclass(frozen=True)
class Exported:
    spec: ModelSpec
    path: Path
    batch: int = 1
    int8: bool = False
    any_size: bool = False  # whether its input's height and width are dynamic
    weight_files: tuple[Path, ...] = ()  # of an ONNX file that keeps its weights beside it

    @property
    def is_onnx(self) -> bool:
        return is_onnx(self.path)

    @property
    def files(self) -> list[Path]:
        if self.is_onnx:
            return [self.path, *self.weight_files]
        return [self.path, self.path.with_suffix(EXPORT_SUFFIXES["openvino"][1])]

    @property
    def ultralytics_metadata(self) -> dict[str, object]:
        return {
            "names": dict(enumerate(self.spec.classes)),
            "imgsz": list(self.spec.size[::-1]),
            "channels": self.spec.channels,
            "stride": self.spec.stride,
            "task": "detect",
            "batch": self.batch,
        }

    @property
    def metadata(self) -> dict[str, str]:
        """The spec, and beside it the keys that other programs look for."""
        return spec_metadata(self.spec) | {
            **{key: str(value) for key, value in self.ultralytics_metadata.items()},
            "int8": str(self.int8),
            "resize": self.spec.resize,
            "padding": str(self.spec.padding),
            "tiling": msgspec.json.encode(self.spec.tiling).decode(),
            "preprocessing": self.instructions,
        }

    @property
    def instructions(self) -> str:
        """What a program other than lookonce must do to a picture."""
        spec, tiling = self.spec, self.spec.tiling
        size, grey = f"{spec.size[0]}x{spec.size[1]}", f"grey {spec.padding}"
        if tiling is None and spec.resize == "stretch":
            return f"Stretch the picture to {size}, without padding."
        if tiling is None:
            return f"Scale the picture to fit {size}, keeping its shape, and centre it on {grey}."
        if tiling.window:
            scale = f"Scale the picture by {max(spec.size)}/{tiling.window}, and less for large objects"
        else:
            scale = f"Scale the picture's longer side to {' and to '.join(map(str, tiling.sides))} pixels"
        return (
            f"{scale}, keeping its shape. Cut it into tiles of {size} that overlap by at least {tiling.overlap} "
            f"pixels, centring it on {grey} where it is smaller than a tile. Run each tile, and join their boxes."
        )

    def run(self, graph: Callable[[Pixels], Floats], pixels: Pixels) -> tuple[Floats, Floats]:
        """An engine's two arrays, from a `graph` that takes exactly `batch` pictures and gives `output0`."""
        count = len(pixels)
        if count % self.batch:
            pixels = np.resize(pixels, (count + -count % self.batch, *pixels.shape[1:]))
        outputs = [graph(part) for part in np.split(pixels, len(pixels) // self.batch)]
        shape, classes = list(outputs[0].shape), len(self.spec.classes)
        if len(shape) != 3 or shape[:2] != [self.batch, 4 + classes]:
            raise FileError(self.path, f"has {classes} class names and an output of shape {shape}. {WANTED_LAYOUT}")
        output = np.asarray(outputs[0] if len(outputs) == 1 else np.concatenate(outputs), np.float32)[:count]
        centre, half = output[:, :2], output[:, 2:4] / np.float32(2)
        return np.concatenate([centre - half, centre + half], 1).swapaxes(1, 2), output[:, 4:].swapaxes(1, 2)


def as_images(pixels: Pixels) -> Floats:
    """An engine's input as an exported graph's."""
    return np.divide(pixels.transpose(0, 3, 1, 2), 255, dtype=np.float32, order="C")


def find_export(model: PathLike) -> Path | None:
    """`model` if it is an exported file, or the only one in it if it is a folder of exports."""
    path = Path(model)
    files = [path] if path.is_file() else [] if any(path.glob("*.safetensors")) else sorted(path.glob("*"))
    exports = [file for file in files if file.suffix.lower() in GRAPH_SUFFIXES]
    return exports[0] if len(exports) == 1 else None


def read_export(path: Path) -> Exported:
    metadata = read_metadata(path) if is_onnx(path) else _openvino_metadata(path)
    try:
        exported = Exported(spec_from_metadata(metadata), path, int(metadata["batch"]), metadata["int8"] == "True")
    except LookonceError as error:
        raise FileError(path, str(error)) from None
    except (KeyError, ValueError) as error:
        raise FileError(path, f"is damaged: {error}") from None
    if not exported.files[-1].is_file():
        raise FileError(path, f"needs its weights, {exported.files[-1].name}, beside it")
    return exported


def is_onnx(path: Path) -> bool:
    return path.suffix.lower() in EXPORT_SUFFIXES["onnx"]


def _openvino_metadata(path: Path) -> dict[str, str]:
    try:
        entries = ElementTree.parse(path).iterfind("rt_info/model_info/*")
    except ElementTree.ParseError as error:
        raise FileError(path, f"is damaged: {error}") from None
    metadata = {entry.get("name", entry.tag): entry.get("value", "") for entry in entries}
    if "lookonce_format" not in metadata:
        raise FileError(path, "is not a lookonce model; another maker's model runs only as an ONNX file")
    return metadata
