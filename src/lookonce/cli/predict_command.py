"""The command that finds objects."""

import logging
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from typer import Argument, Exit, Option

from lookonce.cli import options, output
from lookonce.errors import FileError
from lookonce.interrupts import sigterm_as_interrupt

if TYPE_CHECKING:
    from lookonce.inference.detector import Detector

log = logging.getLogger(__name__)


@options.with_model_options
def predict(
    sources: Annotated[list[str], Argument(help="Pictures, videos, folders, globs, stream URLs or camera numbers.")],
    model: Annotated[str | None, Option(help=options.MODEL_HELP, show_default="base-coco")] = None,
    conf: Annotated[float | None, Option(help="Lowest score to report.", show_default="the model's, or 0.25")] = None,
    classes: Annotated[
        list[str] | None, Option(metavar="NAME,NAME", help="Keep only these classes.", show_default="all")
    ] = None,
    track: Annotated[bool, Option("--track", help="Give each object in a video a lasting id.")] = False,
    line: Annotated[
        list[str] | None,
        Option(
            metavar="X1,Y1,X2,Y2",
            help="Count what crosses this line. Pixels, or fractions as in 0,0.5,1,0.5. Can be repeated.",
            show_default="none",
        ),
    ] = None,
    polygon: Annotated[
        list[str] | None,
        Option(metavar="X1,Y1,X2,Y2,X3,Y3...", help="Count what is inside it. Can be repeated.", show_default="none"),
    ] = None,
    stride: Annotated[int, Option(min=1, help="Take every Nth frame of a video.")] = 1,
    out: Annotated[
        Path | None,
        Option(help="A folder, or a file such as clip.mp4 or boxes.csv.", show_default="a new folder under runs/"),
    ] = None,
    save: Annotated[
        list[str] | None,
        Option(metavar="KIND,KIND", help="What to write: pictures, csv, jsonl, coco or yolo.", show_default="pictures"),
    ] = None,
    json: Annotated[
        bool, Option("--json", help="Print a JSON line for each picture or frame. Writes only with --out or --save.")
    ] = False,
    colour_by: Annotated[str, Option("--colour-by", "--color-by", help="class or scale.")] = "class",
    tile: options.Tile = None,
    engine: options.Engine = None,
    device: options.Device = None,
    precision: options.Precision = None,
    **model_options: Unpack[options.ModelOptions],
) -> None:
    """Find, draw, track and count objects in pictures and video."""
    from lookonce.cli.predict_output import printing
    from lookonce.inference import saving
    from lookonce.inference.destination import Destination
    from lookonce.inference.sources import find_sources, is_picture_file
    from lookonce.inference.tracking.counting import ObjectCounter
    from lookonce.inference.tracking.regions import line_points, polygon_points
    from lookonce.names import split_items
    from lookonce.team import join_team

    team, places = join_team(), find_sources(sources)
    lines = [line_points(text) for text in line or ()]
    polygons = [polygon_points(text) for text in polygon or ()]
    pictures = sum(map(is_picture_file, places))
    formats = split_items(save) or ([] if json and out is None else None)
    destination = Destination(out if team.is_main else None, formats)
    destination.check_sources(len(places) - pictures, pictures)
    saving.check_colour_by(colour_by)
    detector = _load(model, tile=tile, engine=engine, device=device, precision=precision, **model_options)
    failed = []

    def report(error: FileError) -> None:
        if team.is_main:
            output.complain(str(error))
        failed.append(error)

    keep = bool(saving.NEED_IMAGES.intersection(destination.formats))
    shared: dict[str, Any] = {"on_error": report, "keep_images": keep, "stride": stride, "team": team}
    shared["classes"] = split_items(classes, detector.classes) or None
    if track or lines or (polygons and not pictures):
        results = detector.track(places, conf, lines=lines, polygons=polygons, **shared)
    else:
        results = detector.stream(places, conf, **shared)
        results = map(ObjectCounter(polygons=polygons), results) if polygons else results
    if (first := next(results, None)) is None:
        raise Exit(2)
    with sigterm_as_interrupt(), printing(chain([first], results), json) as results:
        if destination.formats and team.is_main:
            saved = saving.save(results, out, formats, spec=detector.spec, colour_by=colour_by)
            (log.info if json else output.say)(f"Results: {', '.join(map(str, destination.named_files() or [saved]))}")
        for _ in results:
            pass
    if failed:
        raise Exit(options.SOME_UNREADABLE)


def _load(model: str | None, **load_options: Any) -> Detector:
    from lookonce.catalogue import READY_MODEL, newest_run
    from lookonce.inference.loading import load

    if model is None:
        log.info("No --model was given, so this is %s, which knows COCO's 80 everyday classes.", READY_MODEL)
        if run := newest_run():
            log.info("For the one that you trained, add --model %s", run.parent)
    return load(model or READY_MODEL, **load_options)
