"""Batch norm whose backward pass stays fast for narrow layers in bfloat16 on a CPU.

PyTorch's channels-last kernel takes 32 channels at a time and the remainder one by one, so yolov3-tiny's 16-channel
first layer alone costs a quarter of a training step. In channels-last memory, [N, 16, H, W] is also a tensor of 32
channels and half the pixels. The backward pass here works on that view, and gives the same gradients.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn

_LANES = 32


class BatchNorm(nn.BatchNorm2d):
    def forward(self, x: Tensor) -> Tensor:
        fold = _LANES // math.gcd(self.num_features, _LANES)
        slow = self.training and fold > 1 and x.dtype == torch.bfloat16 and x.device.type == "cpu"
        if slow and x.numel() % (self.num_features * fold) == 0 and x.is_contiguous(memory_format=torch.channels_last):
            return _FoldedBackward.apply(x, self.weight, self.bias, self, fold)
        return super().forward(x)


class _FoldedBackward(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, norm: Any, fold: int) -> Tensor:
        y, mean, inverse_std = torch.native_batch_norm(
            x, weight, bias, norm.running_mean, norm.running_var, True, norm.momentum, norm.eps
        )
        ctx.save_for_backward(x, weight, mean, inverse_std)
        ctx.fold = fold
        return y

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        x, *statistics = ctx.saved_tensors
        batch, channels, height, width = x.shape
        weight, mean, inverse_std = (values.repeat(ctx.fold) for values in statistics)
        x, dy = (each.permute(0, 2, 3, 1).reshape(-1, channels * ctx.fold) for each in (x, gradients[0]))

        _, *sums = torch.ops.aten.native_batch_norm_backward(
            dy, x, weight, None, None, mean, inverse_std, True, 0.0, [False, True, True]
        )
        d_weight, d_bias = (each.view(ctx.fold, channels).sum(0) for each in sums)
        # dx = gain * (dy - mean(dy) - normalised x * mean(dy * normalised x)). The part that is linear in x is a
        # batch norm with fixed statistics, whose kernel keeps the per-channel numbers in float32.
        gain = weight * inverse_std
        slope, shift = (-gain * each.repeat(ctx.fold) / (batch * height * width) for each in (d_weight, d_bias))
        dx = nn.functional.batch_norm(x, mean, inverse_std**-2, slope, shift, eps=1e-30).addcmul_(dy, gain.to(dy.dtype))
        return dx.view(batch, height, width, channels).permute(0, 3, 1, 2), d_weight, d_bias, None, None
