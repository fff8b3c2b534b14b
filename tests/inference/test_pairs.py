import numpy as np
import pytest

from lookonce.boxes import iou
from lookonce.inference import pairs


@pytest.mark.parametrize("count", [0, 1, 600])
def test_the_pairs_are_those_of_comparing_all_with_all(count, monkeypatch):
    monkeypatch.setattr(pairs, "_CHUNK", 100)
    rng = np.random.default_rng(count)
    corner = rng.integers(0, 500, (count, 2))
    boxes = np.hstack([corner, corner + 2 ** rng.integers(0, 9, (count, 2))]).astype(np.float32)
    class_ids = rng.integers(3, size=count)
    expected = np.argwhere(np.triu((iou(boxes, boxes) > 0) & (class_ids[:, None] == class_ids), 1))
    assert sorted(map(sorted, pairs.intersecting_pairs(boxes, class_ids).T.tolist())) == expected.tolist()
