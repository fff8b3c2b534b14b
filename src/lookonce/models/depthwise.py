"""Depthwise convolutions that stay fast on a CPU, in two cases where PyTorch's own do not.

With oneDNN, a strided layer's input gradient takes a hundred times as long as its output. The same gradient is a
stride-1 convolution of the output's gradient, spread out with zeros, and that has a fast kernel.

Without oneDNN, as on Apple's processors, PyTorch runs one convolution for each channel. It is much faster to take all
channels at once, and add up a shifted copy of the input for each position in the filter.
"""

from itertools import product
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.grad import conv2d_weight


class Conv2d(nn.Conv2d):
    def forward(self, x: Tensor) -> Tensor:
        depthwise = 1 < self.groups == self.in_channels == self.out_channels
        if not depthwise or x.device.type != "cpu" or torch.jit.is_tracing():  # type: ignore[attr-defined]
            return super().forward(x)
        if not (torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled):
            padded = functional.pad(x.float(), [int(self.padding[0])] * 4)
            y = _ShiftAndAdd.apply(padded, self.weight, self.stride[0])
            return (y if self.bias is None else y + self.bias[:, None, None]).to(x.dtype)
        strided = self.stride[0] > 1 and self.kernel_size[0] == 2 * int(self.padding[0]) + 1
        if strided and self.bias is None and x.requires_grad:
            return _Strided.apply(x, self.weight.to(x.dtype), self.stride[0])
        return super().forward(x)


class _Strided(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, stride: int) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.stride = stride
        return functional.conv2d(x, weight, None, stride, weight.shape[-1] // 2, 1, len(weight))

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), dy, stride = ctx.saved_tensors, gradients[0].to(ctx.saved_tensors[0].dtype), ctx.stride
        padding, groups = weight.shape[-1] // 2, len(weight)
        spread = torch.zeros_like(x)
        spread[:, :, ::stride, ::stride] = dy
        dx = functional.conv2d(spread, weight.flip(2, 3), None, 1, padding, 1, groups)
        if not ctx.needs_input_grad[1]:
            return dx, None, None
        return dx, conv2d_weight(x, weight.shape, dy, stride, padding, 1, groups), None


class _ShiftAndAdd(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, stride: int) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.stride = stride
        shifted, taps = _shifted(x, weight.shape[-1], stride), _taps(weight)
        y = shifted[0] * taps[0]
        for view, tap in zip(shifted[1:], taps[1:], strict=True):
            y.addcmul_(view, tap)
        return y

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), dy = ctx.saved_tensors, gradients[0]
        size, dx = weight.shape[-1], torch.zeros_like(x)
        for view, tap in zip(_shifted(dx, size, ctx.stride), _taps(weight), strict=True):
            view.addcmul_(dy, tap)
        if not ctx.needs_input_grad[1]:
            return dx, None, None
        sums = [(view * dy).sum((0, 2, 3)) for view in _shifted(x, size, ctx.stride)]
        return dx, torch.stack(sums, 1).view_as(weight), None


def _shifted(x: Tensor, size: int, stride: int) -> list[Tensor]:
    """For each position in the filter, row by row, a view of the values of `x` that it multiplies."""
    windows = x.unfold(2, size, stride).unfold(3, size, stride)
    return [windows[..., row, column] for row, column in product(range(size), repeat=2)]


def _taps(weight: Tensor) -> Tensor:
    """[positions, channels, 1, 1], with each position's channels side by side in memory."""
    return weight.flatten(1).T.contiguous()[:, :, None, None]
