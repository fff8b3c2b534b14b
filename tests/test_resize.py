from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookonce.resize import Placement, fit
from tests.samples import anchor_spec

sides = st.tuples(st.integers(1, 5000), st.integers(1, 5000))


@given(sides, sides, st.sampled_from(["stretch", "letterbox"]))
def test_boxes_come_back_from_the_input(source, size, rule):
    placement = Placement.of(source, size, rule)
    box = np.array([[0.1, 0.2, 0.7, 1.0]], np.float32) * (source * 2)
    assert placement.to_source(placement.to_input(box)) == pytest.approx(box, abs=1e-2, rel=1e-4)


@pytest.mark.parametrize(("rule", "expected"), [("stretch", [16, 16, 32, 48]), ("letterbox", [16, 24, 32, 40])])
def test_boxes_move_with_their_pixels(rule, expected):
    image = np.zeros((128, 256, 3), np.uint8)
    image[32:96, 64:128] = 255
    pixels, placement = fit(image, replace(anchor_spec(), resize=rule))
    rows, columns = (pixels[..., 0] == 255).nonzero()
    assert [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] == expected
    assert placement.to_input(np.array([[64, 32, 128, 96]], np.float32)).tolist() == [expected]
    assert pixels[0, 0, 0] == (128 if rule == "letterbox" else 0)


def test_a_grey_model_gets_luminance():
    red = np.full((8, 8, 3), (255, 0, 0), np.uint8)
    assert np.array_equal(fit(red, replace(anchor_spec(), channels=1)).pixels, np.full((64, 64, 1), 76))
