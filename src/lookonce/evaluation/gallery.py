"""The pictures in a report: a crop of each mistake, and the whole pictures with the most.

Boxes are not drawn into the pixels. The page lays them over, so they stay thin around small objects at any zoom.
"""

import base64
import math
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from PIL import Image

from lookonce import boxes
from lookonce.boxes import Floats, Size
from lookonce.data.dataset import Sample
from lookonce.drawing import jpeg_bytes
from lookonce.errors import FileError
from lookonce.evaluation.matching import ranks_within
from lookonce.evaluation.mistakes import MISTAKES, Diagnosis, Kind
from lookonce.evaluation.outcomes import Outcome
from lookonce.evaluation.record import short_name
from lookonce.evaluation.suspects import Suspect
from lookonce.images import read_scaled
from lookonce.machine import usable_cores
from lookonce.tiling import scaled_by

# These limits keep the page small enough to mail, and quick to write.
_WHOLE_PICTURES, _CROPS_OF_A_KIND, _SUSPECTS = 6, 12, 24
_WHOLE_SIDE, _CROP_SIDE, _QUALITY = 1280, 320, 70
_LEAST_PICTURES, _MOST_PIXELS = 16, 40_000_000  # past that many pictures, more are decoded only up to that many pixels
_CONTEXT, _LEAST_REGION = 2.0, 64  # a crop's side, as a multiple of its object's and in pixels
_MOST_MARKS = 1000  # of each style in a whole picture


class Mistake(NamedTuple):
    sample: Sample
    class_id: int
    caption: str
    marks: dict[str, Floats]  # boxes [N, 4] by the page's style for them; the first is the mistake itself

    @property
    def region(self) -> Floats:
        """A square around the boxes, as far as the picture allows."""
        rows, size = np.concatenate(list(self.marks.values())), np.array(self.sample.size, np.float32)
        around = np.concatenate([rows[:, :2].min(0), rows[:, 2:].max(0)])
        sides = np.minimum(np.maximum(_CONTEXT * boxes.sizes(around).max(), _LEAST_REGION), size)
        corner = np.clip(boxes.centres(around) - sides / 2, 0, size - sides)
        return np.concatenate([corner, corner + sides])


class Picture(NamedTuple):
    uri: str
    size: Size
    marks: dict[str, list[list[float]]]  # by style, as x, y, width and height in this picture's pixels
    caption: str
    place: str  # the file, and for a crop the box in it


class Gallery(NamedTuple):
    counts: dict[Kind, int]  # of all mistakes at the threshold
    crops: dict[Kind, list[Picture]]
    suspects: list[Picture]
    worst: list[Picture]


def make_gallery(pictures: list[Diagnosis], suspects: list[Suspect], conf: float) -> Gallery:
    by_mistakes = sorted(pictures, key=lambda each: -_mistake_count(each.outcome, conf))
    worst = [each.outcome for each in by_mistakes[:_WHOLE_PICTURES] if _mistake_count(each.outcome, conf)]
    mistakes = _mistakes_by_kind(by_mistakes, suspects[:_SUSPECTS], conf)
    doubted = [_wrong_detection(each.picture, each.row) for each in suspects]
    jobs = _within_limits(worst, [doubted, *mistakes.values()], [_SUSPECTS, *[_CROPS_OF_A_KIND] * len(mistakes)])
    whole = {each.sample: each for each in worst}

    def render(sample: Sample) -> dict[int, Picture]:
        return _render(sample, jobs[sample], whole.get(sample), conf)

    with ThreadPoolExecutor(min(4, usable_cores())) as pool:
        drawn = {key: picture for part in pool.map(render, jobs) for key, picture in part.items()}

    def shown(items: list[Mistake] | list[Outcome]) -> list[Picture]:
        return [drawn[id(each)] for each in items if id(each) in drawn]

    counts = {kind: len(each) for kind, each in mistakes.items()}
    return Gallery(counts, {kind: shown(each) for kind, each in mistakes.items()}, shown(doubted), shown(worst))


def _mistake_count(outcome: Outcome, conf: float) -> int:
    return int((outcome.found_at <= conf).sum() + (~outcome.right & (outcome.found.scores > conf)).sum())


