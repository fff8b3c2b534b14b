import pytest

from lookonce.evaluation.mistakes import MISTAKES, Diagnosis, Kind, lost_ap
from tests.reports import box, outcome, result

LABELS = box(0, 0), box(100, 0), box(200, 1)
FOUND = box(0, 0, 0.5), box(100, 0, 0.4), box(200, 1, 0.3)  # all right


def test_each_kind_by_hand():
    found = {
        Kind.RIGHT: box(0, 0, 0.9),
        Kind.DOUBLED: box(1, 0, 0.8),
        Kind.BADLY_PLACED: box(105, 0, 0.7),  # an IoU of a third
        Kind.WRONG_CLASS: box(200, 0, 0.6),
        Kind.BOTH: box(205, 0, 0.5),
        Kind.BACKGROUND: box(109, 0, 0.4),  # an IoU of 1/19
    }
    picture = Diagnosis.of(outcome([*LABELS, box(300, 1)], found.values()))
    assert picture.kinds.tolist() == list(found)
    assert picture.missed(0.25).tolist() == [False, False, False, True]
    assert picture.missed(0.65).tolist() == [False, False, True, True]


# With one of its two labels found, a class has precision 1 at 51 of the 101 recall levels. Two classes share the mean.
@pytest.mark.parametrize(
    ("found", "kind", "cost"),
    [
        ([FOUND[0], FOUND[2]], Kind.MISSED, 50 / 101 / 2),
        (FOUND[:2], Kind.MISSED, 1 / 2),
        ([FOUND[0], box(105, 0, 0.4), box(106, 0, 0.35), FOUND[2]], Kind.BADLY_PLACED, 50 / 101 / 2),
        ([FOUND[0], box(100, 1, 0.2), FOUND[2]], Kind.WRONG_CLASS, 50 / 101 / 2),
        ([*FOUND, box(200, 0, 0.9)], Kind.WRONG_CLASS, 1 / 3 / 2),  # its label is taken, so it is dropped
        ([*FOUND, box(205, 0, 0.9)], Kind.BOTH, 1 / 3 / 2),
        ([*FOUND, box(1, 0, 0.45)], Kind.DOUBLED, 50 / 101 / 3 / 2),
        ([*FOUND, box(500, 1, 0.9)], Kind.BACKGROUND, 1 / 2 / 2),
        ([*FOUND, box(500, 1, 0.01), box(500, 2, 0.9)], Kind.BACKGROUND, 0),  # ranked last, or of no scored class
    ],
)
def test_the_cost_of_one_kind_by_hand(found, kind, cost):
    assert lost_ap([result(LABELS, found)], 100) == pytest.approx(dict.fromkeys(MISTAKES, 0) | {kind: cost})


def test_crowds_and_detections_past_the_cap_cost_nothing():
    crowded = result([*LABELS, (400, 0, 600, 100, 0, "crowd")], [*FOUND, box(500, 0, 0.9)])
    assert not any(lost_ap([crowded, result([], [])], 100).values())
    assert lost_ap([result(LABELS, FOUND)], 1)[Kind.MISSED] == pytest.approx(50 / 101 / 2)
