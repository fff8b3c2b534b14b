"""Commands that look at a data set."""

from typing import Annotated

from typer import Exit, Option

from lookonce.cli import options, output


def check(
    data: options.Data,
    size: Annotated[
        str | None, Option(help="Input size at which boxes are judged, as 416 or 640x352.", show_default="as train's")
    ] = None,
    decode: Annotated[bool, Option("--decode", help="Decode every JPEG, and not only those that end oddly.")] = False,
    json: options.Json = False,
    include_unlabelled: options.IncludeUnlabelled = False,
) -> None:
    """Show what is read from a data set, and what is wrong with it."""
    from lookonce.data.archive import shown
    from lookonce.data.checking import check
    from lookonce.data.reading import PLACES_SHOWN, by_kind, summarise

    dataset = check(data, size=size, decode=decode, include_unlabelled=include_unlabelled)
    counts = {name: dataset.class_counts(name).tolist() for name in dataset.splits}
    if json:
        splits = {name: {"images": len(split), "boxes": sum(counts[name])} for name, split in dataset.splits.items()}
        problems = [
            {"file": shown(str(p.file)), "line": p.line, "item": p.item, "message": p.message, "fatal": p.fatal}
            for p in dataset.problems
        ]
        output.say_json({"format": dataset.format, "classes": dataset.classes, "splits": splits, "problems": problems})
    else:
        output.say(f"Format: {dataset.format}")
        if dataset.splits:
            totals = [("pictures", *map(len, dataset.splits.values())), ("boxes", *map(sum, counts.values()))]
            by_class = zip((f"  {name}" for name in dataset.classes), *counts.values(), strict=True)
            output.table(("", *dataset.splits), [*totals, *by_class])
        elif dataset.classes:
            output.say(f"Classes: {', '.join(dataset.classes)}")
        errors = [f"error: {line}" for line in summarise(p for p in dataset.problems if p.fatal)]
        output.say("\n".join([*errors, *summarise(p for p in dataset.problems if not p.fatal)]) or "No problems.")
        if any(len(kind) > PLACES_SHOWN for kind in by_kind(dataset.problems)):
            output.say("--json lists every place.")
    if not dataset.splits or any(problem.fatal for problem in dataset.problems):
        raise Exit(2)


def anchors(
    data: options.Data,
    model: options.Model = "yolov3",
    count: Annotated[int | None, Option(help="Number of anchors.", show_default="as many as the model has")] = None,
    size: options.Size = None,
    resize: options.Resize = None,
    distance: Annotated[str, Option(help="iou or euclidean.")] = "iou",
    split: options.Split = None,
    seed: Annotated[int, Option(min=0, help="Seed for the starting clusters.")] = 0,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Cluster the shapes of the boxes into anchors, and plot them."""
    from lookonce.data.anchors import COVERED_IOU, AnchorFit
    from lookonce.evaluation.anchor_plot import plot_anchors
    from lookonce.files import results_folder, unused
    from lookonce.visualize import anchors

    found, shapes, spec = anchors(
        data, model, count=count, size=size, resize=resize, distance=distance, split=split, seed=seed
    )
    fit, own = AnchorFit.of(shapes, found), AnchorFit.of(shapes, spec.anchors)
    plot = unused(results_folder(out, "anchors") / "anchors.png")
    plot_anchors(shapes, found, plot)
    if json:
        output.say_json({"anchors": found, "mean_iou": fit.mean_iou, "coverage": fit.coverage, "plot": str(plot)})
        return
    output.say(f"{len(found)} anchors for {len(shapes):,} boxes at {spec.size[0]}×{spec.size[1]}, as width,height:")
    groups = {"anchors": found}
    if len(found) == len(spec.anchors):
        scales = sorted(spec.with_anchors(found).scales, key=lambda scale: scale.stride)
        groups = {f"stride {s.cell_size:2} ({s.columns}×{s.rows} grid)": s.anchors for s in scales}
    for name, group in groups.items():
        output.say(f"  {name}:  " + ",  ".join(f"{width:g},{height:g}" for width, height in group))
    rows = [
        (name, f"{f.mean_iou:.3f}", f"{f.coverage:.1%}") for name, f in (("these", fit), (f"{spec.name}'s own", own))
    ]
    output.table(("", "mean best IoU", f"coverage (IoU ≥ {COVERED_IOU})"), rows)
    output.say(f"Plot: {plot}")


def show(
    data: options.Data,
    model: Annotated[str | None, Option(help="Draw this model's training targets.", show_default="the labels")] = None,
    split: options.Split = None,
    limit: Annotated[int, Option(min=0, help="How many pictures to draw.")] = 16,
    size: options.Size = None,
    resize: options.Resize = None,
    settings: options.Settings = None,
    out: options.Out = None,
) -> None:
    """Draw the labels, or the targets that a model would be trained on."""
    from lookonce.visualize import show

    parsed = options.parse_settings(settings)
    folder, files, notes = show(
        data, model, split=split, limit=limit, size=size, resize=resize, settings=parsed, out=out
    )
    output.say("\n".join([*notes, f"{len(files)} pictures drawn in {folder}"]))
