"""A model as one safetensors file: float32 arrays, with the spec as JSON in the metadata."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from lookonce.boxes import Floats
from lookonce.errors import FileError, LookonceError
from lookonce.files import replacing
from lookonce.layer_specs import Conv, Dinov2
from lookonce.spec import ModelSpec

FORMAT = 2
RESUME_PREFIX = "resume."  # of the arrays that only a resumed run reads
_STATISTICS_PREFIX = "statistics."

Tensors = dict[str, Floats]
Statistics = dict[int, Floats]  # by layer index, [3, channels]: the least, greatest and mean value of its input


@dataclass(frozen=True)
class Checkpoint:
    """A model without PyTorch. An untrained one has no tensors, and a backbone has only the first layers'."""

    spec: ModelSpec
    tensors: Tensors
    statistics: Statistics = field(default_factory=dict)  # measured with these very weights, to run them in int8

    @property
    def complete(self) -> bool:
        return {name: array.shape for name, array in self.tensors.items()} == self.spec.tensors


def write_checkpoint(checkpoint: Checkpoint, path: Path) -> None:
    statistics = {f"{_STATISTICS_PREFIX}{index}": array for index, array in checkpoint.statistics.items()}
    write_tensors(checkpoint.tensors | statistics, spec_metadata(checkpoint.spec), path)


def write_tensors(tensors: Tensors, metadata: dict[str, str], path: Path) -> None:
    # safetensors writes an array's memory as it lies, so channels-last weights are put in order first.
    tensors = {name: np.asarray(array, order="C") for name, array in tensors.items()}
    with replacing(path, durable=True) as draft:
        draft.touch()
        usual_mode = draft.stat().st_mode
        try:
            save_file(tensors, draft, metadata)
            draft.chmod(usual_mode)  # safetensors makes a file that only its owner can read
        except SafetensorError as error:
            raise FileError(path, f"cannot be written: {error}") from None


def read_checkpoint(path: Path) -> Checkpoint:
    checkpoint = read_tensors(path, skip=RESUME_PREFIX)[0]
    if not checkpoint.complete:
        raise FileError(path, "is damaged: its weights do not fit the network that it describes")
    return checkpoint


def read_tensors(path: Path, skip: str | tuple[()] = ()) -> tuple[Checkpoint, dict[str, str]]:
    """The spec with the file's arrays, but those whose names start with `skip`, and all of its metadata."""
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            spec = spec_from_metadata(metadata)
            names = [name for name in file.keys() if not name.startswith(skip)]  # noqa: SIM118
            tensors = {name: file.get_tensor(name) for name in names}
            statistics = _take_statistics(tensors, spec)
            return Checkpoint(spec, tensors, statistics), metadata
    except FileNotFoundError:
        raise FileError(path, "no such file") from None
    except (SafetensorError, TypeError) as error:
        raise FileError(path, f"is damaged: {error}") from None
    except LookonceError as error:
        raise FileError(path, str(error)) from None


def spec_metadata(spec: ModelSpec) -> dict[str, str]:
    return {"lookonce_format": str(FORMAT), "spec": msgspec.json.encode(spec).decode()}


def spec_from_metadata(metadata: dict[str, str]) -> ModelSpec:
    if "lookonce_format" not in metadata:
        raise LookonceError("is not a lookonce model: it holds weights, but not our description of their network")
    if (format := metadata["lookonce_format"]) not in map(str, range(1, FORMAT + 1)):
        raise LookonceError(f"has format {format}, and this lookonce reads up to {FORMAT}; upgrade it")
    try:
        spec = msgspec.json.decode(metadata.get("spec", ""), type=ModelSpec)
    except msgspec.MsgspecError as error:
        raise LookonceError(f"is damaged: {error}") from None
    return _with_family(spec) if spec.family == "yolo" else spec


def _take_statistics(tensors: Tensors, spec: ModelSpec) -> Statistics:
    """Removes them from `tensors`. Any that do not fit their layer are left there, and so count as damage."""
    statistics = {}
    for index, layer in enumerate(spec.layers):
        name = f"{_STATISTICS_PREFIX}{index}"
        ungrouped = isinstance(layer, Conv) and layer.groups == 1
        if ungrouped and name in tensors and tensors[name].shape == (3, spec.shapes[index].channels):
            statistics[index] = tensors.pop(name).astype(np.float32)
    return statistics


def _with_family(spec: ModelSpec) -> ModelSpec:
    """Files of the first release do not state their family or what is frozen."""
    if isinstance(spec.layers[0], Dinov2):
        return replace(spec, family="base", frozen=("layers.0.",), cached_layer=0)
    convs = [(index, layer) for index, layer in enumerate(spec.layers[: spec.backbone]) if isinstance(layer, Conv)]
    frozen = tuple(f"layers.{index}.conv." for index, conv in convs if not conv.batch_normalize or conv.size > 3)
    return replace(spec, family="nano", frozen=frozen) if frozen else spec
