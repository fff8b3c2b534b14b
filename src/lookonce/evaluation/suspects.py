"""Labels that may be wrong: the model is sure of an object, and finds no label there or one of another class."""

from typing import NamedTuple

import numpy as np

from lookonce import boxes
from lookonce.data.dataset import Dataset
from lookonce.evaluation.mistakes import BACKGROUND_IOU, Diagnosis, Kind
from lookonce.evaluation.outcomes import Outcome, rates

_SURE, _LEAST_SURE = 0.5, 0.25
_KNOWN_RECALL = 0.5  # below this the model does not know a class well enough to doubt its labels


class Suspect(NamedTuple):
    score: float
    picture: Diagnosis
    row: int  # of the detection


def typical_score(outcomes: list[Outcome], conf: float) -> float:
    """The median score of the right detections above `conf`, or 1 if there are none."""
    scores = np.concatenate([each.found_at[each.found_at > conf] for each in outcomes])
    return float(np.median(scores)) if len(scores) else 1.0


def find_suspects(pictures: list[Diagnosis], conf: float, dataset: Dataset) -> list[Suspect]:
    """The surest first. A detection is sure from 0.5, or from the typical score of a model that seldom gives 0.5."""
    outcomes = [each.outcome for each in pictures]
    sure = max(conf, _LEAST_SURE, min(_SURE, typical_score(outcomes, conf)))
    recalls = [each.recall for each in rates(outcomes, conf, len(outcomes[0].found.classes))[1]]
    # The pictures have only the labels that are scored, and an object may be labelled as a class that is not.
    labelled = {sample.image: sample.objects.boxes for split in dataset.splits.values() for sample in split}
    suspects = []
    for picture in pictures:
        outcome = picture.outcome
        for row in np.flatnonzero(~outcome.right & (outcome.found.scores >= sure)).tolist():
            kind, target = picture.kinds[row], picture.targets[row]
            misnamed = (
                kind == Kind.WRONG_CLASS
                and outcome.found_at[target] <= conf
                and recalls[outcome.labels.class_ids[target]] >= _KNOWN_RECALL
            )
            overlaps = boxes.iou(outcome.found.boxes[[row]], labelled[outcome.sample.image])
            if misnamed or (overlaps < BACKGROUND_IOU).all():
                suspects.append(Suspect(float(outcome.found.scores[row]), picture, row))
    return sorted(suspects, key=lambda each: -each.score)
