"""What runs a network, and how one is chosen."""

from typing import Protocol

from lookonce.boxes import Floats
from lookonce.checkpoint import Checkpoint
from lookonce.errors import LookonceError
from lookonce.images import Pixels


class Engine(Protocol):
    def __call__(self, pixels: Pixels) -> tuple[Floats, Floats]:
        """Images [B, H, W, channels] to boxes [B, N, 4] in input pixels and scores [B, N, C]."""
        ...


def open_engine(checkpoint: Checkpoint, engine: str | None, device: str | None, precision: str | None) -> Engine:
    """OpenVINO on a CPU and PyTorch on anything else, unless `engine` says otherwise."""
    on_cpu = device in (None, "cpu")
    if precision not in (None, "float32", "bfloat16"):
        raise LookonceError(f"precision {precision} should be float32 or bfloat16")
    match engine or ("openvino" if on_cpu else "torch"):
        case "openvino" if on_cpu:
            from lookonce.inference.openvino_engine import OpenVinoEngine

            return OpenVinoEngine(checkpoint, precision)
        case "openvino":
            raise LookonceError(f"the openvino engine runs on the CPU; use --engine torch for device {device}")
        case "torch" | "pytorch":
            from lookonce.inference.torch_engine import TorchEngine

            return TorchEngine.from_checkpoint(checkpoint, device, precision)
    raise LookonceError(f"engine {engine} should be openvino or torch")
