"""Commands that look at a data set."""

from typing import Annotated

from typer import Exit, Option

from lookonce.cli import options, output
from lookonce.errors import FileError, LookonceError


def check(
    data: options.Data,
    size: Annotated[str, Option(help="Input size at which boxes are judged, as 416 or 640x352.")] = "416",
    decode: Annotated[bool, Option("--decode", help="Decode every JPEG, and not only those that end oddly.")] = False,
    json: options.Json = False,
    include_unlabelled: options.IncludeUnlabelled = False,
) -> None:
    """Show what is read from a data set, and every problem in it."""
    from lookonce.data.damage import without_damaged
    from lookonce.data.findings import findings
    from lookonce.data.reading import read_dataset
    from lookonce.settings import parse_size

    input_size = parse_size(size)
    dataset = without_damaged(read_dataset(data, include_unlabelled=include_unlabelled), decode_all=decode)
    dataset.problems.extend(findings(dataset, input_size))
    counts = {name: dataset.class_counts(name).tolist() for name in dataset.splits}
    if json:
        splits = {name: {"images": len(split), "boxes": sum(counts[name])} for name, split in dataset.splits.items()}
        problems = [
            {"file": str(p.file), "line": p.line, "item": p.item, "message": p.message, "fatal": p.fatal}
            for p in dataset.problems
        ]
        output.say_json({"format": dataset.format, "classes": dataset.classes, "splits": splits, "problems": problems})
    else:
        output.say(f"Format: {dataset.format}")
        totals = [("pictures", *map(len, dataset.splits.values())), ("boxes", *map(sum, counts.values()))]
        by_class = zip((f"  {name}" for name in dataset.classes), *counts.values(), strict=True)
        output.table(("", *dataset.splits), [*totals, *by_class])
        output.say("\n".join(f"{p.place}: {p.message}" for p in dataset.problems) or "No problems.")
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
    from lookonce.catalogue import ModelChoice, open_model
    from lookonce.data.anchors import COVERED_IOU, AnchorFit, cluster, label_shapes
    from lookonce.data.reading import load_dataset
    from lookonce.data.splits import training_samples
    from lookonce.evaluation.anchor_plot import plot_anchors
    from lookonce.files import results_folder, unused

    spec = open_model(ModelChoice(model, size=size, resize=resize)).spec
    if not spec.anchors:
        raise LookonceError(f"{spec.name} has no anchors")
    shapes = label_shapes(training_samples(load_dataset(data), split), spec)
    found = cluster(shapes, len(spec.anchors) if count is None else count, distance, seed)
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
    from lookonce.data.reading import load_dataset
    from lookonce.data.splits import training_samples
    from lookonce.drawing import draw, save_picture, scale_colours
    from lookonce.evaluation.marks import label_marks
    from lookonce.files import results_folder
    from lookonce.images import read_image

    dataset = load_dataset(data)
    samples = training_samples(dataset, split) if split or dataset.trainable else next(iter(dataset.splits.values()))
    if model is not None:
        from lookonce.catalogue import ModelChoice, open_model
        from lookonce.training.start import starting_spec
        from lookonce.training.targets import describe_losses, draw_targets

        source = open_model(ModelChoice(model, size=size, resize=resize, settings=options.parse_settings(settings)))
        spec = starting_spec(source, dataset.classes, samples)
        output.say(describe_losses(samples, spec))
        legend = [f"{name}: stride {stride}" for stride, (name, _) in scale_colours(spec).items()]
        output.say(", ".join([*legend, "grey: no target"]))
    folder, drawn = results_folder(out, "show"), 0
    for sample in samples[:limit]:
        try:
            if model is None:
                picture = draw(read_image(sample.image), label_marks(sample.objects, dataset.classes))
            else:
                picture = draw_targets(sample, spec)
        except FileError as error:
            output.complain(str(error))
        else:
            save_picture(picture, sample.image, folder)
            drawn += 1
    output.say(f"{drawn} of {len(samples)} pictures drawn in {folder}")
