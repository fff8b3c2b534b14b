"""From what a user calls a model (a built-in name, a checkpoint, Darknet files) to its spec and weights."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
from msgspec import structs

from lookonce import cost, pretrained
from lookonce import settings as parsing
from lookonce.architectures import BUILT_IN
from lookonce.boxes import Size
from lookonce.checkpoint import Checkpoint, read_checkpoint, read_tensors
from lookonce.darknet import partners
from lookonce.darknet.cfg_reader import read_cfg
from lookonce.darknet.weights import read_weights
from lookonce.errors import FileError, LookonceError
from lookonce.files import PathLike, sha256
from lookonce.layer_specs import Yolo
from lookonce.names import read_names
from lookonce.spec import ModelSpec, Nms, ResizeRule
from lookonce.tiling import Tiling

log = logging.getLogger(__name__)

DEFAULT_MODEL = "base"  # to train
READY_MODEL = "base-coco"  # to predict with
SHIPPED = {path.stem: path for path in sorted(Path(__file__).with_name("shipped").glob("*.safetensors"))}
MODEL_FILE = "model.safetensors"
OFFICIAL_TINY_SHA256 = "dccea06f59b781ec1234ddf8d1e94b9519a97f4245748a7d4db75d5b7080a42c"
# The file that users open, then its partners.
EXPORT_SUFFIXES = {"onnx": (".onnx",), "openvino": (".xml", ".bin"), "darknet": (".cfg", ".weights", ".names")}
GRAPH_SUFFIXES = EXPORT_SUFFIXES["onnx"][0], EXPORT_SUFFIXES["openvino"][0]
_PICKLES = (".pt", ".pth", ".pkl", ".ckpt")
_USUAL_PICTURE = 1920, 1080


@dataclass(frozen=True)
class ModelChoice:
    """A model, and what the user overrides in it."""

    model: PathLike = DEFAULT_MODEL
    weights: PathLike | None = None
    cfg: PathLike | None = None
    names: PathLike | None = None
    size: int | str | tuple[int, int] | None = None
    resize: str | None = None
    nms: str | None = None
    iou: float | None = None
    settings: Mapping[str, object] = field(default_factory=dict)
    tile: int | None = None

    def network_size(self, spec: ModelSpec) -> Size:
        """`size` is the network's input, except in a model's own tiling, where it is the picture's longer side."""
        if self.size is None or (spec.tiling and self.tile is None):
            return spec.size
        return parsing.parse_size(self.size)

    @property
    def is_built_in(self) -> bool:
        return self.model in BUILT_IN or self.model in SHIPPED

    @property
    def network_settings(self) -> list[str]:
        """The names in `settings` that shape a built-in network. The others belong to the loss."""
        return parsing.names_of(BUILT_IN[self.model].settings) if self.model in BUILT_IN else []


@dataclass(frozen=True)
class _Resize:
    resize: ResizeRule


@dataclass(frozen=True)
class _Tile:
    tile: int


def open_model(choice: ModelChoice, *, for_training: bool = False) -> Checkpoint:
    """Only for training may a weights file be a backbone, which stops early."""
    if not for_training and (unknown := set(choice.settings) - set(choice.network_settings)):
        known = ", ".join(choice.network_settings) or "none"
        raise LookonceError(f"{choice.model} has no setting {min(unknown)} here; it has: {known}")
    checkpoint = _open(choice, for_training)
    # Trimmed padding was scored with these weights only, and the feature cache holds inputs of one size.
    spec = replace(checkpoint.spec, trim_padding=False) if for_training else checkpoint.spec
    if (size := choice.network_size(spec)) != spec.size:
        spec = replace(spec, tiling=None).with_size(size)
        if any(spec.tensors[name] != array.shape for name, array in checkpoint.tensors.items()):
            width, height = checkpoint.spec.size
            raise LookonceError(f"{spec.name} has connected layers, so its weights only work at {width}×{height}")
    return replace(checkpoint, spec=with_overrides(spec, choice))


