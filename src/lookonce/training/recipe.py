"""How each family of models is trained. Which of its weights are frozen is part of its spec."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from msgspec import Meta

from lookonce.data.augment import Augmentation

OptimizerName = Literal["adamw", "adam", "sgd", "muon"]
_DEFAULT_LR: dict[OptimizerName, float] = {"adamw": 0.003, "adam": 0.003, "sgd": 0.01, "muon": 0.015}


@dataclass(frozen=True)
class Recipe:
    """A family's settings. A run replaces those that the user gives."""

    loader: Literal["pictures", "cached features"] = "pictures"
    augmentation: Augmentation = field(default_factory=Augmentation)
    optimizer: OptimizerName = "adamw"
    lr: Annotated[float, Meta(gt=0, le=10)] | None = None  # None is the optimiser's default
    backbone_lr: float = 1.0  # as a share of `lr`, for the layers of a pretrained backbone
    ema_share: float = 0.05  # the EMA of the weights covers about this last share of the steps so far
    # A family with a `max_side` takes its scale from the objects, and trains on windows where that is cheaper. It runs
    # in one pass up to the area of a square of that side, and beyond that in square tiles of `tile` pixels.
    max_side: int = 0
    tile: int = 0
    max_views: int = 32  # of each picture, in a feature cache
    whole_share: float = 0.9  # the share of the objects that are small enough for a crop of a cached view to hold
    epochs: Annotated[int, Meta(ge=1)] | None = None
    batch: Annotated[int, Meta(ge=1, le=4096)] | None = None
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    pictures: int = 1  # in an epoch

    @property
    def peak_lr(self) -> float:
        return self.lr or _DEFAULT_LR[self.optimizer]


RECIPES = {
    "yolo": Recipe(),
    # A head on cached features sees few different views, and a longer EMA keeps it from overfitting them.
    "base": Recipe(
        loader="cached features",
        augmentation=Augmentation(zoom=1.6, aspect=1.4, shift=0.15, mosaic=0.5),
        optimizer="muon",
        ema_share=0.2,
        max_side=720,
        tile=320,
    ),
    "nano": Recipe(
        augmentation=Augmentation(zoom=1.5, aspect=1.3, mosaic=0.5),
        optimizer="muon",
        backbone_lr=0.06,
        max_side=2048,
        tile=512,
    ),
}
