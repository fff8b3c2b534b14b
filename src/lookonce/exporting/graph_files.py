"""A model as an ONNX or OpenVINO file."""

import errno
import logging
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np

from lookonce.checkpoint import Checkpoint
from lookonce.data.dataset import Dataset
from lookonce.errors import LookonceError
from lookonce.exporting.int8 import Calibration
from lookonce.files import PathLike
from lookonce.images import Pixels
from lookonce.inference.exported import Exported, read_export
from lookonce.inference.loading import open_engine
from lookonce.spec import ModelSpec

log = logging.getLogger(__name__)

# A box's error is a share of its size or of the input's, whichever is larger.
_BOX_TOLERANCE, _SCORE_TOLERANCE = 1e-3, 2e-3


def write_graph(checkpoint: Checkpoint, path: Path, batch: int, int8: Dataset | PathLike | None) -> None:
    exported = Exported(checkpoint.spec, path, batch)
    if not exported.is_onnx and not find_spec("openvino"):
        raise LookonceError("this format needs OpenVINO; run: pip install openvino")
    calibration = None if int8 is None else Calibration(int8, checkpoint.spec, batch)
    from lookonce.models.tracing import export_graph

    graph = export_graph(checkpoint, batch)
    _write(graph, exported, None)
    _compare(checkpoint, read_export(path))
    if calibration is not None:
        before = calibration.score(read_export(path))
        _write(graph, Exported(checkpoint.spec, path, batch, int8=True), calibration)
        calibration.report(before, read_export(path))
    log.info("To run it outside lookonce: %s", exported.instructions)


def _write(graph: bytes, exported: Exported, calibration: Calibration | None) -> None:
    if exported.is_onnx:
        import onnx

        model = onnx.load_from_string(graph)
        model = model if calibration is None else calibration.quantise(model)
        onnx.helper.set_model_props(model, exported.metadata)
        exported.path.write_bytes(model.SerializeToString())
    else:
        import openvino

        from lookonce.openvino_core import CORE

        converted = CORE.read_model(graph)
        converted = converted if calibration is None else calibration.quantise(converted)
        for key, value in exported.metadata.items():
            converted.set_rt_info(value, ["model_info", key])
        for file in exported.files:
            file.unlink(missing_ok=True)  # a graph that was read from it may still have it mapped
        try:
            openvino.save_model(converted, exported.path, compress_to_fp16=False)
        except RuntimeError as error:  # OpenVINO does not say why its stream failed
            raise OSError(errno.EIO, "cannot be written; the disk may be full", str(exported.path)) from error


def _compare(checkpoint: Checkpoint, exported: Exported) -> None:
    spec, pixels = checkpoint.spec, _test_picture(checkpoint.spec)
    boxes, scores = open_engine(checkpoint, "torch", "cpu", "float32")(pixels)
    engine = open_engine(exported, precision="float32")
    found_boxes, found_scores = engine(pixels)
    box_error = np.max(np.abs(found_boxes - boxes) / np.abs(boxes).max(-1, keepdims=True).clip(max(spec.size)))
    score_error = np.max(np.abs(found_scores - scores) / np.abs(scores).clip(1))
    errors = f"boxes within {box_error * max(spec.size):.2g} pixels and scores within {score_error:.2g}"
    if not (exported.spec == spec and box_error <= _BOX_TOLERANCE and score_error <= _SCORE_TOLERANCE):
        raise LookonceError(f"the export of {spec.name} differs from it ({errors}), so it was not kept")
    log.info("Checked against PyTorch, on %s: %s.", engine, errors)


def _test_picture(spec: ModelSpec) -> Pixels:
    """Blobs of several sizes, to which a network responds more as it does to a photo than to noise."""
    rng = np.random.default_rng(0)
    layers = [cv2.resize(rng.random((side, side, 3)), spec.size) for side in (4, 12, 40)]
    return (np.mean(layers, 0) * 450 - 100).clip(0, 255).astype(np.uint8)[None, ..., : spec.channels]