def with_overrides(spec: ModelSpec, choice: ModelChoice) -> ModelSpec:
    """With the choices that leave the network as it is: names, resize rule, tiles and NMS."""
    if choice.names is not None:
        spec = _named(spec, _existing(choice.names))
    resize = parsing.convert({"resize": choice.resize or spec.resize}, _Resize).resize
    iou = spec.nms.iou if choice.iou is None else choice.iou
    nms = parsing.convert({"kind": choice.nms or spec.nms.kind, "iou": iou, "beta": spec.nms.beta}, Nms)
    tiling = spec.tiling
    if choice.tile is not None:
        tiling = Tiling.of_window(parsing.convert({"tile": choice.tile}, _Tile).tile, spec.size)
    elif tiling and choice.size is not None:
        tiling = tiling.with_side(max(parsing.parse_size(choice.size)), spec.size)
    return replace(spec, resize=resize, nms=nms, tiling=tiling)


def newest_run() -> Path | None:
    """The latest model that was trained from the current folder."""
    return max(Path("runs").glob(f"*/{MODEL_FILE}"), key=lambda path: path.stat().st_mtime, default=None)


def summary(spec: ModelSpec, picture: Size = _USUAL_PICTURE) -> str:
    """One line on a model. If it is tiled, that has the cost of a `picture`."""
    nms = f"DIoU NMS (beta {spec.nms.beta:g})" if spec.nms.kind == "diou" else "IoU NMS"
    parts = [
        "1 class" if len(spec.classes) == 1 else f"{len(spec.classes)} classes",
        f"{describe_input(spec)} ({_describe_cost(spec, picture)})" if spec.layers else describe_input(spec),
        f"{nms}{' with voting' if spec.nms.kind == 'vote' else ''} at {spec.nms.iou:g}",
    ]
    if spec.conf:
        parts.append(f"threshold {spec.conf}")
    return f"{spec.name}: {', '.join(parts)}"


def describe_input(spec: ModelSpec) -> str:
    """How a picture gets into the network."""
    size = f"{spec.size[0]}×{spec.size[1]}{' grey' if spec.channels == 1 else ''}"
    if spec.tiling is None:
        return f"pictures {'stretched' if spec.resize == 'stretch' else 'scaled and padded'} to {size}"
    if spec.tiling.window:
        return f"pictures cut into tiles of {spec.tiling.window} pixels and coarser views, each scaled to {size}"
    sides = " and ".join(map(str, spec.tiling.sides))
    return f"pictures scaled to {sides} pixels on the longer side and cut into tiles of {size}"


def _describe_cost(spec: ModelSpec, picture: Size) -> str:
    count = cost.passes(spec, picture)
    gflops = count * cost.gflops(spec)
    amount = f"{gflops:,.0f} GFLOPs" if gflops >= 10 else f"{gflops:.2g} GFLOPs"
    if spec.tiling is None:
        return amount
    return f"{count} {'tile' if count == 1 else 'tiles'} and {amount} for one of {picture[0]}×{picture[1]}"


def _open(choice: ModelChoice, for_training: bool) -> Checkpoint:
    weights = None if choice.weights is None else Path(choice.weights)
    weights = weights and _existing(weights / pretrained.FILE if weights.is_dir() else weights)
    if choice.is_built_in and choice.cfg is not None:
        raise LookonceError(f"{choice.model} is built in and takes no --cfg; give the cfg as the model instead")
    if choice.model in SHIPPED:
        return _shipped(str(choice.model), weights)
    if choice.model in BUILT_IN:
        entry = BUILT_IN[str(choice.model)]
        values = dict(choice.settings)
        if choice.names is not None:
            values.setdefault("classes", len(read_names(_existing(choice.names))))
        settings: object = parsing.convert(values, entry.settings)
        spec = replace(entry.describe(settings), trained_on=())
        if for_training and entry.start and getattr(settings, "pretrained_head", True):
            return _starting_from(_shipped(entry.start, weights), spec)
        if entry.backbone:
            return Checkpoint(spec, pretrained.backbone_tensors(entry.backbone, spec, weights) if for_training else {})
        return _with_weights(replace(spec, trained_on=None), None, weights, choice, for_training)

    path = Path(choice.model)
    if not path.exists():
        raise LookonceError(f"model {choice.model} is neither a file nor one of {', '.join([*BUILT_IN, *SHIPPED])}")
    if path.is_dir():
        path = _existing(path / MODEL_FILE)
    suffix = path.suffix.lower()
    if suffix in _PICKLES:
        raise FileError(path, "is a pickle, which can run any code when it is opened, so lookonce does not read it")
    if suffix in GRAPH_SUFFIXES:
        raise FileError(path, "is an export, which can only predict; use the checkpoint that it was made from")
    if suffix == ".safetensors" and weights is None and choice.cfg is None:
        return read_checkpoint(path)
    if suffix == ".cfg" and choice.cfg is None:
        return _with_weights(read_cfg(path), path, weights or partners.find_weights(path), choice, for_training)
    if suffix in (".cfg", ".safetensors") or weights is not None:
        raise FileError(path, "takes no such partner: --weights goes with a cfg, and --cfg with Darknet weights")
    if choice.cfg is None and not partners.is_weights(path):
        raise FileError(path, "is not a model: expected .safetensors, or Darknet's .weights or .cfg")
    cfg = partners.find_cfg(path) if choice.cfg is None else _existing(choice.cfg)
    return _with_weights(read_cfg(cfg), cfg, path, choice, for_training)


