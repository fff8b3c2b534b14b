"""One module for each kind of layer record. Maps are [batch, channels, height, width] throughout."""

import math
from collections import OrderedDict
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from lookonce import layer_specs
from lookonce.layer_specs import Activation, Layer, Shape
from lookonce.models.depthwise import Conv2d
from lookonce.models.dinov2 import Dinov2, attend
from lookonce.models.norm import BatchNorm

_ACTIVATIONS: dict[Activation, Callable[[], nn.Module]] = {
    "linear": nn.Identity,
    "leaky": lambda: nn.LeakyReLU(0.1, inplace=True),
    "relu": lambda: nn.ReLU(inplace=True),
    "relu6": nn.ReLU6,
    "logistic": nn.Sigmoid,
    "swish": nn.SiLU,
    "mish": nn.Mish,
}


def build(layer: Layer, x: Shape) -> nn.Module:
    """The module for `layer`, whose input has shape `x`. It takes the outputs that `layer.reads` names."""
    match layer:
        case layer_specs.Conv():
            bias = not layer.batch_normalize
            kind = Conv2d if layer.groups > 1 else nn.Conv2d
            conv = kind(x.channels, layer.filters, layer.size, layer.stride, layer.padding, 1, layer.groups, bias)
            return _unit(layer, conv=conv)
        case layer_specs.Connected():
            linear = nn.Linear(x.values, layer.filters, bias=not layer.batch_normalize)
            return _unit(layer, flatten=nn.Flatten(), linear=linear, unflatten=nn.Unflatten(1, (layer.filters, 1, 1)))
        case layer_specs.Local():
            return Local(layer, x)
        case layer_specs.MaxPool():
            return MaxPool(layer)
        case layer_specs.AvgPool():
            return nn.AdaptiveAvgPool2d(1)
        case layer_specs.Dropout():
            return Dropout(layer.probability)
        case layer_specs.Upsample():
            return nn.Upsample(scale_factor=layer.stride, mode="nearest")
        case layer_specs.Reorg():
            return Reorg(layer)
        case layer_specs.Route():
            return Route(layer)
        case layer_specs.Shortcut():
            return Shortcut(layer)
        case layer_specs.ScaleChannels():
            return ScaleChannels(layer)
        case layer_specs.Dinov2():
            return Dinov2(layer)
        case layer_specs.Attention():
            return Attention()
        case layer_specs.Dense() if layer.probe is not None:
            return AddProbe(layer.classes)
        case layer_specs.PixelShuffle():
            return nn.PixelShuffle(2)
        case layer_specs.Centre():
            return Centre()
        case layer_specs.Picture() | layer_specs.Output():
            return nn.Identity()  # these only mark a map: the input, or an output for the head to interpret


def _unit(layer: layer_specs.Conv | layer_specs.Connected, **parts: nn.Module) -> nn.Sequential:
    if layer.batch_normalize:
        parts["norm"] = BatchNorm(layer.filters)
    return nn.Sequential(OrderedDict(**parts, activation=_ACTIVATIONS[layer.activation]()))


