"""Muon (Jordan et al., 2024): momentum whose step is made orthogonal, so that every direction learns at one rate.

PyTorch has one, but it takes only matrices and treats them one at a time. This takes filters, and stacks those of one
shape, because a small head's step is otherwise mostly overhead.
"""

from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.9
_ITERATIONS = 4
_A, _B, _C = 3.4445, -4.775, 2.0315  # of the odd polynomial that takes every singular value towards 1


class Muon(torch.optim.Optimizer):
    def __init__(self, filters: list[tuple[Tensor, float]], dtype: torch.dtype, weight_decay: float) -> None:
        """`filters` are channels-last, each with its peak rate. Each group needs `lr` by the time of a step."""
        alike: dict[tuple[torch.Size, float], list[Tensor]] = {}
        for weight, rate in filters:
            alike.setdefault((weight.shape, rate), []).append(weight)
        groups = [{"params": weights, "peak_lr": rate} for (_, rate), weights in alike.items()]
        super().__init__(groups, {"weight_decay": weight_decay})
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            gradient = torch.stack([_matrix(weight.grad) for weight in group["params"]])
            state = self.state[group["params"][0]]
            if not state:
                state["momentum"] = torch.zeros_like(gradient)
            ahead = gradient.lerp_(state["momentum"].lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)
            for weight, update in zip(group["params"], _orthogonal(ahead, self._dtype), strict=True):
                _matrix(weight).mul_(1 - group["lr"] * group["weight_decay"]).add_(update, alpha=-group["lr"])


def _matrix(weight: Tensor) -> Tensor:
    return weight.permute(0, 2, 3, 1).view(len(weight), -1)


def _orthogonal(matrices: Tensor, dtype: torch.dtype) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:  # the same result, through the smaller Gram matrix
        return _orthogonal(matrices.mT, dtype).mT
    x = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)).to(dtype)
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=_B, alpha=_C), x, beta=_A)
    return x
