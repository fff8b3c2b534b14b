"""Commands that train and export a model."""

from pathlib import Path
from time import monotonic
from typing import Annotated, Unpack

from typer import Argument, Option

from lookonce.cli import options, output


def demo(time: Annotated[str, Option(help="How long to train.")] = "90s", out: options.Out = None) -> None:
    """Train a small YOLOv3 on drawn shapes, and show what it finds."""
    from lookonce.demo import run_demo

    result = run_demo(out, time)
    output.scores_table(result.scores)
    output.say(f"Model: {result.model}\nPictures: {result.pictures}")


@options.with_model_options
def train(
    data: options.Data,
    model: Annotated[
        str | None, Option(help=options.MODEL_HELP, show_default="base, or nano for small objects")
    ] = None,
    time: Annotated[
        str | None,
        Option(help="Limit for the whole command: 90s, 5m, 1h.", show_default="5m to 10m, or more for large data"),
    ] = None,
    epochs: Annotated[
        int | None, Option(help="Draws of each training picture.", show_default="as many as fit the time")
    ] = None,
    seed: Annotated[int | None, Option(help="For weights, data order and augmentation.", show_default="0")] = None,
    out: options.Out = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the run in --out, or with the latest one.")] = False,
    batch: Annotated[
        int | None, Option(help="Pictures in a step, for each process.", show_default="8, or up to 64 on a GPU")
    ] = None,
    lr: Annotated[float | None, Option(help="Peak learning rate.", show_default="the optimiser's")] = None,
    optimizer: Annotated[
        str | None, Option(help="adamw, adam, sgd or muon.", show_default="muon for base and nano, else adamw")
    ] = None,
    augment: Annotated[bool | None, Option(help="Mirror, zoom, shift and recolour.", show_default="augment")] = None,
    mirror: Annotated[
        bool | None, Option(help="Mirror pictures.", show_default="unless a class has a left and a right")
    ] = None,
    train_split: options.Split = None,
    val_split: Annotated[str | None, Option(help="The split to score on.", show_default="val, or 15% held out")] = None,
    include_unlabelled: options.IncludeUnlabelled = False,
    keep_classes: Annotated[
        bool, Option("--keep-classes", help="Add the data's classes to those that --model knows.")
    ] = False,
    teacher: Annotated[
        str | None, Option(metavar="MODEL", help="A trained base for nano to learn from.", show_default="none")
    ] = None,
    unlabelled: Annotated[
        Path | None, Option(help="Photos or videos for the teacher to label.", show_default="none")
    ] = None,
    device: options.Device = None,
    precision: options.Precision = None,
    **model_options: Unpack[options.ModelOptions],
) -> None:
    """Train a model, or fine-tune one that has weights."""
    started = monotonic()
    from lookonce.training.train import train

    run = train(
        data, model, time=time, epochs=epochs, seed=seed, out=out, resume=resume, batch=batch, lr=lr,
        optimizer=optimizer, augment=augment, mirror=mirror, train_split=train_split, val_split=val_split,
        include_unlabelled=include_unlabelled or None, teacher=teacher, unlabelled=unlabelled, device=device,
        precision=precision, keep_classes=keep_classes, started=started, **model_options,
    )  # fmt: skip
    output.say("On the validation pictures:")
    output.scores_table(run.scores)
    output.say(f"Report: {run.report}\nModel: {run.model}")


@options.with_model_options
def export(
    model: Annotated[str, Argument(help=options.MODEL_HELP)],
    format: Annotated[
        str | None, Option(help="onnx, openvino or darknet.", show_default="that of --out's suffix, or onnx")
    ] = None,
    int8: Annotated[
        Path | None,
        Option(
            metavar="DATA",
            help="Quantise to 8 bits on these labelled pictures, and score the cost.",
            show_default="float32",
        ),
    ] = None,
    batch: Annotated[int, Option(help="Pictures that the graph takes at once.")] = 1,
    out: Annotated[
        Path | None, Option(help="A folder, or one file's name.", show_default="a new folder under runs/")
    ] = None,
    tile: options.Tile = None,
    **model_options: Unpack[options.ModelOptions],
) -> None:
    """Write a model in another program's format."""
    from lookonce.exporting.export import export

    for file in export(model, format, out, int8=int8, batch=batch, tile=tile, **model_options):
        output.say(str(file))