def _with_weights(
    spec: ModelSpec, cfg: Path | None, weights: Path | None, choice: ModelChoice, backbone: bool
) -> Checkpoint:
    files = [file for file in (weights, cfg) if file is not None]
    if choice.names is None and (names := partners.find_names(files, len(spec.classes))):
        spec = _named(spec, names)
    if weights is None:
        return Checkpoint(replace(spec, trained_on=()), {})
    tensors = read_weights(weights, spec, backbone=backbone)
    return Checkpoint(_with_trained_mask(spec, weights), tensors)


def _shipped(name: str, weights: Path | None) -> Checkpoint:
    """Its file may hold 16-bit arrays, and leaves out a frozen backbone."""
    stored = read_tensors(SHIPPED[name])[0]
    tensors = {key: array.astype("float32") for key, array in stored.tensors.items()}
    if not stored.complete and (backbone := BUILT_IN[stored.spec.family].backbone):
        tensors |= pretrained.backbone_tensors(backbone, stored.spec, weights)
    elif weights is not None:
        raise LookonceError(f"{name} has its weights in the package, and needs no --weights")
    return replace(stored, tensors=tensors)


def _starting_from(trained: Checkpoint, spec: ModelSpec) -> Checkpoint:
    """`spec` with the trained weights less the probe, so that it knows no classes.

    Layers are matched by kind and shape as a diff matches lines, so one that is new to `spec` shifts no weights.
    """
    old, new = (
        [(type(layer), *layer.parameters(x).items()) for layer, x in zip(each.layers, each.shapes, strict=False)]
        for each in (trained.spec, spec.with_classes(trained.spec.classes))
    )
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    moved = {str(before + offset): after + offset for before, after, length in blocks for offset in range(length)}
    tensors = {}
    for name, array in trained.tensors.items():
        _, index, part = name.split(".", 2)
        if index in moved and moved[index] != spec.scales[0].probe:
            name = f"layers.{moved[index]}.{part}"
            # The output layer has rows for boxes and objectness, and then as many as there are classes.
            tensors[name] = array if array.shape == spec.tensors[name] else np.resize(array, spec.tensors[name])
    return Checkpoint(replace(spec, trained_on=trained.spec.trained_on), tensors)


def _with_trained_mask(spec: ModelSpec, weights: Path) -> ModelSpec:
    """The official yolov3-tiny weights were trained with a last mask of 1,2,3. The cfg was changed afterwards."""
    last = spec.layers[-1]
    suspect = isinstance(last, Yolo) and last.mask == (0, 1, 2) and len(spec.scales) == 2
    if not suspect or sha256(weights) != OFFICIAL_TINY_SHA256:
        return spec
    log.info("These are the official yolov3-tiny weights, so the last mask is 1,2,3, as when they were trained.")
    return replace(spec, layers=(*spec.layers[:-1], structs.replace(last, mask=(1, 2, 3))))


def _named(spec: ModelSpec, path: Path) -> ModelSpec:
    names = read_names(path)
    if len(names) != len(spec.classes):
        raise FileError(path, f"has {len(names)} names, but {spec.name} has {len(spec.classes)} classes")
    return spec.with_classes(names)


def _existing(path: PathLike) -> Path:
    if not Path(path).is_file():
        raise FileError(Path(path), "no such file")
    return Path(path)
