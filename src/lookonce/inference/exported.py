"""ONNX and OpenVINO files that lookonce wrote: what they say of themselves, and the layout of their graph.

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
from lookonce.spec import ModelSpec


@dataclass(frozen=True)
class Exported:
    spec: ModelSpec
    path: Path
    batch: int = 1
    int8: bool = False

    @property
    def is_onnx(self) -> bool:
        return self.path.suffix.lower() in EXPORT_SUFFIXES["onnx"]

    @property
    def files(self) -> list[Path]:
        return [self.path] if self.is_onnx else [self.path, self.path.with_suffix(EXPORT_SUFFIXES["openvino"][1])]

    @property
    def metadata(self) -> dict[str, str]:
        """The spec, and beside it the keys that other programs look for."""
        return spec_metadata(self.spec) | {
            "names": repr(dict(enumerate(self.spec.classes))),
            "imgsz": str(list(self.spec.size[::-1])),
            "stride": str(self.spec.stride),
            "task": "detect",
            "batch": str(self.batch),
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
        output = (outputs[0] if len(outputs) == 1 else np.concatenate(outputs))[:count]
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
    try:
        metadata = _onnx_metadata(path) if path.suffix.lower() in EXPORT_SUFFIXES["onnx"] else _openvino_metadata(path)
        exported = Exported(spec_from_metadata(metadata), path, int(metadata["batch"]), metadata["int8"] == "True")
    except LookonceError as error:
        raise FileError(path, str(error)) from None
    except (ElementTree.ParseError, KeyError, ValueError) as error:
        raise FileError(path, f"is damaged: {error}") from None
    if not exported.files[-1].is_file():
        raise FileError(path, f"needs its weights, {exported.files[-1].name}, beside it")
    return exported


def _onnx_metadata(path: Path) -> dict[str, str]:
    import onnx
    from google.protobuf.message import DecodeError

    try:
        return {entry.key: entry.value for entry in onnx.load_from_string(path.read_bytes()).metadata_props}
    except DecodeError as error:
        raise ValueError(error) from None


def _openvino_metadata(path: Path) -> dict[str, str]:
    entries = ElementTree.parse(path).iterfind("rt_info/model_info/*")
    return {entry.get("name", entry.tag): entry.get("value", "") for entry in entries}
