"""The built-in networks, each a short description that yields layer records."""

from collections.abc import Callable
from typing import Any, NamedTuple

from lookonce.networks import base, nano, yolov1, yolov3
from lookonce.spec import ModelSpec


class BuiltIn(NamedTuple):
    describe: Callable[[Any], ModelSpec]
    settings: type  # of the one argument that `describe` takes


BUILT_IN = {
    "base": BuiltIn(base.base, base.Settings),
    "nano": BuiltIn(nano.nano, nano.Settings),
    "yolov3": BuiltIn(yolov3.full, yolov3.Settings),
    "yolov3-spp": BuiltIn(yolov3.spp, yolov3.Settings),
    "yolov3-tiny": BuiltIn(yolov3.tiny, yolov3.Settings),
    "yolov1": BuiltIn(yolov1.full, yolov1.Settings),
    "yolov1-tiny": BuiltIn(yolov1.tiny, yolov1.TinySettings),
}
