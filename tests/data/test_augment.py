import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookonce.data.augment import Augmentation
from lookonce.data.windows import Example, Windows
from tests.samples import objects


def augment(pixels, labels, augmentation, rng):
    return Windows(pixels.shape[1::-1], augmentation).example(lambda _: Example(pixels, labels), rng)[:2]


@given(
    st.integers(0, 2**32),
    st.integers(0, 100),
    st.integers(0, 70),
    st.integers(8, 80),
    st.integers(8, 80),
    st.booleans(),
)
def test_boxes_still_cover_their_objects(seed, x, y, width, height, flip):
    pixels = np.zeros((96, 128, 3), np.uint8)
    pixels[y : y + height, x : x + width, 0] = 180
    label = objects((x, y, min(x + width, 128), min(y + height, 96), 0))
    changed, moved = augment(pixels, label, Augmentation(flip), np.random.default_rng(seed))
    redness = changed[..., 0].astype(int) - changed[..., 1]
    if not len(moved):
        assert redness.max() < 60  # at most a blurred edge is left
    elif (moved.boxes[0, 2:] - moved.boxes[0, :2]).min() >= 2:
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
