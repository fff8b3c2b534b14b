"""Scoring a model while it trains, through the same resize, decode and NMS as deployment."""

import logging
import random
import time
from collections.abc import Callable
from concurrent.futures import Executor

from lookonce.data.dataset import Sample
from lookonce.detections import Detections
from lookonce.evaluation.scores import Scores, score
from lookonce.evaluation.scoring import SCORING_CONF
from lookonce.inference.detector import Detector
from lookonce.inference.engine import Engine
from lookonce.models.model import Model
from lookonce.team import Team
from lookonce.training.batches import PictureStore

log = logging.getLogger(__name__)

_BATCH = 8

Results = list[tuple[Sample, Detections]]


def shuffled(samples: list[Sample]) -> list[Sample]:
    """In an order whose first few are a fair sample, and start with a picture that has something to find."""
    order = random.Random(0).sample(samples, len(samples))
    first = next((index for index, sample in enumerate(order) if not sample.objects.ignored.all()), 0)
    return order[first:] + order[:first]


class Validator:
    """Each member of a team has its own `samples`, and all get the scores of the whole."""

    def __init__(
        self, samples: list[Sample], store: PictureStore, engine: Callable[[Model], Engine], pool: Executor, team: Team
    ) -> None:
        self._samples, self._store, self._engine, self._pool, self._team = samples, store, engine, pool, team

    def count(self) -> int:
        """The pictures that the whole team scores."""
        return sum(self._team.gather(len(self._samples)))

    def __call__(self, model: Model, seconds: float) -> tuple[Scores | None, Results]:
        """If `seconds` cuts a pass short, later passes score only the same pictures, so that they can be compared.

        There are no scores if those have no boxes.
        """
        detector, deadline = Detector(model.spec, self._engine(model), quiet=True), time.monotonic() + seconds
        batch = max(_BATCH, detector.engine.batch)
        pairs: Results = []
        for start in range(0, len(self._samples), batch):
            if time.monotonic() > deadline and pairs:
                log.info("To keep to the time, only %d of %d pictures are scored.", start, len(self._samples))
                self._samples = self._samples[:start]
                break
            chunk = self._samples[start : start + batch]
            fitted = {s: each for s, each in zip(chunk, self._pool.map(self._store.get, chunk), strict=True) if each}
            found = detector.detect_fitted(list(fitted.values()), SCORING_CONF)
            pairs += zip(fitted, found, strict=True)
        pairs = [pair for part in self._team.gather(pairs) for pair in part]
        if all(sample.objects.ignored.all() for sample, _ in pairs):
            return None, pairs
        return score([sample.objects for sample, _ in pairs], [found for _, found in pairs], model.spec.classes), pairs
