"""The pictures in a report: where a model did worst, with truth and prediction drawn together."""

import base64
import io
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from lookonce import boxes
from lookonce.drawing import GREY, Colour, Mark, draw
from lookonce.errors import FileError
from lookonce.evaluation.outcomes import Outcome
from lookonce.images import read_scaled

# These differ to people with any common colour blindness.
COLOURS: dict[str, Colour] = {
    "label, found": (255, 255, 255),
    "label, missed": (255, 176, 0),
    "right detection": (60, 150, 255),
    "false alarm": (220, 38, 127),
}
_PICTURES, _SUSPECTS, _SIDE, _NAMED = 6, 20, 560, 5
_SURE, _UNLABELLED_IOU = 0.5, 0.1


class Picture(NamedTuple):
    uri: str
    name: str
    caption: str


class Suspect(NamedTuple):
    score: float
    name: str
    file: str
    box: list[int]


def worst_misses(outcomes: list[Outcome], conf: float) -> list[Picture]:
    missing = [each for each in outcomes if len(each.missed(conf)[1])]
    return _pictures(sorted(missing, key=lambda each: -len(each.missed(conf)[1])), conf)


def worst_false_alarms(outcomes: list[Outcome], conf: float) -> list[Picture]:
    alarming = [each for each in outcomes if len(each.false_alarms(conf))]
    return _pictures(sorted(alarming, key=lambda each: -each.false_alarms(conf).scores[0]), conf)


def suspects(outcomes: list[Outcome], conf: float) -> list[Suspect]:
    """Confident detections where there is no label of any class."""
    found = []
    for each in outcomes:
        alarms = each.false_alarms(max(conf, _SURE))
        alone = alarms[boxes.iou(alarms.boxes, each.sample.objects.boxes).max(1, initial=0) < _UNLABELLED_IOU]
        rows = zip(alone.scores.tolist(), alone.names, alone.boxes.round().astype(int).tolist(), strict=True)
        found += [Suspect(score, name, file_name(each), box) for score, name, box in rows]
    return sorted(found, reverse=True)[:_SUSPECTS]


def file_name(outcome: Outcome) -> str:
    """With its folder but not its whole path, because a report gets passed on."""
    return "/".join(outcome.sample.image.parts[-2:]).lstrip("/")


def _pictures(outcomes: list[Outcome], conf: float) -> list[Picture]:
    pictures = []
    for outcome in outcomes[:_PICTURES]:
        with suppress(FileError):  # it was readable a moment ago, and the report does not depend on it
            pictures.append(_picture(outcome, conf))
    return pictures


def _picture(outcome: Outcome, conf: float) -> Picture:
    objects, found, classes = outcome.sample.objects, outcome.found, outcome.found.classes
    gain = _SIDE / max(outcome.sample.size)
    pixels, _ = read_scaled(outcome.sample.image, lambda s: (max(1, round(s[0] * gain)), max(1, round(s[1] * gain))))
    (missed, missed_classes), alarms = outcome.missed(conf), outcome.false_alarms(conf)
    missed_names = [classes[index] for index in missed_classes]

    def marks(rows: np.ndarray, colour: Colour, texts: Iterable[str] = ()) -> list[Mark]:
        """Only the first few are named, or a crowd would vanish under its names."""
        names = [*list(texts)[:_NAMED], *[""] * len(rows)]
        return [Mark(box, colour, name) for box, name in zip((rows * gain).tolist(), names, strict=False)]

    was_found, was_missed, right, wrong = COLOURS.values()
    drawn = draw(
        pixels,
        marks(objects.boxes[objects.ignored], GREY)
        + marks(objects.boxes[~objects.ignored][outcome.found_at > conf], was_found)
        + marks(found.boxes[outcome.right & (found.scores > conf)], right)
        + marks(missed, was_missed, missed_names)
        + marks(alarms.boxes, wrong, (f"{name} {s:.2f}" for name, s in zip(alarms.names, alarms.scores, strict=True))),
    )
    drawn.save(file := io.BytesIO(), "JPEG", quality=82)
    parts = [
        f"{title}: {', '.join(f'{count} {name}' for name, count in Counter(names).most_common())}."
        for title, names in (("Missed", missed_names), ("False", alarms.names))
        if names
    ]
    uri = f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
    return Picture(uri, file_name(outcome), " ".join(parts))
