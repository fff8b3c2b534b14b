"""Photos and video frames that have no labels."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lookonce.data.copies import copies_in
from lookonce.data.dataset import Dataset, Objects, Sample
from lookonce.data.related import Relations
from lookonce.errors import FileError
from lookonce.images import read_header
from lookonce.inference.sources import find_sources
from lookonce.inference.video import Video, is_video

log = logging.getLogger(__name__)

MAX_FRAMES = 2000
_SECONDS_APART = 0.5  # nearer frames add little


class VideoFrame(NamedTuple):
    video: Path
    number: int


def without_unlabelled(dataset: Dataset, source: Path) -> Dataset:
    """If `source` lies among the data and has no labels, its pictures were read as background, which they are not."""
    root = source.resolve()
    inside = {s for split in dataset.splits.values() for s in split if s.image.parent.resolve().is_relative_to(root)}
    if any(len(sample.objects) for sample in inside):
        return dataset
    splits = {name: [sample for sample in split if sample not in inside] for name, split in dataset.splits.items()}
    return replace(dataset, splits={name: split for name, split in splits.items() if split})


def find_unlabelled(source: Path, labelled: list[Sample], scored: Sequence[Sample] = ()) -> list[Sample | VideoFrame]:
    """The photos that are neither `labelled` nor near-copies of `scored` ones, and frames from all through videos."""
    photos: list[Sample] = []
    frames: list[VideoFrame] = []
    for path in map(Path, map(str, find_sources([source]))):
        try:
            if is_video(path):
                video = Video(path)
                numbers = range(0, max(1, video.length), math.ceil(_SECONDS_APART * video.rate))
                frames += (VideoFrame(path, number) for number in numbers)
            else:
                photos.append(Sample(path, read_header(path)[0], Objects.of()))
        except FileError as error:
            log.warning("%s; left out", error)
    bare = [replace(sample, objects=Objects.of()) for sample in scored]  # the photos have no boxes to compare
    alike = Relations([*photos, *bare]).shared(photos, bare) if photos and bare else {}
    if copies := copies_in(photos, labelled) | alike:
        log.info(
            "%d of the unlabelled pictures are in the labelled data too, or nearly so, and are left out.", len(copies)
        )
    found: list[Sample | VideoFrame] = [photo for photo in photos if photo not in copies]
    found += frames[:: math.ceil(len(frames) / MAX_FRAMES) or 1]
    if not found:
        raise FileError(source, "has no readable photos or videos beside those of the labelled data")
    return found
