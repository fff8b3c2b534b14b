"""How far a run has come, the learning rate there, and when to validate and save."""

import math
from dataclasses import dataclass

_WARM_UP_STEPS = 100
_WARM_UP_SHARE = 0.1  # a run too short for those steps warms up over this share of itself
_FINAL_LR = 0.02
_VALIDATIONS = 10
_VALIDATION_SHARE = 0.05  # of a time budget, for one validation and also, roughly, for all before the last
_DRAWN_FOR_EACH_SCORED = 4  # without a time budget, at least, between validations
_WHOLE_SPLIT_SHARE, _SAMPLE_SHARE = 0.2, 0.05  # of a time budget
_MARGIN = 1.3  # on the time that is kept for finishing
EXIT_SECONDS = 1.5
SAVE_SECONDS = 120.0  # the most work that a killed run loses


def lr_factor(step: int, progress: float) -> float:
    """Warm up, then follow half a cosine down. Epochs play no part, so a small data set gets the same curve."""
    warm_up = min(1.0, max((step + 1) / _WARM_UP_STEPS, progress / _WARM_UP_SHARE))
    return warm_up * (_FINAL_LR + (1 - _FINAL_LR) * (1 + math.cos(math.pi * progress)) / 2)


@dataclass(frozen=True)
class Position:
    """Where a run stands."""

    step: int = 0
    pictures: int = 0  # drawn so far
    by_time: float = 0.0  # progress
    validated_at: float = 0.0  # progress
    seconds: float = 0.0  # spent in all, in this and earlier commands
    training_seconds: float = 0.0  # the part of those from the first step on


@dataclass(frozen=True)
class FinalScoring:
    """What is left to score after the last validation."""

    validation: int = 0  # pictures in all
    test: int = 0
    backbone_seconds: float = 0.0  # for a picture whose features are not cached yet

    def seconds(self, validated: int, validation_seconds: float, budget: float) -> list[float]:
        """The time to keep for each split. One that would take too much of the budget is only sampled."""
        picture_seconds = validation_seconds / max(1, validated) + self.backbone_seconds
        whole = (count * picture_seconds for count in (max(0, self.validation - validated), self.test))
        return [each if each <= _WHOLE_SPLIT_SHARE * budget else _SAMPLE_SHARE * budget for each in whole]


class Schedule:
    """Progress runs from 0 to 1 over `pictures`, or until `deadline` less the time that finishing takes.

    It reads no clock. Given the same times, in the run's seconds, every process of a team decides alike.
    """

    def __init__(
        self,
        pictures: int | None,
        deadline: float | None,
        now: float,
        start: Position,
        scored: int = 0,
        final: FinalScoring | None = None,
    ) -> None:
        """Each validation scores `scored` pictures."""
        self._scored, self._final = scored, final or FinalScoring()
        self.step, self.pictures = start.step, start.pictures
        self._total, self._deadline, self._start = pictures, deadline, start
        self._began = self._now = self._saved = now
        self._step_seconds = 0.0
        self.test_seconds = 0.0  # that are kept for the test split
        self._finish_seconds: float | None = None  # to validate and save, once that has been seen
        self._by_time = start.by_time
        self._validated_at, self._validating = min(start.validated_at, self.progress), False

    @property
    def position(self) -> Position:
        trained = self._start.training_seconds + self._now - self._began
        return Position(self.step, self.pictures, self._by_time, self._validated_at, self._now, trained)

    @property
    def progress(self) -> float:
        return min(1.0, max(self.pictures / self._total if self._total else 0, self._by_time))

    @property
    def validation_seconds(self) -> float:
        """How long the first validation may take. The pictures that it reached are the ones that later ones score."""
        if self._deadline is None or self._finish_seconds is not None or self._start.validated_at:
            return math.inf
        return max(2.0, 2 * _VALIDATION_SHARE * (self._deadline - self._began))

    @property
    def validation_due(self) -> bool:
        gap = 1 / _VALIDATIONS
        if self._deadline is not None and self._finish_seconds is not None:
            gap = max(gap, self._finish_seconds / (_VALIDATION_SHARE * max(1, self._deadline - self._began)))
        elif self._deadline is not None:  # the first one shows what finishing will take, so it comes early
            return self.progress >= self._start.by_time + gap * (1 - self._start.by_time) or self.progress >= 1
        elif self._total:  # by count and not by the clock, so that a run repeats exactly
            gap = max(gap, _DRAWN_FOR_EACH_SCORED * self._scored / self._total)
        return self.progress >= 1 or self._validated_at + gap <= self.progress <= 1 - gap / 2

    @property
    def save_due(self) -> bool:
        return self._now > self._saved + SAVE_SECONDS

    def stepped(self, pictures: int, now: float) -> None:
        self.step, self.pictures, self._step_seconds = self.step + 1, self.pictures + pictures, now - self._now
        if self.step == self._start.step + 1:  # the first step sets kernels up, and says nothing of the others
            self._began, self._step_seconds = now, 0.0
        self._tick(now)

    def validated(self, pictures: int) -> None:
        self._scored = pictures
        self._validated_at, self._validating = self.progress, True

    def saved(self, now: float) -> None:
        if self._validating:
            self._finish_seconds = max(self._finish_seconds or 0, now - self._now)
        self._saved, self._validating = now, False
        self._tick(now)

    def _tick(self, now: float) -> None:
        self._now = now
        if self._deadline is not None:
            finish = self._finish_seconds or 0
            rest, self.test_seconds = self._final.seconds(self._scored, finish, self._deadline - self._start.seconds)
            end = self._deadline - _MARGIN * (finish + self._step_seconds + rest + self.test_seconds) - EXIT_SECONDS
            share = (now - self._began) / (end - self._began) if now < end else 1
            self._by_time = max(self._by_time, 1 - (1 - share) * (1 - self._start.by_time))
