"""Prediction in PyTorch, on any of its devices."""

from collections.abc import Callable
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray

from lookonce.boxes import Floats
from lookonce.checkpoint import Checkpoint
from lookonce.images import Pixels
from lookonce.models.hardware import Hardware, choose_hardware
from lookonce.models.model import Model, Predictor


class TorchEngine:
    def __init__(
        self, model: Model, hardware: Hardware, features: Callable[[Pixels], NDArray[np.int8]] | None = None
    ) -> None:
        """`features` stands in for a frozen backbone, from a cache."""
        self._features = features
        # Evaluation mode makes batch norm use its stored statistics, and turns dropout off.
        self._predictor = Predictor(hardware.place(model)).eval()
        self._hardware = hardware

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, device: str | None, precision: str | None) -> Self:
        return cls(Model.from_checkpoint(checkpoint), choose_hardware(device, precision))

    def __call__(self, pixels: Pixels) -> tuple[Floats, Floats]:
        with torch.inference_mode(), self._hardware.autocast():
            arrays = [pixels] if self._features is None else [pixels, np.stack(list(map(self._features, pixels)))]
            boxes, scores = self._predictor(*(torch.tensor(array, device=self._hardware.device) for array in arrays))
        return boxes.cpu().numpy(), scores.cpu().numpy()

    def __str__(self) -> str:
        return f"PyTorch, {self._hardware}"
