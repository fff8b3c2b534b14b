"""Arguments and options that several commands share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from lookonce.errors import LookonceError

MODEL_HELP = "A built-in name, a run folder, a .safetensors checkpoint, an export, or a Darknet .weights or .cfg."
SOME_UNREADABLE = 1  # exit code

Data = Annotated[Path, Argument(help="A folder or .zip of labelled pictures, or its yaml, JSON, XML, CSV or .data.")]
Model = Annotated[str, Option(help=MODEL_HELP)]
Weights = Annotated[
    Path | None,
    Option(help="Darknet weights for a cfg or a built-in name, or a backbone.", show_default="beside it"),
]
Cfg = Annotated[Path | None, Option(help="The cfg of Darknet weights.", show_default="beside them")]
Names = Annotated[Path | None, Option(help="The model's class names, one a line.", show_default="beside it")]
Size = Annotated[str | None, Option(help="Input size, as 416 or 640x352.", show_default="the model's")]
Resize = Annotated[str | None, Option(help="stretch or letterbox.", show_default="the model's")]
Nms = Annotated[str | None, Option(help="Kind of NMS: iou, diou or vote.", show_default="the model's")]
Iou = Annotated[float | None, Option(help="Overlap above which NMS drops a box.", show_default="the model's")]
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
    str | None, Option(help="float32, bfloat16 or float16.", show_default="the fastest that the device has")
]
Out = Annotated[Path | None, Option(help="Folder for the results.", show_default="a new one under runs/")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of text.")]
Split = Annotated[str | None, Option(help="The split to use.", show_default="the training split")]
IncludeUnlabelled = Annotated[
    bool, Option("--include-unlabelled", help="Take pictures with no label file as background, however many there are.")
]


def parse_settings(pairs: list[str] | None) -> dict[str, str]:
    settings = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise LookonceError(f"--set takes NAME=VALUE, not {pair}")
        settings[name.strip().replace("-", "_")] = value.strip()
    return settings


def for_loading(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords of `lookonce.load`, out of a command's arguments."""
    names = "weights", "cfg", "names", "size", "resize", "nms", "iou", "engine", "device", "precision"
    return {name: arguments[name] for name in names} | {"settings": parse_settings(arguments["settings"])}
