"""Running a frozen backbone, on whatever is fastest here."""

import copy
from collections.abc import Callable
from importlib.util import find_spec

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from lookonce.images import Pixels
from lookonce.models.dinov2 import FEATURE_STEP
from lookonce.models.hardware import Hardware
from lookonce.models.model import Model, as_input
from lookonce.models.tracing import trace

Features = NDArray[np.int8]  # [rows, columns, channels], in steps of FEATURE_STEP

_PRECISIONS = {torch.float32: "f32", torch.bfloat16: "bf16"}


def can_compile(hardware: Hardware) -> bool:
    return hardware.device.type == "cpu" and hardware.dtype in _PRECISIONS and find_spec("openvino") is not None


def in_pytorch(model: Model, hardware: Hardware) -> Callable[[Pixels], Features]:
    backbone = _Backbone(copy.deepcopy(model).to(hardware.dtype), hardware.dtype).eval()

    @torch.inference_mode()
    def run(pixels: Pixels) -> Features:
        with hardware.exclusive():
            return backbone(torch.tensor(pixels[None], device=hardware.device))[0].to(torch.int8).cpu().numpy()

    return run


def in_openvino(model: Model, hardware: Hardware, threads: int) -> Callable[[Pixels], Features]:
    """It takes a few seconds to compile. Each of `threads` callers then gets a core of its own."""
    from lookonce.openvino_core import CORE, RequestPool

    example = torch.zeros(1, *model.spec.size[::-1], model.spec.channels, dtype=torch.uint8)
    graph = CORE.read_model(trace(_Backbone(copy.deepcopy(model), torch.float32), example, ["pixels", "features"], {}))
    settings = {"NUM_STREAMS": str(threads), "INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
    compiled = CORE.compile_model(graph, "CPU", settings | {"INFERENCE_PRECISION_HINT": _PRECISIONS[hardware.dtype]})
    requests = RequestPool(compiled)

    def run(pixels: Pixels) -> Features:
        (features,) = requests.run(np.ascontiguousarray(pixels[None]), busy=True)
        return features[0].astype(np.int8)

    return run


class _Backbone(nn.Module):
    """uint8 pictures to the cached layer's output [B, rows, columns, channels], in whole steps."""

    def __init__(self, model: Model, dtype: torch.dtype) -> None:
        super().__init__()
        assert model.spec.cached_layer is not None
        self.model, self._layer, self._dtype = model, model.spec.cached_layer, dtype

    def forward(self, pixels: Tensor) -> Tensor:
        (features,) = self.model.maps([self._layer], as_input(pixels, self._dtype))
        return (features.permute(0, 2, 3, 1) / FEATURE_STEP).round().contiguous()
