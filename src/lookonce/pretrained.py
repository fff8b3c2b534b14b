"""Fetching a pretrained backbone, and converting it to our layers. This is the package's only use of the network."""

import logging
from pathlib import Path

import cv2
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from lookonce.boxes import Floats
from lookonce.checkpoint import Tensors
from lookonce.errors import FileError, LookonceError
from lookonce.layers import Dinov2

log = logging.getLogger(__name__)

REPOSITORY, REVISION, FILE = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", "model.safetensors"
# Of the pixels that it was trained on.
_MEAN, _SPREAD = (
    np.array([0.485, 0.456, 0.406]),
    np.array([0.229, 0.224, 0.225]),
)


def backbone_tensors(layer: Dinov2, source: Path | None) -> Tensors:
    """The arrays of `layer` as a model's layer 0, from the file `source` or else from the hub."""
    path = source or download()
    try:
        tensors = _convert(load_file(path), layer)
    except (SafetensorError, KeyError, ValueError, TypeError):
        raise FileError(path, f"is not the {FILE} of {REPOSITORY}") from None
    return {f"layers.0.{name}": array.astype(np.float32) for name, array in tensors.items()}


def download() -> Path:
    import huggingface_hub

    if isinstance(kept := huggingface_hub.try_to_load_from_cache(REPOSITORY, FILE, revision=REVISION), str):
        return Path(kept)
    log.info("Downloading the backbone %s (88 MB, once).", REPOSITORY)
    try:
        return Path(huggingface_hub.hf_hub_download(REPOSITORY, FILE, revision=REVISION))
    except Exception as error:  # its HTTP client's errors share no base with its own
        raise LookonceError(
            f"the backbone could not be downloaded ({type(error).__name__}). On a computer that is online, save "
            f"https://huggingface.co/{REPOSITORY}/resolve/{REVISION}/{FILE} in a folder, and give that as --weights"
        ) from error


def _convert(stored: Tensors, layer: Dinov2) -> Tensors:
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
    return tensors
