"""A model as one safetensors file: float32 arrays, with the spec as JSON in the metadata."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from lookonce.boxes import Floats
from lookonce.errors import FileError, LookonceError
from lookonce.files import replacing
from lookonce.spec import ModelSpec

FORMAT = 1

Tensors = dict[str, Floats]


@dataclass(frozen=True)
class Checkpoint:
    """A model without PyTorch. An untrained one has no tensors, and a backbone has only the first layers'."""

    spec: ModelSpec
    tensors: Tensors

    @property
    def complete(self) -> bool:
        return {name: array.shape for name, array in self.tensors.items()} == self.spec.tensors


def write_checkpoint(checkpoint: Checkpoint, path: Path) -> None:
    metadata = {"lookonce_format": str(FORMAT), "spec": msgspec.json.encode(checkpoint.spec).decode()}
    # safetensors writes an array's memory as it lies, so channels-last weights are put in order first.
    tensors = {name: np.ascontiguousarray(array) for name, array in checkpoint.tensors.items()}
    with replacing(path) as draft:
        draft.touch()
        usual_mode = draft.stat().st_mode
        try:
            save_file(tensors, draft, metadata)
            draft.chmod(usual_mode)  # safetensors makes a file that only its owner can read
        except SafetensorError as error:
            raise FileError(path, f"cannot be written: {error}") from None


def read_checkpoint(path: Path) -> Checkpoint:
    try:
        with safe_open(path, "numpy") as file:
            spec = _read_spec(file.metadata() or {})
            checkpoint = Checkpoint(spec, {name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
    except (SafetensorError, msgspec.MsgspecError, TypeError) as error:
        raise FileError(path, f"is damaged: {error}") from None
    except LookonceError as error:
        raise FileError(path, str(error)) from None
    if not checkpoint.complete:
        raise FileError(path, "is damaged: its weights do not fit the network that it describes")
    return checkpoint


def _read_spec(metadata: dict[str, str]) -> ModelSpec:
    if "lookonce_format" not in metadata:
        raise LookonceError("is not a lookonce model: it holds weights, but no description of their network")
    if metadata["lookonce_format"] != str(FORMAT):
        raise LookonceError(f"has format {metadata['lookonce_format']}, and this lookonce reads {FORMAT}; upgrade it")
    return msgspec.json.decode(metadata.get("spec", ""), type=ModelSpec)
