from lookonce.data.dataset import Dataset
from lookonce.evaluation.mistakes import Diagnosis
from lookonce.evaluation.suspects import find_suspects
from tests.reports import CLASSES, box, outcome, result

LABELS = box(0, 0), box(20, 0), box(40, 1)


def suspected(*found, unscored=(), right=0.9):
    """The left edges of the suspects, for a model that also finds the first label."""
    picture = Diagnosis.of(outcome(LABELS, [box(0, 0, right), *found]))
    dataset = Dataset("YOLO", CLASSES, {"val": [result([*LABELS, *unscored], [])[0]]}, [])
    return [picture.outcome.found.boxes[each.row, 0] for each in find_suspects([picture], 0.1, dataset)]


def test_sure_detections_on_background_or_on_another_class_that_the_model_knows():
    assert suspected(box(300, 2, 0.6), box(20, 1, 0.7), box(1, 0, 0.8), box(400, 2, 0.4)) == [20, 300]
    assert suspected(box(40, 0, 0.9)) == []  # it never finds that label's class
    assert suspected(box(0, 1, 0.8)) == []  # it agrees with that label too


def test_sure_is_less_for_a_model_with_low_scores_but_not_without_end():
    assert suspected(box(400, 2, 0.4), right=0.3) == [400]
    assert suspected(box(400, 2, 0.2), right=0.15) == []


def test_a_label_of_a_class_that_is_not_scored_is_still_a_label():
    assert suspected(box(300, 0, 0.9), unscored=[box(300, 2)]) == []
