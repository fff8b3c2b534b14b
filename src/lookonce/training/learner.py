"""One step of learning: network, loss, optimiser, and the running average of the weights."""

import copy
import math
from typing import Any

import torch
from torch import Tensor

from lookonce.errors import LookonceError
from lookonce.models.hardware import Hardware
from lookonce.models.heads import Labels
from lookonce.models.model import Model, as_input
from lookonce.training.recipe import Recipe

_MAX_GRADIENT_NORM = 10.0
_WEIGHT_DECAY = {"adamw": 0.05, "adam": 0.0, "sgd": 5e-4}
_FULL_RATE_INPUTS = 256
_FULL_RATE_BARE_INPUTS = 64  # for a layer with no batch norm
_AVERAGE_EVERY = 4  # steps; averaging reads and writes every weight


class Learner:
    def __init__(self, model: Model, loss_settings: Any, recipe: Recipe, hardware: Hardware) -> None:
        self.model = hardware.place(model).train()
        self._average = copy.deepcopy(self.model).eval().requires_grad_(False)
        self._loss_settings, self.hardware = loss_settings, hardware
        self._optimizer = _optimizer(self.model, recipe)
        self._steps = self._averaged_at = 0

    def step(self, pixels: Tensor, labels: Labels, lr_factor: float) -> dict[str, float]:
        """Learn from one batch, and return its loss terms."""
        device = self.hardware.device
        with self.hardware.autocast():
            raw = self.model(as_input(pixels.to(device), self.hardware.dtype))
        terms = self.model.head.loss(raw, labels.to(device), self._loss_settings)
        stacked = torch.stack(list(terms.values()))
        stacked.sum().backward()
        norm = torch.nn.utils.clip_grad_norm_(self.model.parameters(), _MAX_GRADIENT_NORM, foreach=True)
        if not (norm + stacked.sum()).isfinite():
            raise LookonceError(f"the loss stopped being finite at step {self._steps + 1}; try a lower --lr")
        for group in self._optimizer.param_groups:
            group["lr"] = group["peak_lr"] * lr_factor
        self._optimizer.step()
        self._optimizer.zero_grad()
        self._steps += 1
        if self._steps % _AVERAGE_EVERY == 0:
            self.averaged()
        return dict(zip(terms, stacked.tolist(), strict=True))

    def averaged(self) -> Model:
        """The weights averaged over about the last twentieth of the steps so far. This is what is scored and saved."""
        if self._steps > self._averaged_at:
            decay = min(0.9995, self._steps / (self._steps + 20)) ** (self._steps - self._averaged_at)
            old, new = self._average.state_dict(), self.model.state_dict()
            names = self.model.spec.tensors
            torch._foreach_lerp_([old[name] for name in names], [new[name] for name in names], 1 - decay)
            self._averaged_at = self._steps
        return self._average


def _rate_scale(name: str, weight: Tensor, model: Model) -> float:
    """Adam moves every weight by about the same amount, so a wide layer's output changes faster than a narrow one's.

    Scaling the rate by width lets one setting serve both a 3×3×3 filter and YOLOv1's layer of 50,176 inputs. Batch norm
    cancels the part of the change that all pixels share, which is most of it, so those layers are slowed less.
    """
    inputs = weight.shape[-1] if weight.ndim == 3 else weight[0].numel()
    normalised = f"layers.{name.split('.')[1]}.norm.weight" in model.spec.tensors
    return min(1, math.sqrt(_FULL_RATE_INPUTS / inputs) if normalised else _FULL_RATE_BARE_INPUTS / inputs)


def _optimizer(model: Model, recipe: Recipe) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for name, parameter in model.named_parameters():
        is_filter = parameter.ndim > 1 and name.endswith("weight")
        scale = _rate_scale(name, parameter, model) if is_filter and recipe.optimizer != "sgd" else 1
        groups.setdefault((scale, _WEIGHT_DECAY[recipe.optimizer] if is_filter else 0), []).append(parameter)
    settings = [
        {"params": parameters, "peak_lr": scale * recipe.peak_lr, "weight_decay": decay}
        for (scale, decay), parameters in groups.items()
    ]
    if recipe.optimizer == "sgd":
        return torch.optim.SGD(settings, momentum=0.9, nesterov=True, fused=True)
    return torch.optim.AdamW(settings, betas=(0.9, 0.99), fused=True)
