"""A strided depthwise convolution whose backward pass stays fast on a CPU.

PyTorch takes a hundred times as long for such a layer's input gradient as for its output. The same gradient is a
stride-1 convolution of the output's gradient, spread out with zeros, and that has a fast kernel.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.grad import conv2d_weight


class Conv2d(nn.Conv2d):
    def forward(self, x: Tensor) -> Tensor:
        depthwise = 1 < self.groups == self.in_channels == self.out_channels and self.bias is None
        strided = self.stride[0] > 1 and self.kernel_size[0] == 2 * int(self.padding[0]) + 1
        if depthwise and strided and x.requires_grad and x.device.type == "cpu":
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
