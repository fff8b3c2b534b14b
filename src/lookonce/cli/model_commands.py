"""Commands that train, score, run and export a model."""

from collections import Counter
from json import dumps
from pathlib import Path
from time import monotonic
from typing import Annotated, Any

from typer import Argument, Exit, Option

from lookonce.cli import options, output
from lookonce.errors import FileError, LookonceError

_SOME_UNREADABLE = 1  # exit code


def demo(time: Annotated[str, Option(help="How long to train.")] = "90s", out: options.Out = None) -> None:
    """Draw a small data set, train a small YOLOv3 on it, score it and save pictures."""
    from lookonce.demo import run_demo

    result = run_demo(out, time)
    output.scores_table(result.scores)
    output.say(f"Model: {result.model}\nPictures: {result.pictures}")


def train(
    data: options.Data,
    model: options.Model = "base",
    time: Annotated[
        str | None, Option(help="Limit for the whole command: 90s, 5m, 1h.", show_default="5m, or more for large data")
    ] = None,
    epochs: Annotated[int | None, Option(help="Passes over the data, instead of the default time.")] = None,
    size: options.Size = None,
    seed: Annotated[int, Option(help="Seed for the weights, the data order and augmentation.")] = 0,
    out: options.Out = None,
    batch: Annotated[int, Option(help="Pictures in a step.")] = 8,
    lr: Annotated[float | None, Option(help="Peak learning rate.", show_default="the optimiser's")] = None,
    optimizer: Annotated[
        str | None, Option(help="adamw, adam, sgd or muon.", show_default="muon for base, else adamw")
    ] = None,
    augment: Annotated[bool, Option(help="Flip, zoom, shift and recolour the pictures.")] = True,
    train_split: options.Split = None,
    val_split: Annotated[str | None, Option(help="The split to score on.", show_default="val, or 15% held out")] = None,
    include_unlabelled: options.IncludeUnlabelled = False,
    weights: options.Weights = None,
    cfg: options.Cfg = None,
    names: options.Names = None,
    resize: options.Resize = None,
    nms: options.Nms = None,
    iou: options.Iou = None,
    settings: options.Settings = None,
    device: options.Device = None,
    precision: options.Precision = None,
) -> None:
    """Train a model, or fine-tune one that has weights."""
    arguments: dict[str, Any] = locals() | {"settings": options.parse_settings(settings), "started": monotonic()}
    from lookonce.training.train import train

    run = train(**arguments)
    output.scores_table(run.scores)
    output.say(f"Model: {run.model}")


def val(
    data: options.Data,
    model: options.Model,
    split: Annotated[str | None, Option(help="The split to score.", show_default="val")] = None,
    metric: Annotated[str, Option(help="coco or voc07.")] = "coco",
    conf: Annotated[float, Option(help="Lowest score that counts.")] = 0.001,
    out: Annotated[Path | None, Option(help="Folder to write scores.json to.")] = None,
    json: options.Json = False,
    include_unlabelled: options.IncludeUnlabelled = False,
    size: options.Size = None,
    weights: options.Weights = None,
    cfg: options.Cfg = None,
    names: options.Names = None,
    resize: options.Resize = None,
    nms: options.Nms = None,
    iou: options.Iou = None,
    settings: options.Settings = None,
    engine: options.Engine = None,
    device: options.Device = None,
    precision: options.Precision = None,
) -> None:
    """Score a model on labelled pictures."""
    from lookonce.data.reading import load_dataset
    from lookonce.evaluation.scoring import evaluate
    from lookonce.files import results_folder, unused
    from lookonce.inference.detector import load

    dataset = load_dataset(data, include_unlabelled=include_unlabelled)
    scores = evaluate(load(model, **options.for_loading(locals())), dataset, split=split, metric=metric, conf=conf)
    if json:
        output.say_json(scores.to_dict())
    else:
        output.scores_table(scores)
    if out is not None:
        unused(results_folder(out, "val") / "scores.json").write_text(dumps(scores.to_dict(), indent=2))
    if scores.unreadable:
        raise Exit(_SOME_UNREADABLE)


def predict(
    sources: Annotated[list[Path], Argument(help="Pictures, or folders of them.")],
    model: Annotated[str | None, Option(help=options.MODEL_HELP)] = None,
    conf: Annotated[float, Option(help="Lowest score to report.")] = 0.25,
    out: options.Out = None,
    json: Annotated[bool, Option("--json", help="Print a JSON line for each picture. Draws only with --out.")] = False,
    colour_by: Annotated[str, Option("--colour-by", "--color-by", help="class or scale.")] = "class",
    size: options.Size = None,
    weights: options.Weights = None,
    cfg: options.Cfg = None,
    names: options.Names = None,
    resize: options.Resize = None,
    nms: options.Nms = None,
    iou: options.Iou = None,
    settings: options.Settings = None,
    engine: options.Engine = None,
    device: options.Device = None,
    precision: options.Precision = None,
) -> None:
    """Find objects in pictures, and draw them."""
    from lookonce.catalogue import newest_run
    from lookonce.evaluation.drawing import detection_marks, draw, save_picture
    from lookonce.files import results_folder
    from lookonce.images import find_images, read_image
    from lookonce.inference.detector import load

    if model is None:
        raise LookonceError(f"name a model, as in --model {newest_run() or 'yolov4-tiny.weights'}")
    if colour_by not in ("class", "scale"):
        raise LookonceError(f"--colour-by {colour_by} should be class or scale")
    images = find_images(sources)
    detector = load(model, **options.for_loading(locals()))
    folder = None if json and out is None else results_folder(out, "predict")
    failed = []

    def report(error: FileError) -> None:
        output.complain(str(error))
        failed.append(error)

    for found in detector.stream(images, conf, report):
        source = Path(found.source or "")
        if json:
            output.say_json(found.to_dict())
        else:
            counts = ", ".join(f"{count} {name}" for name, count in Counter(found.names).most_common())
            output.say(f"{source}: {counts or 'nothing found'}")
        if folder is not None:
            marks = detection_marks(found, detector.spec if colour_by == "scale" else None)
            save_picture(draw(read_image(source), marks), source, folder)
    if not json and len(failed) < len(images):
        output.say(f"Pictures: {folder}")
    if failed:
        raise Exit(2 if len(failed) == len(images) else _SOME_UNREADABLE)


def export(
    model: Annotated[str, Argument(help=options.MODEL_HELP)],
    format: Annotated[str, Option(help="darknet writes .cfg, .weights and .names.")] = "darknet",
    out: Annotated[
        Path | None, Option(help="A folder, or one file's name.", show_default="a new folder under runs/")
    ] = None,
    size: options.Size = None,
    weights: options.Weights = None,
    cfg: options.Cfg = None,
    names: options.Names = None,
    resize: options.Resize = None,
    nms: options.Nms = None,
    settings: options.Settings = None,
) -> None:
    """Write a model in another program's format."""
    arguments: dict[str, Any] = locals() | {"settings": options.parse_settings(settings)}
    from lookonce.inference.export import export

    for file in export(**arguments):
        output.say(str(file))
