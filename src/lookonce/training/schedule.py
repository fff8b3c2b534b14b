"""How far a run has come, the learning rate there, and when to validate."""

import math
import time

_WARM_UP_STEPS = 100
_WARM_UP_SHARE = 0.1  # a run too short for those steps warms up over this share of itself
_FINAL_LR = 0.02
_VALIDATIONS = 10
_VALIDATION_SHARE = 0.05  # of a time budget, for one validation and also, roughly, for all before the last
_EXIT_SECONDS = 1.5


def lr_factor(step: int, progress: float) -> float:
    """Warm up, then follow half a cosine down. Epochs play no part, so a small data set gets the same curve."""
    warm_up = min(1.0, max((step + 1) / _WARM_UP_STEPS, progress / _WARM_UP_SHARE))
    return warm_up * (_FINAL_LR + (1 - _FINAL_LR) * (1 + math.cos(math.pi * progress)) / 2)


class Schedule:
    """Progress runs from 0 to 1 over `steps`, or until `deadline` less the time that finishing takes."""

    def __init__(self, steps: int | None, deadline: float | None) -> None:
        self.step = 0
        self._steps, self._deadline = steps, deadline
        self._start = self._last_tick = time.monotonic()
        self._step_seconds = 0.0
        self._finish_seconds: float | None = None  # to validate and save, once that has been seen
        self._validated_at = 0.0
        self._by_time = 0.0

    @property
    def progress(self) -> float:
        return min(1.0, max(self.step / self._steps if self._steps else 0, self._by_time))

    @property
    def validation_deadline(self) -> float:
        """When the first validation must stop. The pictures that it reached are the ones that later ones score."""
        if self._deadline is None or self._finish_seconds is not None:
            return math.inf
        return time.monotonic() + max(2.0, 2 * _VALIDATION_SHARE * (self._deadline - self._start))

    @property
    def validation_due(self) -> bool:
        gap = 1 / _VALIDATIONS
        if self._deadline is not None and self._finish_seconds is not None:
            gap = max(gap, self._finish_seconds / (_VALIDATION_SHARE * (self._deadline - self._start)))
        return self.progress >= 1 or self._validated_at + gap <= self.progress <= 1 - gap / 2

    def stepped(self) -> None:
        self.step += 1
        self._step_seconds = self._tick()

    def validated(self) -> None:
        self._finish_seconds = max(self._finish_seconds or 0, time.monotonic() - self._last_tick)
        self._tick()
        self._validated_at = self.progress

    def _tick(self) -> float:
        now = time.monotonic()
        elapsed, self._last_tick = now - self._last_tick, now
        if self._deadline is not None:
            end = self._deadline - 1.3 * ((self._finish_seconds or 0) + self._step_seconds) - _EXIT_SECONDS
            self._by_time = max(self._by_time, (now - self._start) / (end - self._start) if now < end else 1)
        return elapsed
