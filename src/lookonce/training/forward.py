"""A model's forward pass in training: in mixed precision, replayed as a CUDA graph, and shared with a team."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from lookonce.models.hardware import Hardware
from lookonce.models.heads.head import at_least_one
from lookonce.models.model import Model, as_input
from lookonce.team import Team
from lookonce.training.batches import Batch
from lookonce.training.distillation.features import FeatureLoss


class ForwardPass:
    def __init__(self, model: Model, hardware: Hardware, team: Team, feature_loss: FeatureLoss | None = None) -> None:
        self._forward, self._hardware, self._team = _Module(model, hardware, feature_loss), hardware, team
        nccl = team.size > 1 and hardware.is_cuda and distributed.is_nccl_available()
        self._group: Any = distributed.new_group(backend="nccl") if nccl else None
        self._run: Callable[..., Any] | None = None

    def __call__(self, batch: Batch) -> tuple[Any, dict[str, Tensor]]:
        """The head's raw output, and any auxiliary loss. Every batch must have the shape of the first."""
        given = batch.pixels, batch.features, batch.teacher_features
        inputs = tuple(self._hardware.send(each) for each in given if each is not None)
        if self._run is None:
            self._run = self._prepare(inputs)
        return self._run(*inputs)

    def divisor(self, count: Tensor) -> Tensor:
        """Gradients are averaged over the team, so each process divides by its share of the team's count."""
        if self._team.size > 1:
            distributed.all_reduce(count, group=self._group)
        return at_least_one(count) / self._team.size

    def broadcast(self, tensors: list[Tensor]) -> None:
        """Give every process the main one's values."""
        for tensor in tensors if self._team.size > 1 else ():
            distributed.broadcast(tensor, 0, self._group)

    def _prepare(self, inputs: tuple[Tensor, ...]) -> Callable[..., Any]:
        forward: Any = self._forward
        if self._hardware.is_cuda:
            # Launching a layer's kernels takes longer than running them. Recording them costs only three steps.
            tuning, torch.backends.cudnn.benchmark = torch.backends.cudnn.benchmark, True
            try:
                forward = torch.cuda.make_graphed_callables(forward, inputs)
            finally:  # validation has many shapes, and tuning for each would not repay itself
                torch.backends.cudnn.benchmark = tuning
        if self._team.size > 1:
            forward = DistributedDataParallel(forward, forward_sync_buffers=False, process_group=self._group)
        return forward


class _Module(nn.Module):
    def __init__(self, model: Model, hardware: Hardware, feature_loss: FeatureLoss | None) -> None:
        super().__init__()
        self.model, self.feature_loss, self._hardware = model, feature_loss, hardware

    def forward(self, pixels: Tensor, features: Tensor | None = None) -> tuple[Any, dict[str, Tensor]]:
        """`features` are the teacher's if there is a feature loss, and otherwise the cached backbone's."""
        images = as_input(pixels, self._hardware.dtype)
        with self._hardware.autocast():
            if self.feature_loss is None:
                return self.model(images, features), {}
            student, output = self.model.maps([self.feature_loss.layer, self.model.head.scales[0].position], images)
            return self.model.head([output]), {"distillation": self.feature_loss(student, features)}