def _mistakes_by_kind(pictures: list[Diagnosis], shown: list[Suspect], conf: float) -> dict[Kind, list[Mistake]]:
    """Wrong detections come surest first, and misses from each picture in turn. Classes take turns in both.

    Those that are `shown` already come last.
    """
    repeats = {(each.picture.outcome, each.row) for each in shown}
    ranked: dict[Kind, list[tuple[float, Mistake]]] = {kind: [] for kind in MISTAKES}
    for picture in pictures:
        sample, found, labels = picture.outcome.sample, picture.outcome.found, picture.outcome.labels
        for turn, row in enumerate(np.flatnonzero(picture.missed(conf)).tolist()):
            class_id = int(labels.class_ids[row])
            miss = Mistake(sample, class_id, found.classes[class_id], {"missed": labels.boxes[[row]]})
            ranked[Kind.MISSED].append((turn, miss))
        for row in np.flatnonzero((picture.kinds != Kind.RIGHT) & (found.scores > conf)).tolist():
            rank = math.inf if (picture.outcome, row) in repeats else -found.scores[row]
            ranked[Kind(picture.kinds[row])].append((rank, _wrong_detection(picture, row)))
    by_kind = {}
    for kind, pairs in ranked.items():
        mistakes = [mistake for _, mistake in sorted(pairs, key=lambda pair: pair[0])]
        turns = ranks_within(np.array([each.class_id for each in mistakes], np.int64))
        by_kind[kind] = [mistakes[row] for row in np.argsort(turns, kind="stable")]
    return by_kind


def _wrong_detection(picture: Diagnosis, row: int) -> Mistake:
    outcome, target = picture.outcome, picture.targets[row]
    found, class_id = outcome.found, int(outcome.found.class_ids[row])
    caption, marks = f"{found.classes[class_id]} {found.scores[row]:.2f}", {"wrong": found.boxes[[row]]}
    if picture.kinds[row] != Kind.BACKGROUND:
        marks["label"] = outcome.labels.boxes[[target]]
        if (labelled := outcome.labels.class_ids[target]) != class_id:
            caption += f", labelled {found.classes[labelled]}"
    return Mistake(outcome.sample, class_id, caption, marks)


def _within_limits(worst: list[Outcome], lists: list[list[Mistake]], limits: list[int]) -> dict[Sample, list[Mistake]]:
    """The pictures to decode, each with the mistakes to crop from it. The lists take turns to choose."""
    jobs: dict[Sample, list[Mistake]] = {each.sample: [] for each in worst}
    pixels, taken = sum(math.prod(sample.size) for sample in jobs), [0] * len(lists)
    for turn in zip_longest(*lists):
        for index, mistake in enumerate(turn):
            if mistake is None or taken[index] == limits[index]:
                continue
            if mistake.sample not in jobs:
                if len(jobs) >= _LEAST_PICTURES and pixels + math.prod(mistake.sample.size) > _MOST_PIXELS:
                    continue
                pixels += math.prod(mistake.sample.size)
            jobs.setdefault(mistake.sample, []).append(mistake)
            taken[index] += 1
    return jobs


def _render(sample: Sample, mistakes: list[Mistake], whole: Outcome | None, conf: float) -> dict[int, Picture]:
    """By the `id` of each mistake, and of `whole`. The file is decoded once, at the finest scale that any needs."""
    name, views = short_name(sample.image), []
    for each in mistakes:
        box = ", ".join(f"{x:.0f}" for x in next(iter(each.marks.values()))[0])
        views.append((id(each), each.region, _CROP_SIDE, each.marks, each.caption, f"{name} at {box}"))
    if whole:
        region = np.array([0, 0, *sample.size], np.float32)
        views.append((id(whole), region, _WHOLE_SIDE, _marks(whole, conf), " ".join(_tally(whole, conf)), name))
    gains = [min(1.0, side / float(boxes.sizes(region).max())) for _, region, side, *_ in views]
    try:
        image = Image.fromarray(read_scaled(sample.image, lambda size: scaled_by(size, max(gains)))[0])
    except FileError:  # it was readable a moment ago, and the report does not depend on it
        return {}
    pictures = {}
    for (key, region, _, marks, caption, place), gain in zip(views, gains, strict=True):
        size = scaled_by(tuple(boxes.sizes(region).tolist()), gain)
        source = boxes.clip(region * np.array(image.size * 2) / np.array(sample.size * 2), image.size)
        jpeg = jpeg_bytes(image.resize(size, Image.Resampling.BILINEAR, tuple(source.tolist())), _QUALITY)
        placed = {
            style: (np.hstack([rows[:, :2] - region[:2], boxes.sizes(rows)]).astype(float) * gain).round(1).tolist()
            for style, rows in marks.items()
        }
        pictures[key] = Picture(
            f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}", size, placed, caption, place
        )
    return pictures


def _marks(outcome: Outcome, conf: float) -> dict[str, Floats]:
    objects, found = outcome.sample.objects, outcome.found
    marks = {
        "wrong": outcome.false_alarms(conf).boxes,
        "missed": outcome.missed(conf).boxes,
        "right": found.boxes[outcome.right & (found.scores > conf)],
        "ignored": objects.boxes[objects.ignored],
    }
    return {style: rows[:_MOST_MARKS] for style, rows in marks.items()}


def _tally(outcome: Outcome, conf: float) -> Iterator[str]:
    missed = [outcome.found.classes[index] for index in outcome.missed(conf).class_ids]
    for title, names in ("Not found", missed), ("Wrong", outcome.false_alarms(conf).names):
        if names:
            yield f"{title}: {', '.join(f'{count} {name}' for name, count in Counter(names).most_common())}."
