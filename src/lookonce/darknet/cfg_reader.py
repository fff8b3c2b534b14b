"""A Darknet cfg file to a spec. Anything that would change the output and is not supported is refused with its line."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

import msgspec

from lookonce.darknet import keys
from lookonce.errors import FileError, LookonceError
from lookonce.files import read_lines
from lookonce.layer_specs import DarknetLayer, Layer, Output
from lookonce.names import MAX_CLASSES, numbered
from lookonce.spec import ModelSpec, Nms
from lookonce.spec_checks import LayerError

_RECORDS = {record.__struct_config__.tag: record for record in get_args(DarknetLayer)}
_ALIASES = {"network": "net", "conv": "convolutional", "conn": "connected", "max": "maxpool", "avg": "avgpool"}


@dataclass
class _Section:
    """Keys leave `values` as they are understood. What remains at the end is refused."""

    file: Path
    line: int
    name: str
    values: dict[str, str] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)

    def error(self, reason: str, key: str = "") -> FileError:
        return FileError(self.file, f"[{self.name}] {reason}", self.lines.get(key, self.line))

    def numbers(self, key: str, default: str | None = None) -> list[float]:
        text = self.values.pop(key, default)
        if text is None:
            raise self.error(f"needs the key {key}")
        try:
            return [float(part) for part in text.rstrip(",").split(",")]
        except ValueError:
            raise self.error(f"{key}={text} should be made of numbers", key) from None

    def integers(self, key: str, default: str | None = None) -> list[int]:
        numbers = self.numbers(key, default)
        if not all(number.is_integer() for number in numbers):
            raise self.error(f"{key} should be made of whole numbers", key)
        return [int(number) for number in numbers]

    def number(self, key: str, default: float | None = None) -> Any:
        """One number, as an int if it is whole."""
        numbers = self.numbers(key, None if default is None else str(default))
        if len(numbers) > 1:
            raise self.error(f"{key} takes one number here", key)
        return int(numbers[0]) if numbers[0].is_integer() else numbers[0]

    def require(self, key: str, supported: str, default: str) -> None:
        value = self.values.pop(key, default)
        with suppress(ValueError):
            value = f"{float(value):g}"
        if value != supported:
            raise self.error(f"{key}={value} is not supported; only {key}={supported} is", key)

    def convert(self, fields: dict[str, Any], kind: Any) -> Any:
        try:
            return msgspec.convert(fields, kind)
        except msgspec.ValidationError as error:
            reason, _, where = str(error).replace("`", "").partition(" - at $.")
            key = where.partition("[")[0]
            raise self.error(f"{key}={fields.get(key)} is not supported ({reason})", key) from None


def read_cfg(path: Path) -> ModelSpec:
    """The classes are numbered, because a cfg does not name them."""
    net, *sections = _split(path)
    nms = Nms()
    layers = []
    for index, section in enumerate(sections):
        if section.name == "yolo":
            nms = _nms(section)  # Darknet uses the last head's
        layers.append(_layer(section, index))
    classes = next((layer.classes for layer in layers if isinstance(layer, Output)), 0)
    if classes > MAX_CLASSES:
        raise FileError(path, f"{classes:,} classes are past the limit of {MAX_CLASSES:,}")
    size = net.number("width"), net.number("height")
    if not all(isinstance(side, int) and side > 0 for side in size):
        raise net.error("width and height should be whole numbers above zero", "width")
    if (channels := net.number("channels")) not in (1, 3):
        raise net.error(f"channels={channels} is not supported; only 1 (grey) and 3 (RGB) are", "channels")
    letterbox = net.number("letter_box", 0)
    try:
        return ModelSpec(
            path.stem,
            tuple(layers),
            numbered(classes),
            size,
            channels,
            "letterbox" if letterbox else "stretch",
            nms,
            net.values,
        )
    except LayerError as error:
        raise FileError(path, error.reason, sections[error.index].line) from None
    except LookonceError as error:
        raise FileError(path, str(error)) from None


def _split(path: Path) -> list[_Section]:
    sections: list[_Section] = []
    for number, line in read_lines(path):
        text = "".join(line.partition("#")[0].partition(";")[0].split())
        key, equals, value = text.partition("=")
        if text.startswith("[") and text.endswith("]"):
            sections.append(_Section(path, number, _ALIASES.get(text[1:-1], text[1:-1])))
        elif equals and sections:
            sections[-1].values.setdefault(key, value)  # the first of two equal keys wins
            sections[-1].lines.setdefault(key, number)
        elif text:
            raise FileError(path, f"expected a [section], or a key=value inside one, not {line[:60]!r}", number)
    if not sections or sections[0].name != "net":
        raise FileError(path, "is not a Darknet cfg: its first section should be [net]")
    return sections


def _layer(section: _Section, index: int) -> Layer:
    if section.name not in _RECORDS:
        raise section.error(f"is not supported; these are: {', '.join(_RECORDS)}")
    for key, value in keys.fixed(section.name).items():
        section.require(key, value, default=value)
    for key, (value, default) in keys.STATED.get(section.name, {}).items():
        section.require(key, value, default)
    record = _RECORDS[section.name]
    fields = _SPECIAL[section.name](section, index) if section.name in _SPECIAL else {}
    for info in msgspec.structs.fields(record):
        key = info.encode_name
        if key == "activation" and key in section.values:
            fields[key] = section.values.pop(key)
        elif key not in fields and key != "kept" and (key in section.values or info.required):
            fields[key] = bool(section.number(key)) if info.type is bool else section.number(key)
    fields["kept"] = {key: section.values.pop(key) for key in keys.kept(section.name) if key in section.values}
    for key, value in section.values.items():
        raise section.error(f"{key}={value} is not supported; if it does not affect the output, delete the line", key)
    return section.convert(fields, record)


def _stride(section: _Section) -> int:
    stride = section.number("stride", 1)
    x, y = section.number("stride_x", stride), section.number("stride_y", stride)
    if x != y:
        raise section.error("strides that differ between x and y are not supported", "stride_x")
    return x


def _convolutional(section: _Section, index: int) -> dict[str, Any]:
    size, padding = section.number("size", 1), section.number("padding", 0)
    return {"size": size, "stride": _stride(section), "padding": size // 2 if section.number("pad", 0) else padding}


def _maxpool(section: _Section, index: int) -> dict[str, Any]:
    section.values.setdefault("size", section.values.get("stride", "1"))
    size, stride = section.number("size"), _stride(section)
    section.require("padding", str(size - 1), default=str(size - 1))
    return {"size": size, "stride": stride}


def _absolute(section: _Section, key: str, index: int) -> list[int]:
    return [source + index if source < 0 else source for source in section.integers(key)]


def _route(section: _Section, index: int) -> dict[str, Any]:
    return {"layers": _absolute(section, "layers", index)}


def _pairing(section: _Section, index: int) -> dict[str, Any]:
    source, *more = _absolute(section, "from", index)
    if more:
        raise section.error("more than one layer in from is not supported", "from")
    return {"from": source}


def _region(section: _Section, index: int) -> dict[str, Any]:
    count, numbers = section.number("num", 1), section.numbers("anchors")
    if not isinstance(count, int) or not 0 < 2 * count <= len(numbers):
        raise section.error(f"num={count} does not suit the {len(numbers)} numbers in anchors", "anchors")
    anchors = [numbers[first : first + 2] for first in range(0, 2 * count, 2)]
    return {"classes": section.number("classes", 20), "anchors": anchors}


def _yolo(section: _Section, index: int) -> dict[str, Any]:
    fields = _region(section, index)
    return fields | {"mask": section.integers("mask", ",".join(numbered(len(fields["anchors"]))))}


def _nms(section: _Section) -> Nms:
    kind, beta = section.values.pop("nms_kind", "default"), section.number("beta_nms", Nms.beta)
    if kind == "diounms":
        return section.convert({"kind": "diou", "beta": beta}, Nms)
    return Nms("diou") if kind == "greedynms" else Nms()  # greedynms ignores beta_nms


# Fields that are not simply one key's number.
_SPECIAL: dict[str, Callable[[_Section, int], dict[str, Any]]] = {
    "convolutional": _convolutional,
    "maxpool": _maxpool,
    "route": _route,
    "shortcut": _pairing,
    "scale_channels": _pairing,
    "region": _region,
    "yolo": _yolo,
}
