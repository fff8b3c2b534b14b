"""Choosing a PyTorch device, and the precision that is fastest on it."""

from dataclasses import dataclass

import torch

from lookonce.errors import LookonceError
from lookonce.models.model import Model


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype  # of the network; boxes, losses and stored weights are always float32

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16)

    def place(self, model: Model) -> Model:
        return model.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def __str__(self) -> str:
        return f"{self.device}, {str(self.dtype).removeprefix('torch.')}"


def choose_hardware(device: str | None = None, precision: str | None = None) -> Hardware:
    try:
        chosen = torch.device(device or "cpu")
        torch.zeros(1, device=chosen).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise LookonceError(f"device {device} cannot be used: {str(error).splitlines()[0]}") from None
    if precision is None:
        # Without these instructions bfloat16 is emulated, and slower than float32.
        precision = "bfloat16" if chosen.type == "cpu" and torch.cpu._is_avx512_bf16_supported() else "float32"
    if precision not in ("float32", "bfloat16"):
        raise LookonceError(f"precision {precision} should be float32 or bfloat16")
    return Hardware(chosen, getattr(torch, precision))
