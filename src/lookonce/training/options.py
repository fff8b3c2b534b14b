"""What a user asked of a run. It is kept in the run's folder, so that resuming needs none of it again."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from lookonce.catalogue import ModelChoice
from lookonce.errors import LookonceError
from lookonce.files import PathLike
from lookonce.settings import parse_seconds, parse_size

_MAY_CHANGE = "time", "epochs", "lr", "batch", "weights"
_FILES = "model", "weights", "cfg", "names", "teacher", "unlabelled"


@dataclass(frozen=True, kw_only=True)
class Options(ModelChoice):
    """The model's options, and training's own. An empty one was not given."""

    time: float | str | None = None
    epochs: int | None = None
    seed: int | None = None
    batch: int | None = None
    lr: float | None = None
    optimizer: str | None = None
    augment: bool | None = None
    mirror: bool | None = None
    train_split: str | None = None
    val_split: str | None = None
    include_unlabelled: bool | None = None
    keep_classes: bool | None = None
    teacher: PathLike | None = None
    unlabelled: PathLike | None = None

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value not in (None, "", {})}

    def normalised(self) -> Self:
        """With one spelling for each value, so that options can be compared and stored as JSON."""
        parsers: dict[str, Any] = dict.fromkeys(_FILES, os.fspath)
        parsers |= {"time": parse_seconds, "size": parse_size, "optimizer": str.lower}
        parsers["settings"] = lambda settings: {name: str(value) for name, value in settings.items()}
        return replace(self, **{name: parsers[name](value) for name, value in self.given.items() if name in parsers})


def combine(stored: Options | None, given: Options) -> Options:
    """The options that are `given`, over those of the run to resume or else over the defaults."""
    if stored is None:
        return replace(Options("", seed=0, augment=True, include_unlabelled=False), **given.given)
    for name, value in given.given.items():
        before = getattr(stored, name)
        same_file = name in _FILES and before and Path(before).resolve() == Path(value).resolve()
        if name not in _MAY_CHANGE and value != before and not same_file:
            raise LookonceError(
                f"--{name.replace('_', '-')} cannot change in a resumed run, which had {before or 'the default'}; "
                "to train on from its weights, give its folder as --model"
            )
    if given.time is not None or given.epochs is not None:
        stored = replace(stored, time=None, epochs=None)
    return replace(stored, **given.given)
