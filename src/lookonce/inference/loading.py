"""`lookonce.load`: from a model's name or file to a detector on the best engine."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from importlib.util import find_spec

from lookonce.catalogue import READY_MODEL, ModelChoice, open_model, summary, with_overrides
from lookonce.checkpoint import Checkpoint
from lookonce.errors import FileError, LookonceError
from lookonce.files import PathLike
from lookonce.inference.detector import Detector
from lookonce.inference.engine import Engine
from lookonce.inference.exported import Exported, find_export, is_onnx, read_export
from lookonce.inference.foreign import check_output, read_foreign
from lookonce.inference.onnx_file import read_metadata
from lookonce.light_install import IS_LIGHT, needs_full_install
from lookonce.machine import cuda_is_installed
from lookonce.settings import check_precision
from lookonce.spec import ForeignSpec

log = logging.getLogger(__name__)

_ENGINES = "openvino", "onnxruntime", "torch"  # each is its module's name; the fastest on a CPU comes first
_OTHER_NAMES = {"pytorch": "torch", "onnx": "onnxruntime", "ort": "onnxruntime"}


def load(
    model: PathLike = READY_MODEL,
    *,
    weights: PathLike | None = None,
    cfg: PathLike | None = None,
    names: PathLike | None = None,
    size: int | str | tuple[int, int] | None = None,
    tile: int | None = None,
    resize: str | None = None,
    nms: str | None = None,
    iou: float | None = None,
    settings: Mapping[str, object] | None = None,
    engine: str | None = None,
    device: str | None = None,
    precision: str | None = None,
) -> Detector:
    """Open a checkpoint, a run folder, an export, another maker's ONNX file, or Darknet files.

    The options are those of `lookonce predict`.
    """
    source = _open(ModelChoice(model, weights, cfg, names, size, resize, nms, iou, settings or {}, tile))
    detector = Detector(source.spec, open_engine(source, engine, device, precision))
    if isinstance(source, Exported) and isinstance(source.spec, ForeignSpec):
        check_output(source, detector.engine)
    log.info("%s; %s", summary(detector.spec), detector.engine)
    return detector


def open_engine(
    source: Checkpoint | Exported, engine: str | None = None, device: str | None = None, precision: str | None = None
) -> Engine:
    """PyTorch on a GPU, and on a CPU the fastest runtime that is installed, unless `engine` says otherwise."""
    if precision == "int8":
        _check_int8(source)
    else:
        check_precision(precision)
    if engine is None and isinstance(source, Checkpoint):
        on_gpu = _has_gpu() and precision != "int8" if device is None else device != "cpu"
        engine = "torch" if on_gpu else None
    engine = _OTHER_NAMES.get(engine or "", engine)
    if isinstance(source, Exported) and source.int8 and source.is_onnx:
        if engine == "openvino":
            raise FileError(source.path, "is int8 ONNX, which OpenVINO runs wrongly; export it with --format openvino")
        engine = engine or "onnxruntime"
    if isinstance(source, Exported) and not source.is_onnx:
        engine = engine or "openvino"
    engine = engine or next(filter(find_spec, _ENGINES))
    if engine not in _ENGINES:
        raise LookonceError(f"engine {engine} should be one of {', '.join(_ENGINES)}")
    if not find_spec(engine):
        raise LookonceError(f"the {engine} engine is not installed; run: pip install {engine}")
    if engine == "torch" and isinstance(source, Checkpoint):
        from lookonce.inference.torch_engine import TorchEngine

        return TorchEngine.from_checkpoint(source, device, precision)
    if isinstance(source, Exported) and (engine == "torch" or device not in (None, "cpu")):
        raise FileError(source.path, "is an export, which runs on the CPU through openvino or onnxruntime")
    if device not in (None, "cpu") or precision == "float16":
        raise LookonceError(f"the {engine} engine runs on the CPU and has no float16; use --engine torch")
    if engine == "openvino":
        from lookonce.inference.openvino_engine import OpenVinoEngine

        return OpenVinoEngine(source, precision)
    from lookonce.inference.onnx_engine import OnnxEngine

    return OnnxEngine(source, precision)


def _open(choice: ModelChoice) -> Checkpoint | Exported:
    if choice.is_built_in or (path := find_export(choice.model)) is None:
        if IS_LIGHT:
            raise needs_full_install(f"{choice.model} is not the path of one .onnx or .xml export")
        checkpoint = open_model(choice)
        if not checkpoint.complete:
            raise LookonceError(
                f"{choice.model} has no trained weights; train it first, or give Darknet weights with --weights"
            )
        return checkpoint
    if is_onnx(path) and "lookonce_format" not in (metadata := read_metadata(path)):
        exported = read_foreign(path, metadata, choice)
    else:
        exported = read_export(path)
    resized = choice.network_size(exported.spec) != exported.spec.size
    if resized or choice.weights or choice.cfg or choice.settings:
        raise FileError(path, "is an export, whose network, weights and size are fixed; export the model again")
    return replace(exported, spec=with_overrides(exported.spec, choice))


def _check_int8(source: Checkpoint | Exported) -> None:
    if not (source.statistics if isinstance(source, Checkpoint) else source.int8):
        raise LookonceError(f"{source.spec.name} is not calibrated for int8; run: lookonce export MODEL --int8 DATA")


def _has_gpu() -> bool:
    if not cuda_is_installed():
        return False
    from lookonce.models.hardware import default_device

    return default_device() != "cpu"
