"""What a user asked of a run. It is kept in the run's folder, so that resuming needs none of it again."""

import os
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from lookonce.catalogue import DEFAULT_MODEL, ModelChoice
from lookonce.errors import FileError, LookonceError
from lookonce.files import PathLike, read_text
from lookonce.settings import parse_seconds, parse_size
from lookonce.training.run import OPTIONS_FILE

_MAY_CHANGE = "time", "epochs", "lr", "batch", "weights"
_FILES = "model", "cfg", "names", "teacher", "unlabelled"


@dataclass(frozen=True)
class Options:
    model: str = DEFAULT_MODEL
    time: float | None = None
    epochs: int | None = None
    size: tuple[int, int] | None = None
    seed: int = 0
    batch: int | None = None
    lr: float | None = None
    optimizer: str | None = None
    augment: bool = True
    mirror: bool | None = None
    train_split: str | None = None
    val_split: str | None = None
    include_unlabelled: bool = False
    teacher: str | None = None
    unlabelled: str | None = None
    weights: str | None = None
    cfg: str | None = None
    names: str | None = None
    resize: str | None = None
    nms: str | None = None
    iou: float | None = None
    settings: dict[str, str] = field(default_factory=dict)

    @property
    def choice(self) -> ModelChoice:
        files = self.weights, self.cfg, self.names
        return ModelChoice(self.model, *files, self.size, self.resize, self.nms, self.iou, self.settings)

    def encoded(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


def given_options(arguments: dict[str, Any]) -> dict[str, Any]:
    """Those of `arguments` that are options and were given, in one spelling each."""
    given = {name: value for name in asdict(Options()) if (value := arguments[name]) not in (None, {})}
    spellings: dict[str, Any] = dict.fromkeys(("weights", *_FILES), os.fspath)
    spellings |= {"time": parse_seconds, "size": parse_size, "optimizer": str.lower}
    spellings["settings"] = lambda settings: {name: str(value) for name, value in settings.items()}
    return {name: spellings.get(name, lambda same: same)(value) for name, value in given.items()}


def run_to_resume(out: PathLike | None) -> Path | None:
    """`out`, or the latest run from the current folder."""
    if out is not None:
        return Path(out)
    started = list(Path("runs").glob(f"*/{OPTIONS_FILE}"))
    return max(started, key=lambda path: path.stat().st_mtime).parent if started else None


def stored_options(folder: Path) -> Options | None:
    """None if the run ended before it had written them."""
    path = folder / OPTIONS_FILE
    try:
        return msgspec.json.decode(text, type=Options) if path.exists() and (text := read_text(path)) else None
    except msgspec.MsgspecError as error:
        raise FileError(path, f"is damaged: {error}") from None


def resumed_options(stored: Options, given: dict[str, Any]) -> Options:
    for name, value in given.items():
        before = getattr(stored, name)
        same_file = name in _FILES and before and Path(before).resolve() == Path(value).resolve()
        if name not in _MAY_CHANGE and value != before and not same_file:
            raise LookonceError(
                f"--{name.replace('_', '-')} cannot change in a resumed run, which had {before or 'the default'}; "
                "to train on from its weights, give its folder as --model"
            )
    length: dict[str, Any] = {"time": None, "epochs": None} if given.keys() & {"time", "epochs"} else {}
    return replace(stored, **length | given)
