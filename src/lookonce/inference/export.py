"""Writing a model in another program's format."""

import logging
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from lookonce.catalogue import MODEL_FILE, ModelChoice, open_model, summary
from lookonce.checkpoint import Checkpoint
from lookonce.darknet.cfg_reader import read_cfg
from lookonce.darknet.cfg_writer import format_cfg
from lookonce.darknet.weights import read_weights, write_weights
from lookonce.errors import FileError, LookonceError
from lookonce.files import PathLike, replacing, results_folder
from lookonce.layers import DarknetLayer

log = logging.getLogger(__name__)

_DARKNET_SUFFIXES = (".cfg", ".weights", ".names")


def export(
    model: PathLike,
    format: str = "darknet",
    out: PathLike | None = None,
    *,
    weights: PathLike | None = None,
    cfg: PathLike | None = None,
    names: PathLike | None = None,
    size: int | str | tuple[int, int] | None = None,
    resize: str | None = None,
    nms: str | None = None,
    settings: Mapping[str, object] | None = None,
) -> list[Path]:
    """Write `model` into the folder `out`, or to the file `out` with its partners beside it. Returns the files."""
    if format != "darknet":
        raise LookonceError(f"format {format} is not available; lookonce exports darknet")
    checkpoint = open_model(ModelChoice(model, weights, cfg, names, size, resize, nms, None, settings or {}))
    if not all(isinstance(layer, DarknetLayer) for layer in checkpoint.spec.layers):
        raise LookonceError(f"{checkpoint.spec.name} has layers that Darknet does not, so it has no Darknet form")
    log.info("%s", summary(checkpoint.spec))
    if not checkpoint.complete:
        from lookonce.models.model import Model

        log.warning("%s is untrained, so the exported weights are random.", model)
        checkpoint = Model(checkpoint.spec).checkpoint()
    if out is None or Path(out).suffix not in _DARKNET_SUFFIXES:
        source = Path(MODEL_FILE if Path(model).is_dir() else model)
        out = results_folder(out, "export") / f"{source.stem}.cfg"
    files = [Path(out).with_suffix(suffix) for suffix in _DARKNET_SUFFIXES]
    for file in files:
        if file.exists():
            raise FileError(file, "exists already; delete it or choose another --out")
    with ExitStack() as stack:
        _write_darknet(checkpoint, *(stack.enter_context(replacing(file)) for file in files))
    return files


def _write_darknet(checkpoint: Checkpoint, cfg: Path, weights: Path, names: Path) -> None:
    spec = checkpoint.spec
    lines = (" ".join(name.split()) or str(index) for index, name in enumerate(spec.classes))
    names.write_text("".join(f"{line}\n" for line in lines), "utf-8", newline="\n")
    cfg.write_text(format_cfg(spec), "utf-8", newline="\n")
    write_weights(checkpoint, weights)
    written = read_cfg(cfg)
    if written.nms != spec.nms:
        log.warning("This cfg cannot hold the model's NMS; run it with --nms %s --iou %g", spec.nms.kind, spec.nms.iou)
    tensors = read_weights(weights, written)
    if written.layers != spec.layers or not all(
        np.array_equal(tensors[key], checkpoint.tensors[key]) for key in tensors
    ):
        raise LookonceError(f"the Darknet files for {spec.name} do not read back as the same model, so none were kept")
