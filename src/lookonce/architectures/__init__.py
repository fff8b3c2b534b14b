"""The built-in architectures. Each is a function that lists layer specs and returns a `ModelSpec`, without PyTorch."""

from collections.abc import Callable
from typing import Any, NamedTuple

from lookonce import pretrained
from lookonce.architectures import base, nano, yolov1, yolov3
from lookonce.architectures.stack import DenseSettings
from lookonce.spec import ModelSpec


class BuiltIn(NamedTuple):
    describe: Callable[[Any], ModelSpec]
    settings: type  # of the one argument that `describe` takes
    backbone: pretrained.Backbone | None = None
    start: str | None = None  # the shipped model whose weights training starts from


BUILT_IN = {
    "base": BuiltIn(base.base, DenseSettings, pretrained.DINOV2, "base-voc"),
    "nano": BuiltIn(nano.nano, DenseSettings, pretrained.MOBILENET, "nano-voc"),
    "yolov3": BuiltIn(yolov3.full, yolov3.Settings),
    "yolov3-spp": BuiltIn(yolov3.spp, yolov3.Settings),
    "yolov3-tiny": BuiltIn(yolov3.tiny, yolov3.Settings),
    "yolov1": BuiltIn(yolov1.full, yolov1.Settings),
    "yolov1-tiny": BuiltIn(yolov1.tiny, yolov1.TinySettings),
}
