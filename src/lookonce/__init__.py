"""YOLO object detection: `train` on labelled photos, `load` a model, `evaluate` it, `export` it."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from lookonce.version import __version__

if TYPE_CHECKING:
    from lookonce.data.checking import check
    from lookonce.data.reading import load_dataset
    from lookonce.detections import Detections
    from lookonce.errors import LookonceError
    from lookonce.evaluation.scoring import evaluate
    from lookonce.exporting.export import export
    from lookonce.inference.detector import Detector
    from lookonce.inference.loading import load
    from lookonce.inference.saving import save
    from lookonce.looking import anchors, show
    from lookonce.training.train import train

__all__ = [
    "Detections",
    "Detector",
    "LookonceError",
    "__version__",
    "anchors",
    "check",
    "evaluate",
    "export",
    "load",
    "load_dataset",
    "save",
    "show",
    "train",
]

# These libraries send usage data unless told not to, some as soon as they are imported.
os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

# These names and the submodules load on first use, so that prediction alone never waits for PyTorch.
_MODULES = {
    "Detections": "detections",
    "Detector": "inference.detector",
    "LookonceError": "errors",
    "anchors": "looking",
    "check": "data.checking",
    "evaluate": "evaluation.scoring",
    "export": "exporting.export",
    "load": "inference.loading",
    "load_dataset": "data.reading",
    "save": "inference.saving",
    "show": "looking",
    "train": "training.train",
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(import_module(f"lookonce.{_MODULES[name]}"), name)
    if name.isidentifier() and not name.startswith("_") and find_spec(f"lookonce.{name}"):
        return import_module(f"lookonce.{name}")
    raise AttributeError(f"module 'lookonce' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
