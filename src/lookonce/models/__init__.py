"""The networks as PyTorch modules.

>>> model = yolov3(classes=80)
>>> [tuple(raw.shape) for raw in model(torch.rand(1, 3, 416, 416))]
[(1, 255, 13, 13), (1, 255, 26, 26), (1, 255, 52, 52)]
"""

from lookonce.catalogue import ModelChoice, open_model
from lookonce.models.model import Model

__all__ = ["Model", "yolov1", "yolov1_tiny", "yolov3", "yolov3_spp", "yolov3_tiny"]


def yolov3(classes: int = 80) -> Model:
    return _built_in("yolov3", classes=classes)


def yolov3_spp(classes: int = 80) -> Model:
    return _built_in("yolov3-spp", classes=classes)


def yolov3_tiny(classes: int = 80) -> Model:
    return _built_in("yolov3-tiny", classes=classes)


def yolov1(classes: int = 20, **settings: int) -> Model:
    """`settings` are S, B, hidden and batch_norm."""
    return _built_in("yolov1", classes=classes, **settings)


def yolov1_tiny(classes: int = 20, **settings: int) -> Model:
    """`settings` are S, B and batch_norm."""
    return _built_in("yolov1-tiny", classes=classes, **settings)


def _built_in(name: str, **settings: int) -> Model:
    return Model(open_model(ModelChoice(name, settings=settings)).spec)
