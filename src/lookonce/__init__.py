"""YOLO object detection: `train` on labelled photos, `load` a model, `evaluate` it, `export` it."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from lookonce.light_install import explaining_missing_packages
from lookonce.version import __version__ as __version__

if TYPE_CHECKING:
    from lookonce.data.checking import check as check
    from lookonce.data.reading import load_dataset as load_dataset
    from lookonce.detections import Detections as Detections
    from lookonce.errors import Cancelled as Cancelled
    from lookonce.errors import LookonceError as LookonceError
    from lookonce.evaluation.comparison import compare as compare
    from lookonce.evaluation.scoring import evaluate as evaluate
    from lookonce.exporting.export import export as export
    from lookonce.inference.detector import Detector as Detector
    from lookonce.inference.loading import load as load
    from lookonce.inference.saving import save as save
    from lookonce.inference.tracking.counting import ObjectCounter as ObjectCounter
    from lookonce.inference.tracking.tracker import Tracker as Tracker
    from lookonce.training.train import train as train
    from lookonce.visualize import anchors as anchors
    from lookonce.visualize import show as show

# These libraries send usage data unless told not to, some as soon as they are imported.
os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

# These names and the submodules load on first use, so that prediction alone never waits for PyTorch.
_MODULES = {
    "Cancelled": "errors",
    "Detections": "detections",
    "Detector": "inference.detector",
    "LookonceError": "errors",
    "ObjectCounter": "inference.tracking.counting",
    "Tracker": "inference.tracking.tracker",
    "anchors": "visualize",
    "check": "data.checking",
    "compare": "evaluation.comparison",
    "evaluate": "evaluation.scoring",
    "export": "exporting.export",
    "load": "inference.loading",
    "load_dataset": "data.reading",
    "save": "inference.saving",
    "show": "visualize",
    "train": "training.train",
}
__all__ = ["__version__", *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        with explaining_missing_packages():
            return getattr(import_module(f"lookonce.{_MODULES[name]}"), name)
    if name.isidentifier() and not name.startswith("_") and find_spec(f"lookonce.{name}"):
        return import_module(f"lookonce.{name}")
    raise AttributeError(f"module 'lookonce' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
