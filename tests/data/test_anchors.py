import numpy as np
import pytest

from lookonce.catalogue import ModelChoice, open_model
from lookonce.data.anchors import AnchorFit, cluster
from lookonce.errors import LookonceError


@pytest.mark.parametrize("distance", ["iou", "euclidean"])
def test_clusters_are_found_and_sorted_by_area(distance):
    centres = np.array([[10, 12], [60, 20], [30, 90]], np.float32)
    shapes = (np.repeat(centres, 100, 0) * np.random.default_rng(0).uniform(0.95, 1.05, (300, 2))).astype(np.float32)
    assert np.array(cluster(shapes, 3, distance)) == pytest.approx(centres, rel=0.02)


def test_the_iou_distance_serves_small_boxes_better():
    shapes = np.exp(np.random.default_rng(0).uniform(1, 6, (2000, 2))).astype(np.float32)
    by_iou, by_length = (AnchorFit.of(shapes, cluster(shapes, 9, distance)) for distance in ("iou", "euclidean"))
    assert by_iou.mean_iou > by_length.mean_iou + 0.05


def test_mean_iou_and_coverage():
    fit = AnchorFit.of(np.array([[10, 10], [10, 40]], np.float32), [(10, 10)])
    assert (fit.mean_iou, fit.coverage) == (0.625, 0.5)


def test_too_few_shapes():
    with pytest.raises(LookonceError, match="the data has 1"):
        cluster(np.ones((50, 2), np.float32), 3)


def test_the_largest_anchors_go_to_the_coarsest_grid():
    spec = open_model(ModelChoice("yolov3")).spec.with_anchors(tuple((side, side) for side in range(1, 10)))
    widths = {scale.cell_size: [width for width, _ in scale.anchors] for scale in spec.scales}
    assert widths == {32: [7, 8, 9], 16: [4, 5, 6], 8: [1, 2, 3]}
