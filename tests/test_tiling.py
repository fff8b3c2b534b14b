import math
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookonce.errors import LookonceError
from lookonce.tiling import Level, Tiling


@given(st.integers(1, 3000), st.integers(32, 640), st.floats(0, 0.9))
def test_the_fewest_tiles_cover_a_level_evenly_with_the_overlap(side, window, share):
    overlap = int(share * window)
    level = Level((side, 1), (window, 32), overlap)
    spans = [tile.window[::2] for tile in level.tiles]
    assert (spans[0][0], spans[-1][1]) == (0, max(side, window))
    assert {end - start for start, end in spans} == {window}
    overlaps = [before[1] - after[0] for before, after in pairwise(spans)]
    if overlaps:
        assert overlap <= min(overlaps) >= max(overlaps) - 1
        assert window + (len(spans) - 2) * (window - overlap) < side


def test_a_tile_knows_where_its_neighbours_end():
    tiles = Level((160, 100), (64, 64), 16).tiles
    assert tiles[1].window == (48, 0, 112, 64)
    assert tiles[1].neighbours == pytest.approx((64, math.nan, 96, 36), nan_ok=True)


def test_levels_keep_the_shape():
    levels = Tiling((1000, 200), 32).levels((300, 600), (256, 256))
    assert [(level.scaled, level.padded, level.grid) for level in levels] == [
        ((500, 1000), (500, 1000), (3, 5)),
        ((100, 200), (256, 256), (1, 1)),
    ]


@pytest.mark.parametrize(
    ("window", "expected"),
    [
        (800, [((2000, 1000), 400), ((400, 200), 400)]),
        (400, [((4000, 2000), 400), ((1265, 632), 400), ((400, 200), 400)]),
        (200, [((4000, 2000), 200), ((1789, 894), 400), ((400, 200), 400)]),  # only the tiles are enlarged
        (8000, [((200, 100), 400)]),
    ],
)
def test_a_window_gets_coarser_levels_down_to_the_whole_picture(window, expected):
    levels = Tiling.of_window(window, (400, 400)).levels((4000, 2000), (400, 400))
    assert [(level.scaled, level.window[0]) for level in levels] == expected


@pytest.mark.parametrize(("side", "sides"), [(3000, (3000, 600, 256)), (700, (700, 256)), (256, (256,)), (99, (99,))])
def test_another_side_keeps_the_levels_that_are_of_use(side, sides):
    assert Tiling((2000, 600, 256), 32).with_side(side, (256, 256)) == Tiling(sides, 32)


@pytest.mark.parametrize("values", [((), 8), ((99,), 8, 99), ((99,), -1), ((99, 200), 8), ((10**6,), 8), ((), 8, 0)])
def test_impossible_tilings_are_refused(values):
    with pytest.raises(LookonceError):
        Tiling(*values)


def test_too_many_tiles_are_refused():
    with pytest.raises(LookonceError, match="tiles for one picture are past the limit"):
        Tiling.of_window(16, (416, 416)).levels((10_000, 10_000), (416, 416))