class Attention(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        batch, _, rows, columns = x.shape
        tokens = x.permute(0, 2, 3, 1).flatten(1, 2)
        return attend(tokens, layer_specs.Attention.HEAD).reshape(batch, rows, columns, -1).permute(0, 3, 1, 2)


class Centre(nn.Module):
    mean: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(layer_specs.Centre.MEAN).view(-1, 1, 1), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        mean = self.mean.to(x.dtype)
        if self.training:  # PyTorch takes channels-last values three at a time, unless the mean is as long as a row
            mean = mean.expand(1, -1, 1, x.shape[3]).contiguous(memory_format=torch.channels_last)
        return x - mean


class AddProbe(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.classes = classes

    def forward(self, x: Tensor, probe: Tensor) -> Tensor:
        logits = x[:, -self.classes :] + functional.interpolate(probe.float(), scale_factor=2.0, mode="bilinear")
        return torch.cat([x[:, : -self.classes].float(), logits], 1)


class Local(nn.Module):
    def __init__(self, layer: layer_specs.Local, x: Shape) -> None:
        super().__init__()
        shapes = layer.parameters(x)
        bound = 1 / math.sqrt(shapes["weight"][-1])
        self.weight = nn.Parameter(torch.empty(shapes["weight"]).uniform_(-bound, bound))  # [position, out, in·k·k]
        self.bias = nn.Parameter(torch.zeros(shapes["bias"]))
        self.unfold = nn.Unfold(layer.size, padding=layer.pad, stride=layer.stride)
        self.activation = _ACTIVATIONS[layer.activation]()

    def forward(self, x: Tensor) -> Tensor:
        windows = self.unfold(x).permute(2, 1, 0)  # [position, in·k·k, batch]
        y = (self.weight @ windows).permute(2, 1, 0)
        return self.activation(y.reshape(-1, *self.bias.shape) + self.bias)


class MaxPool(nn.Module):
    """Pads by size − 1 in all, the smaller half at the left and top."""

    def __init__(self, layer: layer_specs.MaxPool) -> None:
        super().__init__()
        self.size, self.stride = layer.size, layer.stride

    def forward(self, x: Tensor) -> Tensor:
        before = (self.size - 1) // 2
        # Only the padding that the last window reaches is needed, and often that is no more than `before`.
        below, right = (self.size - 1 - before - (side - 1) % self.stride for side in x.shape[2:])
        if max(below, right) <= before:
            return functional.max_pool2d(x, self.size, self.stride, before)
        after = self.size - 1 - before
        if self.stride == 1:  # the same without a map that holds −inf, which int8 cannot
            return functional.max_pool2d(x, self.size, 1, after)[:, :, 1:, 1:]
        return functional.max_pool2d(functional.pad(x, (before, after) * 2, value=-math.inf), self.size, self.stride)


class Dropout(nn.Dropout):
    """PyTorch draws a random number for each value, one at a time. Here each 64-bit draw decides four."""

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.p:
            return x
        draws = torch.empty(-(-x.numel() // 4), dtype=torch.int64, device=x.device).random_(-(2**63), None)
        kept = draws.view(torch.int16)[: x.numel()] >= round(self.p * 65535) - 32768
        return x * kept.to(x.dtype).view(x.permute(0, 2, 3, 1).shape).permute(0, 3, 1, 2) / (1 - self.p)


class Reorg(nn.Module):
    """Darknet's way of trading pixels for channels, which is not `pixel_unshuffle`."""

    def __init__(self, layer: layer_specs.Reorg) -> None:
        super().__init__()
        self.stride = layer.stride

    def forward(self, x: Tensor) -> Tensor:
        s, (_, channels, height, width) = self.stride, x.shape
        x = x.reshape(-1, channels // s**2, height, s, width, s).permute(0, 3, 5, 1, 2, 4)
        return x.reshape(-1, channels * s**2, height // s, width // s)


class Route(nn.Module):
    def __init__(self, layer: layer_specs.Route) -> None:
        super().__init__()
        self.groups, self.group = layer.groups, layer.group_id

    def forward(self, *inputs: Tensor) -> Tensor:
        parts = [x.chunk(self.groups, 1)[self.group] if self.groups > 1 else x for x in inputs]
        return torch.cat(parts, 1) if len(parts) > 1 else parts[0]


class Shortcut(nn.Module):
    def __init__(self, layer: layer_specs.Shortcut) -> None:
        super().__init__()
        self.activation = _ACTIVATIONS[layer.activation]()

    def forward(self, x: Tensor, earlier: Tensor) -> Tensor:
        missing = x.shape[1] - earlier.shape[1]
        if missing > 0:
            earlier = functional.pad(earlier, (0, 0, 0, 0, 0, missing))
        return self.activation(x + (earlier[:, :missing] if missing < 0 else earlier))


class ScaleChannels(nn.Module):
    def __init__(self, layer: layer_specs.ScaleChannels) -> None:
        super().__init__()
        self.activation = _ACTIVATIONS[layer.activation]()

    def forward(self, gains: Tensor, earlier: Tensor) -> Tensor:
        return self.activation(gains * earlier)
