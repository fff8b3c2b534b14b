import math

import pytest

from lookonce.training.schedule import FinalScoring, Position, Schedule, lr_factor


@pytest.mark.parametrize("steps", [30, 300, 30_000])
def test_every_run_warms_up_peaks_and_decays(steps):
    rates = [lr_factor(step, step / steps) for step in range(steps)]
    assert rates[0] <= 0.01
    assert rates[min(100, steps // 10)] > 0.95
    assert rates[-1] < 0.03


@pytest.mark.parametrize(("step_seconds", "validation_seconds"), [(0.1, 0.5), (2, 6), (0.01, 9)])
@pytest.mark.parametrize("start", [Position(), Position(step=50, by_time=0.95, validated_at=0.9)])
def test_a_time_budget_is_used_and_kept(step_seconds, validation_seconds, start):
    plan, now, validations = Schedule(None, 100, 5.0, start), 5.0, 0
    while plan.progress < 1:
        plan.stepped(8, now := now + step_seconds)
        assert plan.progress >= start.by_time
        if plan.validation_due:
            validations += 1
            plan.validated(0)
            plan.saved(now := now + validation_seconds)
    assert 93 < now < 100
    assert 2 <= validations <= max(2, 10 / validation_seconds)


def test_a_run_by_epochs_validates_at_its_end_and_saves_between():
    plan, validated, saved = Schedule(200, None, 0, Position()), [], []
    assert plan.validation_seconds == math.inf
    while plan.progress < 1:
        plan.stepped(8, now := 70 * (plan.step + 1))
        if plan.validation_due:
            validated.append(plan.step)
            plan.validated(0)
        if plan.save_due:
            saved.append(plan.step)
            plan.saved(now)
    assert (validated[0], validated[-1], saved[:2]) == (3, 25, [2, 4])


@pytest.mark.parametrize(("pictures", "kept"), [(10, 0), (130, 12), (10_000, 5)])
def test_time_is_kept_for_a_whole_split_unless_it_is_too_large(pictures, kept):
    assert FinalScoring(pictures, 0, 0.05).seconds(10, 0.5, budget=100) == pytest.approx([kept, 0])


def test_a_slow_first_step_does_not_end_a_run():
    plan = Schedule(None, 60, 5, Position())
    plan.stepped(8, 30)
    plan.stepped(8, 30.1)
    assert plan.progress < 0.01


@pytest.mark.parametrize(("scored", "validations"), [(0, 10), (60, 4), (1000, 1)])
def test_a_large_validation_split_is_scored_less_often(scored, validations):
    schedule, count = Schedule(1000, None, 0, Position(), scored=scored), 0
    while schedule.progress < 1:
        schedule.stepped(1, 0)
        if schedule.validation_due:
            schedule.validated(scored)
            count += 1
    assert count == validations
