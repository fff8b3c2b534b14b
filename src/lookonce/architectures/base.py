"""`base`: a frozen DINOv2-small under a small dense head.

The transformer knows what is where, to within a patch of 16 pixels. The head widens its view, doubles its resolution,
and adds a few convolutions on the picture itself, which know exactly where the edges are.
"""

from dataclasses import replace

from lookonce.architectures.stack import DenseSettings, Stack
from lookonce.layer_specs import Conv, Dinov2, Picture, PixelShuffle, Route, Shortcut, Upsample
from lookonce.spec import ModelSpec

_WIDTH, _FINE = 96, 64  # at strides 16 and 32, and at stride 8


def base(settings: DenseSettings) -> ModelSpec:
    net = Stack("relu")
    backbone = net.add(Dinov2(taps=(4, 8, 12)))
    # The backbone's features already separate most classes linearly, so this one layer learns them in a few steps.
    probe = net.add(Conv(settings.classes, activation="linear"))

    net.add(Route((backbone,)))
    tokens = net.conv(2 * _WIDTH, 1)
    net.conv(_WIDTH, 1)
    stride_16 = net.residuals(_WIDTH, 1)

    net.conv(_WIDTH, 3, stride=2)
    net.residuals(_WIDTH, 2)
    net.attention(_WIDTH)
    net.add(Upsample())
    net.add(Shortcut(stride_16))
    net.add(Route((tokens, net.residuals(_WIDTH, 1))))
    net.conv(4 * _FINE, 1)
    stride_8 = net.add(PixelShuffle())

    net.add(Picture())
    net.add(Conv(32, size=4, stride=4, batch_normalize=True, activation="relu"))
    net.conv(_FINE, 3, stride=2)
    net.add(Shortcut(stride_8))
    net.residuals(_FINE, 1)

    spec = net.with_dense_head("base", settings.classes, probe)
    return replace(spec, frozen=(f"layers.{backbone}.",), cached_layer=backbone)
