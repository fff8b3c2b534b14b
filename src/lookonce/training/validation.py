"""Scoring a model while it trains, through the same resize, decode and NMS as deployment."""

import math
import random
import time
from concurrent.futures import Executor
from dataclasses import replace
from typing import NamedTuple

from lookonce.data.dataset import Sample
from lookonce.errors import LookonceError
from lookonce.evaluation.outcomes import Outcome, Results, best_threshold
from lookonce.evaluation.scores import Scores, score
from lookonce.evaluation.scoring import SCORING_CONF
from lookonce.inference.detector import Detector
from lookonce.inference.torch_engine import TorchEngine
from lookonce.models.hardware import Hardware
from lookonce.models.model import Model
from lookonce.team import Team
from lookonce.training.batches import Loader
from lookonce.training.run import RunFolder

_NEARLY_WHOLE = 0.15  # of a split, which may be missing
_BATCH, _BATCH_VALUES = 8, 5_000_000  # pictures in a pass, and their values in all


def shuffled(samples: list[Sample]) -> list[Sample]:
    """In an order whose first few are a fair sample, and start with a picture that has something to find."""
    order = random.Random(0).sample(samples, len(samples))
    first = next((index for index, sample in enumerate(order) if not sample.objects.ignored.all()), 0)
    return order[first:] + order[:first]


class Scored(NamedTuple):
    scores: Scores
    results: Results


class Scorer:
    """Each process of a team gives its own share of the pictures, and all get the results of the whole."""

    def __init__(self, loader: Loader, hardware: Hardware, pool: Executor, team: Team) -> None:
        self._loader, self._hardware, self._pool, self.team = loader, hardware, pool, team

    def detect(self, model: Model, samples: list[Sample], seconds: float) -> tuple[Results, list[Sample]]:
        """The results, and those of this process's `samples` that `seconds` left no time for."""
        features = self._loader.features.of_batch if self._loader.features else None
        detector = Detector(model.spec, TorchEngine(model, self._hardware, features), quiet=True)
        store, deadline = self._loader.store, time.monotonic() + seconds
        batch = max(min(_BATCH, _BATCH_VALUES // model.spec.shapes[0].values), detector.engine.batch)
        batch = 1 if model.spec.tiling else batch  # one picture's tiles fill batches by themselves
        results: Results = []
        while samples and (not results or time.monotonic() < deadline):
            chunk, samples = samples[:batch], samples[batch:]
            resized = {s: each for s, each in zip(chunk, self._pool.map(store.get, chunk), strict=True) if each}
            results += zip(resized, detector.detect_resized(list(resized.values()), SCORING_CONF), strict=True)
        return [result for part in self.team.gather(results) for result in part], samples

    def finish(self, model: Model, samples: list[Sample], seconds: float, done: Results) -> Scored | None:
        """Score a whole split, of which `done` is the part that chose the checkpoint and `samples` the rest.

        If time runs out far from the end, `done` is left out, because it would flatter the model in so small a sample.
        """
        results, unreached = self.detect(model, samples, seconds)
        if not (missing := sum(self.team.gather(len(unreached)))):
            return _scored(done + results, model)
        total = len(done) + len(results) + missing
        fresh = _scored(results, model) if missing > _NEARLY_WHOLE * total else None
        scored = fresh or _scored(done + results, model)
        return scored and scored._replace(scores=replace(scored.scores, total_images=total))


class Validator:
    """Scores each checkpoint on the same pictures, and keeps the best as the run's model."""

    def __init__(self, samples: list[Sample], scorer: Scorer, folder: RunFolder | None) -> None:
        self.samples, self.scorer, self._folder = samples, scorer, folder
        self.count = sum(scorer.team.gather(len(samples)))  # in all processes
        self.best: Scored | None = None

    def validate(self, model: Model, seconds: float = math.inf) -> Scores:
        """If `seconds` cuts a pass short, later passes score only the same pictures, so that they can be compared."""
        results, unreached = self.scorer.detect(model, self.samples, seconds)
        self.samples = self.samples[: len(self.samples) - len(unreached)]
        self.count = sum(self.scorer.team.gather(len(self.samples)))
        if (scored := _scored(results, model)) is None:
            raise LookonceError("no validation picture with boxes can be decoded, so training cannot be scored")
        if self.best is None or scored.scores.ap >= self.best.scores.ap:
            self.keep(model, scored)
        return scored.scores

    def keep(self, model: Model, scored: Scored) -> None:
        self.best = scored
        if self._folder is not None:
            spec = model.spec
            if not spec.branches:  # another threshold would change what the kept classes find
                spec = replace(spec, conf=best_threshold([Outcome.of(*result) for result in scored.results]))
            self._folder.write_model(replace(model.checkpoint(), spec=spec), scored.scores)


def _scored(results: Results, model: Model) -> Scored | None:
    """None if the pictures have no boxes."""
    if all(sample.objects.ignored.all() for sample, _ in results):
        return None
    truths, found = [sample.objects for sample, _ in results], [found for _, found in results]
    return Scored(score(truths, found, model.spec.classes), results)
