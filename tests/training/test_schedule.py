import math
from types import SimpleNamespace

import pytest

from lookonce.training import schedule
from lookonce.training.schedule import Schedule, lr_factor


@pytest.mark.parametrize("steps", [30, 300, 30_000])
def test_every_run_warms_up_peaks_and_decays(steps):
    rates = [lr_factor(step, step / steps) for step in range(steps)]
    assert rates[0] <= 0.01
    assert rates[min(100, steps // 10)] > 0.95
    assert rates[-1] < 0.03


@pytest.mark.parametrize(("step_seconds", "validation_seconds"), [(0.1, 0.5), (2, 6), (0.01, 9)])
def test_a_time_budget_is_used_and_kept(monkeypatch, step_seconds, validation_seconds):
    clock = SimpleNamespace(now=5.0)
    monkeypatch.setattr(schedule, "time", SimpleNamespace(monotonic=lambda: clock.now))
    plan, validations = Schedule(None, deadline=100), 0
    while plan.progress < 1:
        clock.now += step_seconds
        plan.stepped()
        if plan.validation_due:
            clock.now += validation_seconds
            validations += 1
            plan.validated()
    assert 93 < clock.now < 100
    assert 2 <= validations <= max(2, 10 / validation_seconds)


def test_a_run_by_steps_validates_at_its_end():
    plan, validated = Schedule(25, None), []
    assert plan.validation_deadline == math.inf
    while plan.progress < 1:
        plan.stepped()
        if plan.validation_due:
            validated.append(plan.step)
            plan.validated()
    assert (validated[0], validated[-1]) == (3, 25)
