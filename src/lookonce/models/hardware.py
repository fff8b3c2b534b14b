"""Choosing a PyTorch device, and the precision that is fastest on it."""

import logging
import os
import re
import threading
import warnings
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor

from lookonce.errors import LookonceError
from lookonce.machine import cuda_is_installed, has_native_bfloat16
from lookonce.models.model import Model
from lookonce.settings import check_precision

log = logging.getLogger(__name__)

_MPS_LOCK = threading.RLock()
# The Volta and Turing cards that have tensor cores. The others, such as the GTX 16 series, give NaN in float16.
_TENSOR_CORES = re.compile(r"RTX|V100|TITAN V|\bT4G?\b")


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

    def exclusive(self) -> AbstractContextManager[object]:
        """Hold this around work on the device that another thread may overlap. Two threads on MPS abort the process."""
        return _MPS_LOCK if self.device.type == "mps" else nullcontext()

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
    check_precision(precision)
    device = device or default_device()
    if problem := _problem_with(device):
        raise LookonceError(f"device {device} cannot be used: {problem}; --device cpu always works")
    chosen = _indexed(device)
    if chosen.type == "cuda":
        torch.cuda.set_device(chosen)
    return Hardware(chosen, getattr(torch, precision) if precision else _fastest_dtype(chosen))


@cache
def default_device() -> str:
    """CUDA if it works. Otherwise the CPU, with a line that says why if the machine has a GPU."""
    if not (cuda_is_installed() or torch.version.hip):  # PyTorch's builds for AMD cards call them "cuda" too
        return "cpu"
    with warnings.catch_warnings(record=True, action="always") as caught:  # PyTorch's own take many lines
        if not torch.cuda.is_available():
            if not caught:  # there is a driver, but no card that this process may use
                return "cpu"
            problem = _first_sentence(caught[0].message)
        elif "LOCAL_RANK" in os.environ or not (problem := _problem_with("cuda")):
            return "cuda"  # under torchrun a failure is an error, so that no process is left alone on a CPU
    log.warning(
        "Using the CPU, because PyTorch %s cannot use the GPU: %s. For other builds, see "
        "https://pytorch.org/get-started/locally/",
        *(torch.__version__, problem),
    )
    return "cpu"


def _indexed(device: str) -> torch.device:
    """Under torchrun, each process on a machine takes a GPU of its own."""
    return torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if device == "cuda" else device)


def _problem_with(device: str) -> str:
    """Why the device cannot run a convolution, or "". A card that is too old or too new can still allocate memory."""
    try:
        with _MPS_LOCK:
            ones = torch.ones(1, 1, 3, 3, device=_indexed(device))
            torch.conv2d(ones, ones).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        return _first_sentence(error)
    return ""


def _first_sentence(message: object) -> str:
    return re.split(r"\n|\. ", str(message))[0].rstrip(".")


def _fastest_dtype(device: torch.device) -> torch.dtype:
    """Without instructions for it, a 16-bit type is emulated, and slower than float32."""
    if device.type != "cuda":
        return torch.bfloat16 if device.type == "cpu" and has_native_bfloat16() else torch.float32
    generation = torch.cuda.get_device_capability(device)[0]
    if generation == 7 and _TENSOR_CORES.search(torch.cuda.get_device_name(device)):
        return torch.float16
    return torch.bfloat16 if generation >= 8 else torch.float32
