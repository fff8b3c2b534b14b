"""A spec to the text of a cfg that Darknet and OpenCV 4 read."""

from typing import Any

import msgspec

from lookonce.darknet import keys
from lookonce.layer_specs import Conv, Layer, Region, Route, ScaleChannels, Shortcut, Yolo
from lookonce.spec import ModelSpec, Nms


def format_cfg(spec: ModelSpec) -> str:
    net: dict[str, Any] = {"batch": 1, "subdivisions": 1, "width": spec.size[0], "height": spec.size[1]}
    keeps_shape = spec.resize != "stretch" or spec.tiling
    net |= {"channels": spec.channels} | ({"letter_box": 1} if keeps_shape else {}) | spec.kept
    sections = [("net", net), *(_section(layer, index, spec.nms) for index, layer in enumerate(spec.layers))]
    return "\n".join(
        f"[{name}]\n" + "".join(f"{key}={_text(value)}\n" for key, value in values.items()) for name, values in sections
    )


def _section(layer: Layer, index: int, nms: Nms) -> tuple[str, dict[str, Any]]:
    values = msgspec.to_builtins(layer)
    name, kept = values.pop("type"), values.pop("kept")
    if values.get("groups") == 1:  # older Darknets do not know these keys
        del values["groups"]
        values.pop("group_id", None)
    match layer:
        case Conv() if layer.padding == layer.size // 2:
            del values["padding"]
            values["pad"] = 1
        case Route():
            values["layers"] = [source - index for source in layer.sources]
        case Shortcut() | ScaleChannels():
            values["from"] = layer.source - index
        case Region():
            values["num"] = len(layer.anchors)
        case Yolo():
            values["num"] = len(layer.anchors)
            if nms.kind == "diou":
                values |= {"nms_kind": "greedynms" if nms.beta == Nms.beta else "diounms", "beta_nms": nms.beta}
    return name, values | {key: value for key, (value, _) in keys.STATED.get(name, {}).items()} | kept


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(_text, value))
    return "".join(value.split()) if isinstance(value, str) else repr(value + 0).removesuffix(".0")
