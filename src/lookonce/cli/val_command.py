"""The command that scores a model, or compares several."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

from typer import Exit, Option

from lookonce.cli import options, output

if TYPE_CHECKING:
    from lookonce.evaluation.bootstrap import Difference
    from lookonce.evaluation.comparison import Comparison


@options.with_model_options
def val(
    data: options.Data,
    model: Annotated[list[str], Option(help=f"{options.MODEL_HELP} Repeat it to compare models.")],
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
    """Score a model, or compare several, and write a report."""
    from lookonce.data.reading import load_dataset
    from lookonce.evaluation.scoring import evaluate, model_name
    from lookonce.files import unused
    from lookonce.inference.loading import load
    from lookonce.team import join_team

    dataset = load_dataset(data, include_unlabelled=include_unlabelled)
    detectors = [
        load(each, tile=tile, engine=engine, device=device, precision=precision, **model_options) for each in model
    ]
    names, team = list(map(model_name, model)), join_team()
    out = unused(Path("runs/val")) if out is None and not json else out
    if len(detectors) == 1:
        scores = evaluate(
            detectors[0], dataset, name=names[0], split=split, metric=metric, conf=conf, out=out, team=team
        )
        if json:
            output.say_json(scores.to_dict())
        else:
            output.scores_table(scores)
    else:
        from lookonce.evaluation.comparison import compare

        comparison = compare(detectors, dataset, names=names, split=split, metric=metric, conf=conf, out=out, team=team)
        scores = comparison.models[0].scores
        if json:
            output.say_json(comparison.to_dict())
        else:
            _print_comparison(comparison)
    if scores.unreadable:
        raise Exit(options.SOME_UNREADABLE)


def _print_comparison(comparison: Comparison) -> None:
    models, pairs = comparison.models, comparison.with_first
    first, blanks = models[0].scores, [""] * len(pairs)
    for model in models:
        output.say(f"{model.letter}: {model.name}")
    rows: list[list[object]] = [
        [name, each.boxes]
        + [f"{model.scores.per_class[name].ap:.3f}" for model in models]
        + [_starred(pair.per_class[name]) for pair in pairs]
        for name, each in first.per_class.items()
    ]
    for name, boxes in comparison.other_classes.items():
        own = (model.other_classes.get(name) for model in models)
        rows.append([f"{name} (not counted)", boxes, *(f"{each.ap:.3f}" if each else "-" for each in own), *blanks])
    total = f"all ({first.images_text} pictures)", sum(each.boxes for each in first.per_class.values())
    rows += [
        [*total, *(f"{model.scores.ap:.3f}" for model in models), *(_starred(pair.overall) for pair in pairs)],
        [first.ap50_name, "", *(f"{model.scores.ap50:.3f}" for model in models), *blanks],
        ["ms a picture", "", *(f"{model.milliseconds:.1f}" for model in models), *blanks],
        ["GFLOPs", "", *(f"{model.gflops:.3g}" if model.gflops else "unknown" for model in models), *blanks],
    ]
    letters = [f"AP {model.letter}" for model in models] + [f"{pair.second} - {pair.first} " for pair in pairs]
    output.table(["class", "boxes", *letters], rows)
    if any(each.significant for pair in pairs for each in (pair.overall, *pair.per_class.values())):
        output.say("* more than noise")
    output.say("\n".join(comparison.verdicts))


def _starred(difference: Difference) -> str:
    return f"{difference.ap:+.3f}{'*' if difference.significant else ' '}"
