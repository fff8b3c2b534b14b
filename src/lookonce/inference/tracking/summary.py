"""The final counts of each video and picture in a stream of results."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from lookonce.detections import Counts, Detections
from lookonce.inference.tracking.clips import clip_name, same_clip
from lookonce.inference.tracking.counting import INSIDE, ObjectCounter


class Summary(NamedTuple):
    source: str | None
    frames: int | None  # how many were looked at, or None for a picture
    counts: Counts


@contextmanager
def summarising(report: Callable[[Summary], object]) -> Iterator[Callable[[Detections], None]]:
    """Yield a function that takes each result. A video is reported when it ends, or when Ctrl-C ends the block."""
    counter, frames = ObjectCounter(), 0
    last: Detections | None = None

    def finish() -> None:
        nonlocal last, frames
        if last is not None and last.counts is not None:
            # What was inside at a video's last frame says nothing about the video.
            counts = {region: {k: v for k, v in each.items() if k != INSIDE} for region, each in last.counts.items()}
            summary, last, frames = Summary(clip_name(last), frames, counts), None, 0
            report(summary)

    def add(found: Detections) -> None:
        nonlocal last, frames
        if not same_clip(last, found):
            finish()
        found = counter(found) if found.counts is None else found
        if found.frame is None and found.track_ids is None:
            report(Summary(found.source, None, found.counts or {}))
        else:
            last, frames = found, frames + 1

    try:
        yield add
    finally:
        finish()
