"""One step of learning: network, loss, optimiser, and the running average of the weights."""

import copy
from typing import Any

import torch

from lookonce.errors import LookonceError
from lookonce.models.hardware import Hardware
from lookonce.models.model import Model, as_input
from lookonce.training.batches import Batch
from lookonce.training.optimizers import optimizers_for
from lookonce.training.recipe import Recipe

_MAX_GRADIENT_NORM = 10.0
_AVERAGE_EVERY = 4  # steps; averaging reads and writes every weight


class Learner:
    def __init__(self, model: Model, loss_settings: Any, recipe: Recipe, hardware: Hardware) -> None:
        self.model = hardware.place(model).train()
        self._average = copy.deepcopy(self.model).eval().requires_grad_(False)
        self._loss_settings, self.hardware = loss_settings, hardware
        self._trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        self._optimizers = optimizers_for(self.model, recipe, hardware)
        names = [
            name for name in model.spec.tensors if not (model.spec.frozen_backbone and name.startswith("layers.0."))
        ]
        states = self._average.state_dict(), self.model.state_dict()
        self._averaged_and_current = [[state[name] for name in names] for state in states]
        # A head on cached features sees few different views, and a longer average keeps it from fitting them too well.
        self._windows = 5 if model.spec.frozen_backbone else 20
        self._steps = self._averaged_at = 0

    def step(self, batch: Batch, lr_factor: float) -> dict[str, float]:
        """Learn from one batch, and return its loss terms."""
        device = self.hardware.device
        features = None if batch.features is None else batch.features.to(device)
        with self.hardware.autocast():
            raw = self.model(as_input(batch.pixels.to(device), self.hardware.dtype), features)
        terms = self.model.head.loss(raw, batch.labels.to(device), self._loss_settings)
        stacked = torch.stack(list(terms.values()))
        stacked.sum().backward()
        norm = torch.nn.utils.clip_grad_norm_(self._trained, _MAX_GRADIENT_NORM, foreach=True)
        if not (norm + stacked.sum()).isfinite():
            raise LookonceError(f"the loss stopped being finite at step {self._steps + 1}; try a lower --lr")
        for optimizer in self._optimizers:
            for group in optimizer.param_groups:
                group["lr"] = group["peak_lr"] * lr_factor
            optimizer.step()
            optimizer.zero_grad()
        self._steps += 1
        if self._steps % _AVERAGE_EVERY == 0:
            self.averaged()
        return dict(zip(terms, stacked.tolist(), strict=True))

    def averaged(self) -> Model:
        """The weights averaged over the latest part of the steps so far. This is what is scored and saved."""
        if self._steps > self._averaged_at:
            decay = min(0.9995, self._steps / (self._steps + self._windows)) ** (self._steps - self._averaged_at)
            average, current = self._averaged_and_current
            torch._foreach_lerp_(average, current, 1 - decay)
            self._averaged_at = self._steps
        return self._average
