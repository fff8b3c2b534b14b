"""Prediction in PyTorch, on any of its devices."""

import weakref
from collections.abc import Callable
from contextlib import ExitStack
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lookonce.boxes import Floats
from lookonce.checkpoint import Checkpoint
from lookonce.images import Pixels
from lookonce.inference.engine import Candidates, Engine
from lookonce.models.hardware import Hardware, choose_hardware
from lookonce.models.model import Model, Predictor
from lookonce.models.threads import sharing_the_processor, thread_count

_DEVICE_BATCH, _DEVICE_BATCH_VALUES = 32, 400_000_000  # pictures in a call, and their activations in all


class TorchEngine(Engine):
    side_by_side = False

    def __init__(
        self, model: Model, hardware: Hardware, features: Callable[[Pixels], NDArray[np.int8]] | None = None
    ) -> None:
        """`features` stands in for a frozen backbone, from a cache."""
        self._features = features
        # Evaluation mode makes batch norm use its stored statistics, and turns dropout off.
        with hardware.exclusive():
            self._predictor = Predictor(hardware.place(model)).eval()
        self._hardware = hardware
        if hardware.device.type != "cpu":
            self.batch = int(np.clip(_DEVICE_BATCH_VALUES // model.spec.activations, 1, _DEVICE_BATCH))

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, device: str | None, precision: str | None) -> Self:
        engine = cls(Model.from_checkpoint(checkpoint).fused(), choose_hardware(device, precision))
        if engine._hardware.device.type == "cpu":
            torch.set_num_threads(thread_count())
            for_its_lifetime = ExitStack()
            for_its_lifetime.enter_context(sharing_the_processor())
            weakref.finalize(engine, for_its_lifetime.close)
        return engine

    def __call__(self, pixels: Pixels, busy: bool = False) -> tuple[Floats, Floats]:
        with self._hardware.exclusive():
            boxes, scores = self._predict(pixels)
            return boxes.cpu().numpy(), scores.cpu().numpy()

    def candidates(self, pixels: Pixels, floor: float, busy: bool = False) -> list[Candidates]:
        """The threshold is applied on the device, so that only the few boxes above it travel back."""
        with self._hardware.exclusive():
            boxes, scores = self._predict(pixels)
            image, row, class_id = (scores > floor).nonzero(as_tuple=True)
            on_device = image, boxes[image, row], scores[image, row, class_id], class_id, row
            images, *columns = (each.cpu().numpy() for each in on_device)
        starts = np.searchsorted(images, np.arange(1, len(pixels)))
        return list(map(Candidates, *(np.split(column, starts) for column in columns), strict=True))

    def __str__(self) -> str:
        return f"PyTorch, {self._hardware}"

    def _predict(self, pixels: Pixels) -> tuple[Tensor, Tensor]:
        arrays = [pixels] if self._features is None else [pixels, self._features(pixels)]
        with torch.inference_mode(), self._hardware.autocast():
            return self._predictor(*(self._hardware.send(torch.tensor(array)) for array in arrays))
