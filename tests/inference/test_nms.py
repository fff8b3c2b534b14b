import numpy as np
import pytest

from lookonce.boxes import iou
from lookonce.inference.nms import suppress, vote
from lookonce.spec import Nms


def one_by_one(boxes, scores, class_ids, nms):
    overlap, kept = iou(boxes, boxes), []

    def clash(i, j):
        a, b = boxes[i], boxes[j]
        distance = np.square((a[:2] + a[2:] - b[:2] - b[2:]) / 2).sum()
        diagonal = np.square(np.maximum(a[2:], b[2:]) - np.minimum(a[:2], b[:2])).sum()
        return overlap[i, j] - (nms.kind == "diou") * (distance / diagonal) ** nms.beta > nms.iou

    for index in np.argsort(-scores):
        if not any(class_ids[other] == class_ids[index] and clash(other, index) for other in kept):
            kept.append(index)
    return kept


@pytest.mark.parametrize("nms", [Nms(), Nms("iou", 0.1), Nms("diou"), Nms("diou", 0.3, beta=1)])
@pytest.mark.parametrize(("count", "classes"), [(0, 1), (1, 1), (400, 1), (500, 3), (300, 40)])
def test_blocks_give_what_the_plain_loop_gives(nms, count, classes):
    rng = np.random.default_rng(count)
    corner = rng.uniform(0, 60, (count, 2))
    boxes = np.hstack([corner, corner + rng.uniform(15, 40, (count, 2))]).astype(np.float32)
    arguments = boxes, rng.permutation(count).astype(np.float32), rng.integers(classes, size=count), nms
    assert suppress(*arguments).tolist() == one_by_one(*arguments)


def test_a_suppressed_box_suppresses_nothing():
    chain = np.array([[x, 0, x + 10, 10] for x in range(0, 900, 3)], np.float32)
    assert suppress(chain, -chain[:, 0], np.zeros(300, int), Nms()).tolist() == list(range(0, 300, 2))


def test_voting_averages_only_boxes_that_agree():
    boxes = np.array([[0, 0, 10, 10], [1, 0, 11, 10], [4, 0, 14, 10], [0, 1, 10, 11]], np.float32)
    voted = vote(boxes, np.array([0.8, 0.4, 0.7, 0.7], np.float32), np.array([0, 0, 0, 1]), np.array([0, 3]))
    assert voted[[0, 3]] == pytest.approx(np.array([[0.2, 0, 10.2, 10], [0, 1, 10, 11]]))
