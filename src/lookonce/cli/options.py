"""Arguments and options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypedDict

from typer import Argument, Option

from lookonce.errors import LookonceError

MODEL_HELP = "A built-in name, a run folder, a .safetensors checkpoint, an export, or a Darknet .weights or .cfg."
SOME_UNREADABLE = 1  # exit code

Data = Annotated[Path, Argument(help="A folder or .zip of labelled pictures, or its yaml, JSON, XML, CSV or .data.")]
Model = Annotated[str, Option(help=MODEL_HELP)]
Size = Annotated[
    str | None,
    Option(
        help="Input size, as 416 or 640x352. For a tiled model, the picture's longer side.", show_default="the model's"
    ),
]
Tile = Annotated[
    int | None,
    Option(
        help="Cut pictures into tiles of this many pixels, to find small objects.", show_default="as the model does"
    ),
]
Resize = Annotated[
    str | None, Option(help="stretch, letterbox (as Darknet) or pad (as Ultralytics).", show_default="the model's")
]
Settings = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="NAME=VALUE",
        help="A setting of the model or its loss, such as S=9. Can be repeated.",
        show_default="none",
    ),
]
Engine = Annotated[str | None, Option(help="openvino, onnxruntime or torch.", show_default="openvino on a CPU")]
Device = Annotated[str | None, Option(help="A PyTorch device.", show_default="cuda if there is one, else cpu")]
Precision = Annotated[
    str | None,
    Option(help="float32, bfloat16, float16, or int8 to predict.", show_default="the fastest that the device has"),
]
Out = Annotated[Path | None, Option(help="Folder for the results.", show_default="a new one under runs/")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of text.")]
Split = Annotated[str | None, Option(help="The split to use.", show_default="the training split")]
IncludeUnlabelled = Annotated[
    bool, Option("--include-unlabelled", help="Take pictures with no label file as background, however many there are.")
]


class ModelOptions(TypedDict):
    """What a user can override in a model. These are the keywords of `load`, `train` and `export` too."""

    size: Size
    weights: Annotated[
        Path | None, Option(help="Darknet weights for a cfg or built-in name, or a backbone.", show_default="beside it")
    ]
    cfg: Annotated[Path | None, Option(help="The cfg of Darknet weights.", show_default="beside them")]
    names: Annotated[Path | None, Option(help="The model's class names, one a line.", show_default="beside it")]
    resize: Resize
    nms: Annotated[str | None, Option(help="Kind of NMS: iou, diou or vote.", show_default="the model's")]
    iou: Annotated[float | None, Option(help="Overlap above which NMS drops a box.", show_default="the model's")]
    settings: dict[str, str]


def with_model_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer reads a command's signature, so the command's `**model_options` is spelled out there."""

    @functools.wraps(command)
    def parsing(settings: list[str] | None, **arguments: Any) -> None:
        command(settings=parse_settings(settings), **arguments)

    *own, _ = inspect.signature(command).parameters.values()
    kinds, keyword = ModelOptions.__annotations__ | {"settings": Settings}, inspect.Parameter.KEYWORD_ONLY
    shared = [inspect.Parameter(name, keyword, default=None, annotation=kind) for name, kind in kinds.items()]
    parsing.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    return parsing


def parse_settings(pairs: list[str] | None) -> dict[str, str]:
    settings = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise LookonceError(f"--set takes NAME=VALUE, not {pair}")
        settings[name.strip().replace("-", "_")] = value.strip()
    return settings
