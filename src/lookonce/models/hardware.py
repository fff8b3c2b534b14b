"""Choosing a PyTorch device, and the precision that is fastest on it."""

import os
from dataclasses import dataclass

import torch
from torch import Tensor

from lookonce.errors import LookonceError
from lookonce.models.model import Model
from lookonce.settings import check_precision


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype  # of the network; boxes, losses and stored weights are always float32

    @property
    def is_cuda(self) -> bool:
        return self.device.type == "cuda"

    def autocast(self) -> torch.autocast:
        reduced = self.dtype != torch.float32
        # A CUDA graph must record each cast of the weights, so none is cached.
        return torch.autocast(self.device.type if reduced else "cpu", self.dtype if reduced else None, reduced, False)

    def place(self, model: Model) -> Model:
        return model.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def send(self, tensor: Tensor) -> Tensor:
        """To the device. From pinned memory, a copy to a GPU does not make the host wait."""
        if not self.is_cuda:
            return tensor.to(self.device)
        with torch.cuda.device(self.device):  # a new thread starts on the first GPU
            return tensor.pin_memory().to(self.device, non_blocking=True)

    def __str__(self) -> str:
        return f"{self.device}, {str(self.dtype).removeprefix('torch.')}"


def choose_hardware(device: str | None = None, precision: str | None = None) -> Hardware:
    """Under torchrun, each process on a machine takes a GPU of its own."""
    check_precision(precision)
    try:
        chosen = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        if chosen.type == "cuda" and chosen.index is None:
            chosen = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.zeros(1, device=chosen).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0]
        raise LookonceError(f"device {device or 'cuda'} cannot be used: {reason}; --device cpu always works") from None
    if chosen.type == "cuda":
        torch.cuda.set_device(chosen)
    return Hardware(chosen, getattr(torch, precision) if precision else _fastest_dtype(chosen))


def _fastest_dtype(device: torch.device) -> torch.dtype:
    """Without instructions for it, a 16-bit type is emulated, and slower than float32."""
    if device.type == "cuda":
        generation = torch.cuda.get_device_capability(device)[0]
        return torch.bfloat16 if generation >= 8 else torch.float16 if generation == 7 else torch.float32
    return torch.bfloat16 if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() else torch.float32
