"""`base`: a frozen DINOv2-small under a small dense head.

The transformer knows what is where, to within a patch of 16 pixels. The head widens its view, doubles its resolution,
and adds a few convolutions on the picture itself, which know exactly where the edges are.
"""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from lookonce.layers import Conv, Dense, Dinov2, Picture, PixelShuffle, Route, Shortcut, Upsample
from lookonce.names import MAX_CLASSES, numbered
from lookonce.networks.stack import Stack
from lookonce.spec import ModelSpec, Nms


@dataclass(frozen=True)
class Settings:
    classes: Annotated[int, Meta(ge=1, le=MAX_CLASSES)] = 80
    width: Annotated[int, Meta(ge=8, le=512)] = 96  # of the head at strides 16 and 32


_FINE = 64  # width at stride 8


def base(settings: Settings) -> ModelSpec:
    net, width = Stack("relu"), settings.width
    net.add(Dinov2(taps=(4, 8, 12)))
    tokens = net.conv(2 * width, 1)
    net.conv(width, 1)
    stride_16 = _residuals(net, width, 1)

    net.conv(width, 3, stride=2)
    _residuals(net, width, 2)
    net.add(Upsample())
    net.add(Shortcut(stride_16))
    net.add(Route((tokens, _residuals(net, width, 1))))
    net.conv(4 * _FINE, 1)
    stride_8 = net.add(PixelShuffle())

    net.add(Picture())
    net.add(Conv(32, size=4, stride=4, batch_normalize=True, activation="relu"))
    net.conv(_FINE, 3, stride=2)
    net.add(Shortcut(stride_8))
    _residuals(net, _FINE, 1)

    output = Dense(settings.classes)
    net.add(Conv(output.channels, activation="linear"))
    net.add(output)
    return ModelSpec("base", tuple(net), numbered(settings.classes), size=(416, 416), nms=Nms("vote", iou=0.6))


def _residuals(net: Stack, width: int, count: int) -> int:
    for _ in range(count):
        net.add(Shortcut(net.conv(width, 3) - 1))
    return len(net) - 1
