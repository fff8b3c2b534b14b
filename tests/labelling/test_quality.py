import pytest

from lookonce.labelling.quality import Quality
from tests.samples import detections, objects

TRUTH = objects((0, 0, 10, 10, 0), (20, 0, 30, 10, 1), (40, 0, 50, 10, 0))


def record(quality, *rows, times=1):
    found = detections(*rows)
    for _ in range(times):
        quality.record(found.boxes, found.scores, found.class_ids, quality.threshold, TRUTH)
    return quality.summary()


def test_a_deletion_and_a_change_of_class_are_each_a_third_of_a_drawing():
    kept, double, other_class = (0, 0, 10, 10, 0, 0.9), (0, 0, 10, 11, 0, 0.8), (20, 0, 30, 10, 0, 0.7)
    hidden = (40, 0, 50, 10, 0, 0.1)
    assert record(Quality(), kept, double, other_class, hidden)["saved"] == pytest.approx(1 - (1 + 2 / 3) / 3)


@pytest.mark.parametrize(("right", "wrong"), [(0.18, 0.12), (0.9, 0.52)])
def test_the_threshold_moves_to_between_the_right_and_the_wrong_drafts(right, wrong):
    quality = Quality()
    record(quality, (0, 0, 10, 10, 0, right), (70, 0, 80, 10, 0, wrong), times=10)
    assert wrong < quality.threshold <= right


def test_it_says_when_to_stop():
    quality, right = Quality(), [(*box, class_id, 0.9) for box, class_id in zip(TRUTH.boxes, [0, 1, 0], strict=True)]
    assert record(quality, *right[:1], times=9)["trend"] == "early"
    assert record(quality, *right[:2], times=31)["trend"] == "rising"
    assert record(quality, *right[:2], times=10)["trend"] == "level"
    assert record(quality, *right, times=10)["trend"] == "good"
