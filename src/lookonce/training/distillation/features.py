"""Feature distillation: a student's stride-16 map learns to predict what a teacher's backbone sees in each cell.

Labels say something about a few cells of a picture. A teacher's features describe all of them, and need no labels.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lookonce.data.windows import TeacherFeatures
from lookonce.layer_specs import Dinov2
from lookonce.spec import ModelSpec
from lookonce.training.feature_cache.backbone import Features

CHANNELS = 96
_UNIT = 127  # the length of a cell's features
_WEIGHT = 4.0
NO_FEATURES = np.zeros((1, 1, CHANNELS), np.int8)  # for a picture that the teacher did not reach


class Projection:
    """Cuts features down to the principal components of the last block's, and gives each cell the same length."""

    def __init__(self, examples: list[Features]) -> None:
        tokens = torch.cat([_last_block(features).flatten(0, 1) for features in examples])
        self._mean = tokens.mean(0)
        self._basis = torch.linalg.eigh(torch.cov(tokens.T)).eigenvectors[:, -CHANNELS:]

    def __call__(self, features: Features) -> TeacherFeatures:
        directions = functional.normalize((_last_block(features) - self._mean) @ self._basis, dim=-1)
        return (_UNIT * directions).round().to(torch.int8).numpy()


class FeatureLoss(nn.Module):
    """Its one layer serves training alone, and is no part of the saved model."""

    def __init__(self, student: ModelSpec, probe: int) -> None:
        """The map that learns is the one from which the layer `probe` reads classes."""
        super().__init__()
        self.layer, self.project = probe - 1, nn.Linear(student.shapes[probe].channels, CHANNELS)

    def forward(self, student: Tensor, teacher: Tensor) -> Tensor:
        """One minus the cosine, as a mean over cells. A cell where the teacher has zeros adds nothing."""
        predicted, wanted = self.project(student.permute(0, 2, 3, 1)).float(), teacher / _UNIT
        cosine = (predicted * wanted).sum(-1) / (predicted.norm(dim=-1) + 1e-6)
        return _WEIGHT * (wanted.norm(dim=-1) - cosine).mean()


def _last_block(features: Features) -> Tensor:
    return torch.from_numpy(features[..., -Dinov2.WIDTH :].astype(np.float32))
