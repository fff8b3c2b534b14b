"""Fetching a pretrained backbone, and converting it to our layers. This is the package's only use of the network."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from lookonce.boxes import Floats
from lookonce.checkpoint import Tensors
from lookonce.errors import FileError, LookonceError
from lookonce.layer_specs import Centre, Conv, Dinov2
from lookonce.spec import ModelSpec

log = logging.getLogger(__name__)


class Backbone(NamedTuple):
    repository: str
    revision: str
    megabytes: int
    convert: Callable[[Tensors, ModelSpec], Tensors]  # from the published arrays to the spec's


FILE = "model.safetensors"
_LONGEST_TIMEOUT = 24 * 60 * 60
_MEAN, _SPREAD = np.array(Centre.MEAN), np.array([0.229, 0.224, 0.225])  # of the pixels that both saw
_EPSILON = 1e-5  # of MobileNet's batch norm


def backbone_tensors(source: Backbone, spec: ModelSpec, file: Path | None) -> Tensors:
    """The arrays of the spec's backbone, from `file` or else from the hub."""
    path = file or download(source)
    try:
        tensors = source.convert(load_file(path), spec)
        fits = all(array.shape == spec.tensors[name] for name, array in tensors.items())
    except SafetensorError, KeyError, ValueError, TypeError:
        fits = False
    if not fits:
        raise FileError(path, f"is not the {FILE} of {source.repository}")
    return {name: array.astype(np.float32) for name, array in tensors.items()}


def download(source: Backbone) -> Path:
    import huggingface_hub
    from huggingface_hub import constants

    repository, revision, megabytes, _ = source
    if isinstance(kept := huggingface_hub.try_to_load_from_cache(repository, FILE, revision=revision), str):
        return Path(kept)
    log.info("Downloading the backbone %s (%d MB, once).", repository, megabytes)
    # The hub's HTTP client overflows on a timeout of over 24 days, which HF_HUB_ETAG_TIMEOUT may set to mean "never".
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_TIMEOUT)
    try:
        return Path(huggingface_hub.hf_hub_download(repository, FILE, revision=revision))
    except Exception as error:  # its HTTP client's errors share no base with its own
        raise LookonceError(
            f"the backbone could not be downloaded ({type(error).__name__}). On a computer that is online, save "
            f"https://huggingface.co/{repository}/resolve/{revision}/{FILE} in a folder, and give that as --weights"
        ) from error


def _dinov2(stored: Tensors, spec: ModelSpec) -> Tensors:
    layer = next(layer for layer in spec.layers if isinstance(layer, Dinov2))
    kernel = stored["embeddings.patch_embeddings.projection.weight"]
    # The stored patches are 14 pixels wide. Shrinking 16 pixels to 14 and normalising them are both linear, so they
    # go into the kernel.
    shrink = cv2.resize(np.eye(layer.PATCH), (layer.PATCH, kernel.shape[-1]), interpolation=cv2.INTER_CUBIC)
    kernel = shrink.T @ kernel @ shrink / _SPREAD[:, None, None]
    positions = stored["embeddings.position_embeddings"]
    tensors: dict[str, Floats] = {
        "patches.weight": kernel,
        "patches.bias": stored["embeddings.patch_embeddings.projection.bias"] - kernel.sum((2, 3)) @ _MEAN,
        "class_token": stored["embeddings.cls_token"] + positions[:, :1],
        "positions": positions[0, 1:].T.reshape(1, layer.WIDTH, layer.POSITIONS, layer.POSITIONS),
    }
    for index in range(max(layer.taps)):
        block = {name.split(".", 3)[3]: a for name, a in stored.items() if name.startswith(f"encoder.layer.{index}.")}
        for kind in ("weight", "bias"):
            parts = {
                "norm1": block[f"norm1.{kind}"],
                "qkv": np.concatenate(
                    [block[f"attention.attention.{name}.{kind}"] for name in ("query", "key", "value")]
                ),
                "mix": (block[f"attention.output.dense.{kind}"].T * block["layer_scale1.lambda1"]).T,
                "norm2": block[f"norm2.{kind}"],
                "widen": block[f"mlp.fc1.{kind}"],
                "narrow": (block[f"mlp.fc2.{kind}"].T * block["layer_scale2.lambda1"]).T,
            }
            tensors |= {f"blocks.{index}.{name}.{kind}": array for name, array in parts.items()}
    return {f"layers.0.{name}": array for name, array in tensors.items()}


def _mobilenet(stored: Tensors, spec: ModelSpec) -> Tensors:
    """timm's convolutions, in the order that they run, are the backbone's one for one."""
    parts = "", "dw_start.", "pw_exp.", "dw_mid.", "pw_proj."
    units = [f"blocks.{stage}.{block}.{part}" for stage in range(5) for block in range(6) for part in parts]
    pairs = [("conv_stem", "bn1")]
    pairs += [(f"{u}conv", f"{u}bn" if "_" in u else f"{u}bn1") for u in units if f"{u}conv.weight" in stored]
    convs = [(index, layer) for index, layer in enumerate(spec.layers[: spec.backbone]) if isinstance(layer, Conv)]
    tensors: Tensors = {}
    for (index, layer), (conv, norm) in zip(convs, pairs, strict=True):
        kernel = stored[f"{conv}.weight"]
        values = {name: stored[f"{norm}.{name}"] for name in ("weight", "bias", "running_mean", "running_var")}
        if conv == "conv_stem":
            kernel = kernel / _SPREAD[:, None, None]
        if layer.batch_normalize:
            unit = {"conv.weight": kernel} | {f"norm.{name}": array for name, array in values.items()}
        else:
            gain = (values["weight"] / np.sqrt(values["running_var"] + _EPSILON)).astype(np.float32)
            bias = values["bias"] - gain * values["running_mean"]
            unit = {"conv.weight": kernel * gain[:, None, None, None], "conv.bias": bias}
        tensors |= {f"layers.{index}.{name}": array for name, array in unit.items()}
    return tensors


DINOV2 = Backbone("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", 88, _dinov2)
MOBILENET = Backbone(
    "timm/mobilenetv4_conv_small.e2400_r224_in1k", "331fb803779522b685cf942e15f914fb6741c1eb", 15, _mobilenet
)
