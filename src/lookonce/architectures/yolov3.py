"""YOLOv3 (Redmon and Farhadi, 2018), layer for layer as Darknet has it, so that Darknet's weights load."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from lookonce.architectures.stack import Stack
from lookonce.layer_specs import Anchors, Conv, MaxPool, Route, Shortcut, Upsample, Yolo
from lookonce.names import MAX_CLASSES, numbered
from lookonce.spec import ModelSpec

# Clusters of COCO's box shapes, in input pixels.
ANCHORS = ((10, 13), (16, 30), (33, 23), (30, 61), (62, 45), (59, 119), (116, 90), (156, 198), (373, 326))
TINY_ANCHORS = ((10, 14), (23, 27), (37, 58), (81, 82), (135, 169), (344, 319))


@dataclass(frozen=True)
class Settings:
    classes: Annotated[int, Meta(ge=1, le=MAX_CLASSES)] = 80


def full(settings: Settings) -> ModelSpec:
    return _spec("yolov3", _three_scales(settings.classes, pyramid=False), settings)


def spp(settings: Settings) -> ModelSpec:
    return _spec("yolov3-spp", _three_scales(settings.classes, pyramid=True), settings)


def tiny(settings: Settings) -> ModelSpec:
    net = Stack()
    for filters in (16, 32, 64, 128, 256):
        stride_16 = net.conv(filters, 3)
        net.add(MaxPool(2, stride=2))
    net.conv(512, 3)
    net.add(MaxPool(2, stride=1))
    net.conv(1024, 3)
    branch = net.conv(256, 1)
    _predict(net, 512, settings.classes, TINY_ANCHORS, mask=(3, 4, 5))
    _upsample_and_join(net, branch, 128, stride_16)
    _predict(net, 256, settings.classes, TINY_ANCHORS, mask=(0, 1, 2))
    return _spec("yolov3-tiny", net, settings)


def _three_scales(classes: int, pyramid: bool) -> Stack:
    net = Stack()
    *_, stride_8, stride_16, _ = _darknet53(net)
    branch = _neck(net, 512, pyramid)
    _predict(net, 1024, classes, ANCHORS, mask=(6, 7, 8))
    _upsample_and_join(net, branch, 256, stride_16)
    branch = _neck(net, 256)
    _predict(net, 512, classes, ANCHORS, mask=(3, 4, 5))
    _upsample_and_join(net, branch, 128, stride_8)
    _neck(net, 128)
    _predict(net, 256, classes, ANCHORS, mask=(0, 1, 2))
    return net


def _darknet53(net: Stack) -> list[int]:
    """The backbone: five stages, each halving the map and then adding residual blocks. Returns each stage's end."""
    net.conv(32, 3)
    ends = []
    for filters, blocks in ((64, 1), (128, 2), (256, 8), (512, 8), (1024, 4)):
        last = net.conv(filters, 3, stride=2)
        for _ in range(blocks):
            net.conv(filters // 2, 1)
            net.conv(filters, 3)
            last = net.add(Shortcut(last))
        ends.append(last)
    return ends


def _neck(net: Stack, filters: int, pyramid: bool = False) -> int:
    """Five convolutions, 1×1 and 3×3 in turn. `pyramid` adds max pools of three sizes, to see further."""
    net.conv(filters, 1)
    net.conv(filters * 2, 3)
    middle = net.conv(filters, 1)
    if pyramid:
        pools = [net.add(MaxPool(5))]
        for size in (9, 13):
            net.add(Route((middle,)))
            pools.append(net.add(MaxPool(size)))
        net.add(Route((*reversed(pools), middle)))
        net.conv(filters, 1)
    net.conv(filters * 2, 3)
    return net.conv(filters, 1)


def _predict(net: Stack, filters: int, classes: int, anchors: Anchors, mask: tuple[int, ...]) -> None:
    output = Yolo(classes, anchors, mask, kept={"ignore_thresh": ".7"})
    net.conv(filters, 3)
    net.add(Conv(output.channels, activation="linear"))
    net.add(output)


def _upsample_and_join(net: Stack, coarse: int, filters: int, fine: int) -> None:
    net.add(Route((coarse,)))
    net.conv(filters, 1)
    net.add(Route((net.add(Upsample()), fine)))


def _spec(name: str, net: Stack, settings: Settings) -> ModelSpec:
    return ModelSpec(name, tuple(net), numbered(settings.classes), size=(416, 416))
