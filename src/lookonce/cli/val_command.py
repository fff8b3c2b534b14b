"""The command that scores a model."""

from pathlib import Path
from typing import Annotated, Unpack

from typer import Exit, Option

from lookonce.cli import options, output


@options.with_model_options
def val(
    data: options.Data,
    model: options.Model,
    split: Annotated[str | None, Option(help="The split to score.", show_default="val")] = None,
    metric: Annotated[str, Option(help="coco or voc07.")] = "coco",
    conf: Annotated[float, Option(help="Lowest score that counts.")] = 0.001,
    out: options.Out = None,
    json: Annotated[
        bool, Option("--json", help="Print JSON instead of text. Writes a report only with --out.")
    ] = False,
    include_unlabelled: options.IncludeUnlabelled = False,
    tile: options.Tile = None,
    engine: options.Engine = None,
    device: options.Device = None,
    precision: options.Precision = None,
    **model_options: Unpack[options.ModelOptions],
) -> None:
    """Score a model on labelled pictures, and write a report."""
    from lookonce.data.reading import load_dataset
    from lookonce.evaluation.scoring import evaluate
    from lookonce.files import unused
    from lookonce.inference.loading import load
    from lookonce.team import join_team

    dataset = load_dataset(data, include_unlabelled=include_unlabelled)
    detector = load(model, tile=tile, engine=engine, device=device, precision=precision, **model_options)
    out = unused(Path("runs/val")) if out is None and not json else out
    scores = evaluate(detector, dataset, split=split, metric=metric, conf=conf, out=out, team=join_team())
    if json:
        output.say_json(scores.to_dict())
    else:
        output.scores_table(scores)
    if scores.unreadable:
        raise Exit(options.SOME_UNREADABLE)
