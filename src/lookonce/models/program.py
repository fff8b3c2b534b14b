"""A model as one static graph, for other runtimes to convert."""

import torch

from lookonce.checkpoint import Checkpoint
from lookonce.models.model import Model, Predictor


def export_program(checkpoint: Checkpoint) -> torch.export.ExportedProgram:
    """The whole `Predictor` for one image, with normalisation and decoding inside."""
    spec = checkpoint.spec
    example = torch.zeros(1, spec.size[1], spec.size[0], spec.channels, dtype=torch.uint8)
    return torch.export.export(Predictor(Model.from_checkpoint(checkpoint)).eval().requires_grad_(False), (example,))
