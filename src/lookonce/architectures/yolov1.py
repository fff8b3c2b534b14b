"""YOLOv1 (Redmon, Divvala, Girshick and Farhadi, 2016): the network of the paper's figure 3, and its small version."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from lookonce.architectures.stack import Stack
from lookonce.layer_specs import Connected, Count, Detection, Dropout, MaxPool
from lookonce.names import MAX_CLASSES, numbered
from lookonce.spec import ModelSpec

POOL = None
Table = list[tuple[int, int, int] | None]

# Filters, kernel size, stride.
PAPER: Table = [
    (64, 7, 2), POOL,
    (192, 3, 1), POOL,
    (128, 1, 1), (256, 3, 1), (256, 1, 1), (512, 3, 1), POOL,
    *[(256, 1, 1), (512, 3, 1)] * 4, (512, 1, 1), (1024, 3, 1), POOL,
    *[(512, 1, 1), (1024, 3, 1)] * 2, (1024, 3, 1), (1024, 3, 2),
    (1024, 3, 1), (1024, 3, 1),
]  # fmt: skip
TINY: Table = [
    (16, 3, 1), POOL, (32, 3, 1), POOL, (64, 3, 1), POOL, (128, 3, 1), POOL, (256, 3, 1), POOL, (512, 3, 1), POOL,
    (1024, 3, 1), (256, 3, 1),
]  # fmt: skip


@dataclass(frozen=True)
class TinySettings:
    classes: Annotated[int, Meta(ge=1, le=MAX_CLASSES)] = 20  # the paper's C
    S: Count = 7  # cells along each side
    B: Count = 2  # boxes in each cell
    batch_norm: bool = True  # the paper has none


@dataclass(frozen=True)
class Settings(TinySettings):
    hidden: Count = 4096  # width of the first connected layer


def full(settings: Settings) -> ModelSpec:
    net = _convolutions(PAPER, settings)
    net.add(Connected(settings.hidden, activation="leaky"))
    net.add(Dropout(0.5))
    return _finish("yolov1", net, settings)


def tiny(settings: TinySettings) -> ModelSpec:
    return _finish("yolov1-tiny", _convolutions(TINY, settings), settings)


def _convolutions(table: Table, settings: TinySettings) -> Stack:
    net = Stack()
    for row in table:
        if row is POOL:
            net.add(MaxPool(2, stride=2))
        else:
            net.conv(*row, batch_norm=settings.batch_norm)
    return net


def _finish(name: str, net: Stack, settings: TinySettings) -> ModelSpec:
    paper_loss = {"coord_scale": "5", "noobject_scale": ".5", "rescore": "1"}
    output = Detection(settings.classes, side=settings.S, num=settings.B, sqrt=True, kept=paper_loss)
    net.add(Connected(output.channels, activation="linear"))
    net.add(output)
    return ModelSpec(name, tuple(net), numbered(settings.classes), size=(448, 448))
