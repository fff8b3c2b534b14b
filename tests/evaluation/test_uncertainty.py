import numpy as np
import pytest

from lookonce.evaluation.uncertainty import Share


def test_one_box_a_picture_gives_wilsons_interval():
    assert Share.of([1] * 8 + [0] * 2, [1] * 10) == pytest.approx((0.8, 0.490, 0.943), abs=0.001)


def test_boxes_that_fail_together_count_as_one():
    assert Share.of([50] * 8 + [0] * 2, [50] * 10) == pytest.approx((0.8, 0.490, 0.943), abs=0.001)
    assert Share.of([40] * 10, [50] * 10).low > 0.490 + 0.15  # the same misses, spread evenly


@pytest.mark.parametrize("pictures", [3, 10, 100])
@pytest.mark.parametrize("agreement", [0.5, 5, 500])
def test_the_interval_holds_the_true_share_about_95_times_in_100(pictures, agreement):
    rng = np.random.default_rng(0)
    totals = rng.geometric(0.1, (1000, pictures))
    hits = rng.binomial(totals, rng.beta(0.8 * agreement, 0.2 * agreement, totals.shape))
    covered = np.mean([share.low <= 0.8 <= share.high for share in map(Share.of, hits, totals, strict=True)])
    assert 0.92 <= covered <= (0.98 if pictures == 100 else 1)
