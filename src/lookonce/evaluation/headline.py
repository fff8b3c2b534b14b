"""What the top of the report says: recall and precision with their intervals, and the classes that those hide."""

from typing import NamedTuple, Self

import numpy as np

from lookonce import names
from lookonce.evaluation.outcomes import Outcome
from lookonce.evaluation.scores import Scores
from lookonce.evaluation.uncertainty import Share


class Headline(NamedTuple):
    recall: Share
    precision: Share | None  # None if nothing is detected
    weakest: tuple[str, Share] | None  # the class with the lowest recall, if several are scored and it misses any
    unscored: list[str]  # classes of the data or of the model

    @classmethod
    def of(cls, outcomes: list[Outcome], conf: float, scores: Scores, model_classes: tuple[str, ...]) -> Self:
        found = [each.found_at > conf for each in outcomes]
        right = [each.right[each.found.scores > conf] for each in outcomes]
        recall, precision = (Share.of([*map(np.sum, flags)], [*map(len, flags)]) for flags in (found, right))

        pictures = np.repeat(np.arange(len(outcomes)), [*map(len, found)])
        hits, labels = np.concatenate(found), np.concatenate([each.label_classes for each in outcomes])
        recalls = {}
        for name, each in scores.per_class.items():
            own = labels == each.class_id
            recalls[name] = Share.of(np.bincount(pictures[own], hits[own]), np.bincount(pictures[own]))
        weakest = min(recalls.items(), key=lambda item: (item[1].value, item[1].high))

        classes = outcomes[0].found.classes
        scored, matched = {each.class_id for each in scores.per_class.values()}, names.match(model_classes, classes)
        unscored = [name for index, name in enumerate(classes) if index not in scored]
        unscored += [name for index, name in enumerate(model_classes) if index not in matched]
        return cls(
            recall,
            precision if any(map(len, right)) else None,
            weakest if len(recalls) > 1 and weakest[1].value < 1 else None,
            unscored,
        )
