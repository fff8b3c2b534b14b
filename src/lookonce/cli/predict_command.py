"""The command that finds objects."""

import logging
from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby
from typing import TYPE_CHECKING, Annotated, Unpack

from typer import Argument, Exit, Option

from lookonce.cli import options, output
from lookonce.errors import FileError

if TYPE_CHECKING:
    from lookonce.detections import Detections

log = logging.getLogger(__name__)


@options.with_model_options
def predict(
    sources: Annotated[list[str], Argument(help="Pictures, videos, folders, globs, stream URLs or camera numbers.")],
    model: Annotated[str | None, Option(help=options.MODEL_HELP, show_default="base-voc")] = None,
    conf: Annotated[float | None, Option(help="Lowest score to report.", show_default="the model's, or 0.25")] = None,
    out: options.Out = None,
    save: Annotated[
        list[str] | None,
        Option(help="What to write: pictures, jsonl, coco or yolo. Can be repeated.", show_default="pictures"),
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
    """Find objects in pictures and video, and draw them."""
    from lookonce.catalogue import READY_MODEL, newest_run
    from lookonce.inference import saving
    from lookonce.inference.loading import load
    from lookonce.inference.sources import find_sources
    from lookonce.team import join_team

    team, places = join_team(), find_sources(sources)
    formats = saving.check_formats(save or ([] if json and out is None else ["pictures"]), colour_by)
    if model is None:
        log.info("No --model was given, so this is %s, which knows Pascal VOC's 20 everyday classes.", READY_MODEL)
        if run := newest_run():
            log.info("For the one that you trained, add --model %s", run.parent)
    detector = load(model or READY_MODEL, tile=tile, engine=engine, device=device, precision=precision, **model_options)
    failed = []

    def report(error: FileError) -> None:
        if team.is_main:
            output.complain(str(error))
        failed.append(error)

    keep = bool(saving.NEED_IMAGES.intersection(formats))
    results = (_as_json if json else _as_text)(detector.stream(places, conf, report, keep_images=keep, team=team))
    if (first := next(results, None)) is None:
        raise Exit(2)
    if formats and team.is_main:
        folder = saving.save(chain([first], results), out, formats, spec=detector.spec, colour_by=colour_by)
        (log.info if json else output.say)(f"Results: {folder}")
    for _ in results:
        pass
    if failed:
        raise Exit(options.SOME_UNREADABLE)


def _as_json(results: Iterator["Detections"]) -> Iterator["Detections"]:
    for found in results:
        output.say_json(found.to_dict())
        yield found


def _as_text(results: Iterator["Detections"]) -> Iterator["Detections"]:
    """A line for each picture, and for each frame in which the count of some class changes."""
    for (source, names), alike in groupby(results, lambda found: (found.source, sorted(found.names))):
        for index, found in enumerate(alike):
            if index == 0 or found.seconds is None:
                moment = "" if found.seconds is None else f" at {found.seconds:.2f} s"
                listed = ", ".join(f"{count} {name}" for name, count in Counter(names).most_common())
                output.say(f"{source}{moment}: {listed or 'nothing found'}")
            yield found
