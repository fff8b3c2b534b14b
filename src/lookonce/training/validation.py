"""Scoring a model while it trains, through the same resize, decode and NMS as deployment."""

import logging
import random
import time
from concurrent.futures import Executor

from lookonce.data.dataset import Sample
from lookonce.detections import Detections
from lookonce.evaluation.scoring import SCORING_CONF, Scores, score
from lookonce.inference.detector import Detector
from lookonce.inference.torch_engine import TorchEngine
from lookonce.models.hardware import Hardware
from lookonce.models.model import Model
from lookonce.training.batches import PictureStore

log = logging.getLogger(__name__)

_BATCH = 8


class Validator:
    def __init__(self, samples: list[Sample], store: PictureStore, hardware: Hardware, pool: Executor) -> None:
        self._samples = random.Random(0).sample(samples, len(samples))  # so that any first few are a fair sample
        self._store, self._hardware, self._pool = store, hardware, pool

    def __call__(self, model: Model, deadline: float) -> Scores:
        """If `deadline` cuts a pass short, later passes score only the same pictures, so that they can be compared."""
        detector = Detector(model.spec, TorchEngine(model, self._hardware), quiet=True)
        scored: list[Sample] = []
        found: list[Detections] = []
        for start in range(0, len(self._samples), _BATCH):
            if time.monotonic() > deadline and any((~sample.objects.ignored).any() for sample in scored):
                log.info("To keep to the time, validation scores %d of its %d pictures.", start, len(self._samples))
                self._samples = self._samples[:start]
                break
            chunk = self._samples[start : start + _BATCH]
            fitted = {s: each for s, each in zip(chunk, self._pool.map(self._store.get, chunk), strict=True) if each}
            if fitted:
                scored += fitted
                found += detector.detect_fitted(list(fitted.values()), SCORING_CONF)
        return score([sample.objects for sample in scored], found, model.spec.classes)
