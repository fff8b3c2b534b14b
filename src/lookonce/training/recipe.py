"""The settings of a training run that do not belong to the model."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

DEFAULT_SECONDS = 300.0

OptimizerName = Literal["adamw", "adam", "sgd", "muon"]
_DEFAULT_LR: dict[OptimizerName, float] = {"adamw": 0.003, "adam": 0.003, "sgd": 0.01, "muon": 0.015}


@dataclass(frozen=True)
class Recipe:
    epochs: Annotated[int, Meta(ge=1)] | None = None
    batch: Annotated[int, Meta(ge=1, le=4096)] | None = None
    optimizer: OptimizerName = "adamw"
    lr: Annotated[float, Meta(gt=0, le=10)] | None = None
    augment: bool = True
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    pictures: int = 1  # to train on

    @property
    def peak_lr(self) -> float:
        return self.lr or _DEFAULT_LR[self.optimizer]
