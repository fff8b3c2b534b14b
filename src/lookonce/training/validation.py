"""Scoring a model while it trains, through the same resize, decode and NMS as deployment."""

import logging
import random
import time
from collections.abc import Callable
from concurrent.futures import Executor

from lookonce.data.dataset import Sample
from lookonce.detections import Detections
from lookonce.evaluation.scoring import SCORING_CONF, Scores, score
from lookonce.inference.detector import Detector
from lookonce.inference.engine import Engine
from lookonce.models.model import Model
from lookonce.training.batches import PictureStore

log = logging.getLogger(__name__)

_BATCH = 8


def shuffled(samples: list[Sample]) -> list[Sample]:
    """In an order whose first few are a fair sample, and start with a picture that has something to find."""
    order = random.Random(0).sample(samples, len(samples))
    first = next(index for index, sample in enumerate(order) if not sample.objects.ignored.all())
    return order[first:] + order[:first]


class Validator:
    def __init__(
        self, samples: list[Sample], store: PictureStore, engine: Callable[[Model], Engine], pool: Executor
    ) -> None:
        self._samples, self._store, self._engine, self._pool = samples, store, engine, pool

    def __call__(self, model: Model, deadline: float) -> Scores:
        """If `deadline` cuts a pass short, later passes score only the same pictures, so that they can be compared."""
        detector = Detector(model.spec, self._engine(model), quiet=True)
        scored: list[Sample] = []
        found: list[Detections] = []
        for start in range(0, len(self._samples), _BATCH):
            if time.monotonic() > deadline and scored:
                log.info("To keep to the time, validation scores %d of its %d pictures.", start, len(self._samples))
                self._samples = self._samples[:start]
                break
            chunk = self._samples[start : start + _BATCH]
            fitted = {s: each for s, each in zip(chunk, self._pool.map(self._store.get, chunk), strict=True) if each}
            if fitted:
                scored += fitted
                found += detector.detect_fitted(list(fitted.values()), SCORING_CONF)
        return score([sample.objects for sample in scored], found, model.spec.classes)
