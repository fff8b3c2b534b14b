"""`nano`: MobileNetV4-Conv-Small (Qin et al., 2024) under the dense head. It takes 2.3 GFLOPs at 416."""

from dataclasses import replace

from msgspec import structs

from lookonce.architectures.stack import DenseSettings, Stack
from lookonce.layer_specs import Activation, Centre, Conv, PixelShuffle, Route, Shortcut, Upsample
from lookonce.spec import ModelSpec

_WIDTH, _FINE = 128, 64  # at strides 16 and 32, and at stride 8

_STEM = (32, 3, 2), (32, 3, 2), (32, 1, 1), (96, 3, 2), (64, 1, 1)  # filters, size, stride
# For each block: the first depthwise filter's size, the inner width, and the second's size. A size of 0 is no filter.
_TO_STRIDE_16 = (5, 192, 5), *[(0, 192, 3)] * 4, (3, 384, 0)
_TO_STRIDE_32 = (3, 576, 3), (5, 512, 5), (0, 512, 5), (0, 384, 5), (0, 512, 3), (0, 512, 3)


def nano(settings: DenseSettings) -> ModelSpec:
    net = Stack("relu")
    net.add(Centre())
    *_, stride_8 = (net.conv(*unit) for unit in _STEM)
    stride_16 = _stage(net, 64, 96, _TO_STRIDE_16)
    # The large maps would take half of a training step. Their layers are never trained, so they need no batch norm.
    for index in range(1, stride_8 + 4):
        net[index] = structs.replace(net[index], batch_normalize=False)
    _stage(net, 96, 128, _TO_STRIDE_32)
    backbone = net.conv(960, 1) + 1
    # The 5×5 filters are frozen too, because their gradient is slow on a CPU.
    convs = [(index, layer) for index, layer in enumerate(net) if isinstance(layer, Conv)]
    frozen = tuple(f"layers.{index}.conv." for index, conv in convs if not conv.batch_normalize or conv.size > 3)

    net.conv(_WIDTH, 1)
    net.residuals(_WIDTH, 1)
    net.attention(_WIDTH)
    from_above = net.add(Upsample())
    net.add(Route((stride_16,)))
    net.conv(_WIDTH, 1)
    net.add(Shortcut(from_above))
    middle = net.residuals(_WIDTH, 2)
    probe = net.add(Conv(settings.classes, activation="linear"))

    net.add(Route((middle,)))
    net.conv(4 * _FINE, 1)
    from_above = net.add(PixelShuffle())
    net.add(Route((stride_8,)))
    net.conv(_FINE, 3)
    net.add(Shortcut(from_above))
    net.residuals(_FINE, 1)

    spec = net.with_dense_head("nano", settings.classes, probe)
    return replace(spec, backbone=backbone, frozen=frozen)


def _stage(net: Stack, inputs: int, width: int, blocks: tuple[tuple[int, int, int], ...]) -> int:
    """Inverted bottlenecks. The first halves the map, and the others are residual."""

    def depthwise(channels: int, size: int, stride: int, activation: Activation) -> None:
        if size:
            net.add(Conv(channels, size, stride, size // 2, channels, batch_normalize=True, activation=activation))

    for index, (first, inner, second) in enumerate(blocks):
        start = len(net) - 1
        depthwise(width if index else inputs, first, 1, "linear")
        net.conv(inner, 1)
        depthwise(inner, second, 1 if index else 2, "relu")
        net.add(Conv(width, batch_normalize=True, activation="linear"))
        if index:
            net.add(Shortcut(start))
    return len(net) - 1
