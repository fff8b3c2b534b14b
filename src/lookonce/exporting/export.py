"""`lookonce.export`: no file appears until all of them have been read back and compared with their source."""

import logging
from collections.abc import Mapping
from pathlib import Path

from lookonce.catalogue import EXPORT_SUFFIXES, MODEL_FILE, ModelChoice, open_model, summary
from lookonce.data.dataset import Dataset
from lookonce.errors import LookonceError
from lookonce.exporting.darknet_files import write_darknet
from lookonce.exporting.graph_files import write_graph
from lookonce.exporting.metadata_yaml import check_metadata_yaml, write_metadata_yaml
from lookonce.files import PathLike, check_absent, rename, replacing, results_folder
from lookonce.inference.exported import Exported
from lookonce.layer_specs import DarknetLayer
from lookonce.light_install import IS_LIGHT, needs_full_install

log = logging.getLogger(__name__)

_MAX_BATCH = 256


def export(
    model: PathLike,
    format: str | None = None,
    out: PathLike | None = None,
    *,
    int8: Dataset | PathLike | None = None,
    batch: int = 1,
    weights: PathLike | None = None,
    cfg: PathLike | None = None,
    names: PathLike | None = None,
    size: int | str | tuple[int, int] | None = None,
    tile: int | None = None,
    resize: str | None = None,
    nms: str | None = None,
    iou: float | None = None,
    settings: Mapping[str, object] | None = None,
) -> list[Path]:
    """Write `model` into the folder `out`, or to the file `out` with its partners beside it. Returns the files.

    The format is by default the one that the file's suffix names, or else ONNX. OpenVINO's files also get a
    metadata.yaml beside them, which only Ultralytics reads and which is not returned.
    """
    if IS_LIGHT:
        raise needs_full_install("exporting needs PyTorch")
    format = _chosen_format(format, out)
    if not 1 <= batch <= _MAX_BATCH:
        raise LookonceError(f"batch {batch} should be from 1 to {_MAX_BATCH}")
    if format == "darknet" and (int8 is not None or batch != 1):
        raise LookonceError("--int8 and --batch are for onnx and openvino")
    checkpoint = open_model(ModelChoice(model, weights, cfg, names, size, resize, nms, iou, settings or {}, tile))
    if format == "darknet" and not all(isinstance(layer, DarknetLayer) for layer in checkpoint.spec.layers):
        raise LookonceError(f"{checkpoint.spec.name} has layers that Darknet does not, so it has no Darknet form")
    log.info("%s", summary(checkpoint.spec))
    if not checkpoint.complete:
        from lookonce.models.model import Model

        log.warning("%s is untrained, so the exported weights are random.", model)
        checkpoint = Model(checkpoint.spec).checkpoint()

    if out is None or _named_format(out) is None:
        stem = Path(MODEL_FILE if Path(model).is_dir() else model).stem + ("" if int8 is None else "-int8")
        out = results_folder(out, "export") / f"{stem}{EXPORT_SUFFIXES[format][0]}"
    files = [Path(out).with_suffix(suffix) for suffix in EXPORT_SUFFIXES[format]]
    check_absent(files)
    if format == "openvino":
        check_metadata_yaml(Exported(checkpoint.spec, files[0], batch))
    with replacing(files[0]) as draft:  # the file that users open comes last
        drafts = [draft.with_name(file.name) for file in files]
        if format == "darknet":
            write_darknet(checkpoint, *drafts)
        else:
            write_graph(checkpoint, draft, batch, int8)
        for partner, file in zip(drafts[1:], files[1:], strict=True):
            rename(partner, file)
    if format == "openvino":
        write_metadata_yaml(Exported(checkpoint.spec, files[0], batch))
    return files


def _named_format(out: PathLike | None) -> str | None:
    """The format whose suffix `out` has. It is None for a folder."""
    return next((name for name, each in EXPORT_SUFFIXES.items() if Path(out or "").suffix.lower() in each), None)


def _chosen_format(format: str | None, out: PathLike | None) -> str:
    named = _named_format(out)
    format = (format or named or "onnx").lower()
    if format not in EXPORT_SUFFIXES:
        raise LookonceError(f"format {format} should be one of {', '.join(EXPORT_SUFFIXES)}")
    if named not in (None, format):
        raise LookonceError(f"{out} is a name for {named}, not for {format}")
    return format
