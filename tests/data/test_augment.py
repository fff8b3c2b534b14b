import numpy as np
import pytest

from lookonce.data.augment import Augmentation, augment
from tests.samples import objects


@pytest.mark.parametrize("seed", range(30))
def test_boxes_still_cover_their_objects(seed):
    pixels = np.zeros((96, 128, 3), np.uint8)
    pixels[25:50, 30:60, 0] = 180
    changed, moved = augment(pixels, objects((30, 25, 60, 50, 0)), Augmentation(), np.random.default_rng(seed))
    redness = changed[..., 0].astype(int) - changed[..., 1]
    rows, columns = (redness > redness.max() / 2).nonzero()
    assert moved.boxes[0] == pytest.approx([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], abs=0.75)


def test_a_mostly_hidden_object_is_ignored_and_a_vanished_one_is_dropped():
    outcomes = set()
    for seed in range(100):
        _, moved = augment(
            np.zeros((64, 64, 1), np.uint8), objects((0, 20, 6, 40, 0)), Augmentation(), np.random.default_rng(seed)
        )
        outcomes.add(tuple(moved.ignored))
    assert outcomes == {(), (True,), (False,)}


@pytest.mark.parametrize(("flip", "sides"), [(0.5, {False, True}), (0, {False}), (1, {True})])
def test_mirroring_can_be_turned_off(flip, sides):
    pixels, left = np.zeros((64, 64, 3), np.uint8), objects((12, 20, 20, 40, 0))
    runs = (augment(pixels, left, Augmentation(flip), np.random.default_rng(seed))[1] for seed in range(20))
    assert {bool(moved.boxes[0, 0] > 32) for moved in runs} == sides
