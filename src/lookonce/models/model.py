"""A spec as a PyTorch module: its layers in order, then its head."""

from typing import Any, Self

import torch
from msgspec import structs
from torch import Tensor, nn

from lookonce.checkpoint import Checkpoint, Tensors
from lookonce.layer_specs import Conv, Shortcut, Yolo
from lookonce.models import blocks
from lookonce.models.dinov2 import FEATURE_STEP
from lookonce.models.heads import head_for
from lookonce.spec import ModelSpec


class Model(nn.Module):
    """Takes RGB images [B, channels, H, W] from 0 to 1, and returns the head's raw output."""

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__()
        self.spec = spec
        records = list(spec.layers)
        for index, layer, *_ in spec.scales:
            if isinstance(layer, Yolo) and layer.new_coords:
                # Such cfgs put the sigmoid in the layer before. The head applies it instead, and so keeps the logits.
                records[index - 1] = structs.replace(records[index - 1], activation="linear")
        self.layers = nn.ModuleList(blocks.build(*pair) for pair in zip(records, spec.shapes, strict=False))
        self.head = head_for(spec)
        self._reads = [layer.reads(index) for index, layer in enumerate(records)]
        self._last_reader = {source: index for index, sources in enumerate(self._reads) for source in sources}
        self._initialise()
        used = self._needed_for([scale.position for scale in spec.scales])
        for index, module in enumerate(self.layers):
            if index not in used:  # a cfg may have layers that lead to no output, and they get no gradient
                module.requires_grad_(False)
        for name, weight in self.named_parameters():
            weight.requires_grad &= not spec.is_frozen(name)
        self.train()

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint) -> Self:
        """Layers that the checkpoint has no weights for start from random ones."""
        model = cls(checkpoint.spec)
        model.load_tensors(checkpoint.tensors)
        return model

    def train(self, mode: bool = True) -> Self:
        """A frozen batch norm keeps its stored statistics."""
        super().train(mode)
        for name, module in self.named_modules():
            if isinstance(module, nn.BatchNorm2d) and self.spec.is_frozen(f"{name}."):
                module.eval()
        return self

    def fused(self) -> Self:
        """For prediction only: each batch norm is folded into the convolution before it."""
        for unit in self.eval().layers:
            conv, norm = getattr(unit, "conv", None), getattr(unit, "norm", None)
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                unit.conv, unit.norm = nn.utils.fuse_conv_bn_eval(conv, norm), nn.Identity()
        return self

    def forward(self, images: Tensor, features: Tensor | None = None) -> Any:
        """`features` are the cached layer's output for these images, as the feature cache holds it."""
        return self.head(self.maps([scale.position for scale in self.head.scales], images, features))

    def maps(self, wanted: list[int], images: Tensor, features: Tensor | None = None) -> list[Tensor]:
        """The outputs of the `wanted` layers."""
        outputs, first = {-1: images}, 0
        if features is not None and (cached := self.spec.cached_layer) is not None:
            outputs[cached], first = features.permute(0, 3, 1, 2).to(images.dtype) * FEATURE_STEP, cached + 1
        for index in sorted(index for index in self._needed_for(wanted) if index >= first):
            outputs[index] = self.layers[index](*(outputs[source] for source in self._reads[index]))
            for source in self._reads[index]:
                if self._last_reader[source] == index and source not in wanted:
                    outputs.pop(source, None)
        return [outputs[index] for index in wanted]

    def load_tensors(self, tensors: Tensors) -> None:
        state = self.state_dict()
        for name, array in tensors.items():
            state[name].copy_(torch.from_numpy(array))

    def checkpoint(self) -> Checkpoint:
        """On a CPU the arrays share this model's memory."""
        state = self.state_dict()
        return Checkpoint(self.spec, {name: state[name].cpu().numpy() for name in self.spec.tensors})

    def _needed_for(self, wanted: list[int]) -> set[int]:
        """Those layers, and all that lead to them."""
        needed = set(wanted)
        for index in range(max(wanted), -1, -1):
            if index in needed:
                needed.update(self._reads[index])
        return needed

    def _initialise(self) -> None:
        state = self.state_dict()
        for index, (layer, following) in enumerate(zip(self.spec.layers, self.spec.layers[1:], strict=False)):
            if isinstance(layer, Conv) and layer.batch_normalize and isinstance(following, Shortcut):
                state[f"layers.{index}.norm.weight"].fill_(0.1)  # a residual block starts close to the identity
        for scale in self.spec.scales:
            for name, values in self.layers[scale.position - 1].state_dict().items():
                if name.endswith("bias"):
                    values.copy_(self.head.initial_bias(scale))
                elif name.endswith("weight"):
                    values.mul_(self.head.initial_gain)
            for probe in scale.inputs[1:]:
                for values in self.layers[probe].state_dict().values():
                    values.zero_()


def as_input(pixels: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """uint8 [B, H, W, channels] to what a model takes. The memory stays channels-last."""
    return pixels.permute(0, 3, 1, 2).to(dtype) / 255


class Predictor(nn.Module):
    """What every engine runs: uint8 images [B, H, W, channels] to boxes [B, N, 4] and scores [B, N, C]."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    def forward(self, pixels: Tensor, features: Tensor | None = None) -> tuple[Tensor, Tensor]:
        return self.model.head.decode(self.model(as_input(pixels), features))
