"""What the top of the report says: recall and precision with their intervals, and the classes that those hide."""

from typing import NamedTuple, Self

import numpy as np

from lookonce import names
from lookonce.evaluation.bootstrap import picture_groups
from lookonce.evaluation.outcomes import Outcome
from lookonce.evaluation.scores import Scores
from lookonce.evaluation.uncertainty import Share


class Headline(NamedTuple):
    recall: Share
    precision: Share | None  # None if nothing is detected
    recalls: dict[str, Share]  # by class
    weak: dict[str, Share]  # recalls of the classes that `_weak` picks
    unscored: list[str]  # classes of the data or of the model

    @classmethod
    def of(cls, outcomes: list[Outcome], conf: float, scores: Scores, model_classes: tuple[str, ...]) -> Self:
        # Copies of a photo and neighbouring frames succeed or fail together, so they count as one picture.
        groups = picture_groups([each.sample for each in outcomes])
        found = [each.found_at > conf for each in outcomes]
        right = [each.right[each.found.scores > conf] for each in outcomes]
        recall, precision = (
            Share.of(np.bincount(groups, [*map(np.sum, flags)]), np.bincount(groups, [*map(len, flags)]))
            for flags in (found, right)
        )

        pictures = np.repeat(groups, [*map(len, found)])
        hits, labels = np.concatenate(found), np.concatenate([each.labels.class_ids for each in outcomes])
        recalls = {}
        for name, each in scores.per_class.items():
            own = labels == each.class_id
            recalls[name] = Share.of(np.bincount(pictures[own], hits[own]), np.bincount(pictures[own]))

        classes = outcomes[0].found.classes
        scored, matched = {each.class_id for each in scores.per_class.values()}, names.match(model_classes, classes)
        unscored = [name for index, name in enumerate(classes) if index not in scored]
        unscored += [name for index, name in enumerate(model_classes) if index not in matched]
        return cls(recall, precision if any(map(len, right)) else None, recalls, _weak(recalls, recall), unscored)


def _weak(recalls: dict[str, Share], overall: Share) -> dict[str, Share]:
    """The class with the lowest recall. That may be a class of two boxes, so the most surely weak one is named too."""
    lowest = min(recalls, key=lambda name: (recalls[name].value, recalls[name].high))
    if len(recalls) == 1 or recalls[lowest].value == 1:
        return {}
    surest = min(recalls, key=lambda name: recalls[name].high)
    return {name: recalls[name] for name in (lowest, surest) if name == lowest or recalls[name].high < overall.value}
