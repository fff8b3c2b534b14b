"""A model as Darknet's cfg, weights and names."""

import logging
from pathlib import Path

import numpy as np

from lookonce.catalogue import describe_input
from lookonce.checkpoint import Checkpoint
from lookonce.darknet.cfg_reader import read_cfg
from lookonce.darknet.cfg_writer import format_cfg
from lookonce.darknet.weights import read_weights, write_weights
from lookonce.errors import LookonceError
from lookonce.layer_specs import Yolo
from lookonce.names import write_names

log = logging.getLogger(__name__)


def write_darknet(checkpoint: Checkpoint, cfg: Path, weights: Path, names: Path) -> None:
    if checkpoint.spec.branches:
        if not isinstance(checkpoint.spec.scales[0].layer, Yolo):
            raise LookonceError("a cfg can hold added classes only in [yolo] layers; export to onnx or openvino")
        from lookonce.models.class_outputs import without_branches

        checkpoint = without_branches(checkpoint)
    spec = checkpoint.spec
    write_names(spec.classes, names)
    cfg.write_text(format_cfg(spec), "utf-8", newline="\n")
    write_weights(checkpoint, weights)
    written = read_cfg(cfg)
    if written.nms != spec.nms:
        log.warning("This cfg cannot hold the model's NMS; run it with --nms %s --iou %g", spec.nms.kind, spec.nms.iou)
    if spec.tiling or spec.resize == "pad":
        log.warning("This cfg cannot say that the model expects %s; Darknet will letterbox them.", describe_input(spec))
    if spec.conf is not None:
        log.info("Darknet's files do not hold the model's threshold, which is %g.", spec.conf)
    tensors = read_weights(weights, written)
    if written.layers != spec.layers or not all(
        np.array_equal(tensors[key], checkpoint.tensors[key]) for key in tensors
    ):
        raise LookonceError(f"the Darknet files for {spec.name} do not read back as the same model, so none were kept")
