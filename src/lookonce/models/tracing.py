"""A model as an ONNX graph. The engines that compile it and the exports all start from this."""

import io
import threading
import warnings

import torch
from torch import Tensor, nn

from lookonce.checkpoint import Checkpoint
from lookonce.models.model import Model, Predictor

_OPSET = 17
_ONE_AT_A_TIME = threading.Lock()  # the exporter keeps its state in globals


def engine_graph(checkpoint: Checkpoint) -> bytes:
    """The `Predictor` for one uint8 image, with normalisation and decoding inside."""
    spec = checkpoint.spec
    example = torch.zeros(1, spec.size[1], spec.size[0], spec.channels, dtype=torch.uint8)
    free = {"pixels": {1: "height", 2: "width"}, "boxes": {1: "rows"}, "scores": {1: "rows"}} if spec.trims else {}
    return trace(Predictor(Model.from_checkpoint(checkpoint)), example, ["pixels", "boxes", "scores"], free)


def export_graph(checkpoint: Checkpoint, batch: int) -> bytes:
    """The same in the layout that other programs read."""
    example = torch.zeros(batch, *checkpoint.spec.shapes[0])
    return trace(_UsualLayout(Model.from_checkpoint(checkpoint)), example, ["images", "output0"], {})


class _UsualLayout(nn.Module):
    """Images [B, channels, H, W] from 0 to 1, to [B, 4 + C, N]: a box's centre and size, then its scores."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    def forward(self, images: Tensor) -> Tensor:
        boxes, scores = self.model.head.decode(self.model(images))
        first, last = boxes.split(2, 2)
        return torch.cat([(first + last) / 2, last - first, scores], 2).transpose(1, 2)


def trace(module: nn.Module, example: Tensor, names: list[str], free: dict[str, dict[int, str]]) -> bytes:
    file = io.BytesIO()
    # The tracing exporter starts seconds sooner than the default one, and a user's first prediction waits for it.
    with _ONE_AT_A_TIME, torch.no_grad(), warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module.eval(),
            (example,),
            file,  # type: ignore[arg-type]
            input_names=names[:1],
            output_names=names[1:],
            opset_version=_OPSET,
            dynamic_axes=free,
            dynamo=False,
        )
    return file.getvalue()
