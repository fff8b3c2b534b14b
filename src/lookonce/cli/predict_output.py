"""What `predict` prints: its results as they come, and a summary at the end."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby

from lookonce.cli import output
from lookonce.detections import Detections, by_class_text, count_texts
from lookonce.inference.tracking.counting import INSIDE, WHOLE
from lookonce.inference.tracking.summary import Summary, summarising

log = logging.getLogger(__name__)


@contextmanager
def printing(results: Iterable[Detections], json: bool) -> Iterator[Iterator[Detections]]:
    """Yield `results`, which are printed as they are taken. The summary follows the block, even after Ctrl-C."""
    videos: list[Summary] = []
    pictures, in_pictures = 0, dict[str, Counter[str]]()

    def note(summary: Summary) -> None:
        nonlocal pictures
        if summary.frames is not None:
            videos.append(summary)
            return
        pictures += 1
        for region, measures in summary.counts.items():
            in_pictures.setdefault(region, Counter()).update(measures[INSIDE])

    def printed() -> Iterator[Detections]:
        for found in (_as_json if json else _as_text)(results):
            count(found)
            yield found

    try:
        with summarising(note) as count:
            yield printed()
    finally:
        say = log.info if json else output.say
        if pictures > 1:
            whole = by_class_text(in_pictures.pop(WHOLE)) or "nothing found"
            say("; ".join([f"{pictures:,} pictures: {whole}", *_by_region(in_pictures)]))
        for source, frames, counts in videos:
            say(f"{source}, {frames:,} {'frame' if frames == 1 else 'frames'}:")
            for text in count_texts(counts):
                say(f"  {text}")


def _as_json(results: Iterable[Detections]) -> Iterator[Detections]:
    for found in results:
        output.say_json(found.to_dict())
        yield found


def _as_text(results: Iterable[Detections]) -> Iterator[Detections]:
    """A line for each picture, and for each frame that differs in its counts from the one before."""
    for (source, text), alike in groupby(results, lambda found: (found.source, _contents(found))):
        for index, found in enumerate(alike):
            if index == 0 or found.seconds is None:
                moment = "" if found.seconds is None else f" at {found.seconds:.2f} s"
                output.say(f"{source}{moment}: {text}")
            yield found


def _contents(found: Detections) -> str:
    regions = {region: each for region, each in (found.counts or {}).items() if region != WHOLE}
    now = {
        region if measure == INSIDE else f"{region}, {measure}": by_class
        for region, measures in regions.items()
        for measure, by_class in measures.items()
        if measure == INSIDE or INSIDE not in measures
    }
    return "; ".join([by_class_text(Counter(found.names)) or "nothing found", *_by_region(now)])


def _by_region(counts: dict[str, Counter[str]]) -> list[str]:
    return [f"{region}: {by_class_text(by_class) or 0}" for region, by_class in counts.items()]
