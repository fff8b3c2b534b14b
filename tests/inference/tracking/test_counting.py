from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import lookonce
from lookonce.errors import LookonceError
from lookonce.inference.tracking import counting
from tests.doubles import frame_of

LINE = 200, 240, 440, 240
SQUARE = (200, 100), (400, 100), (400, 300), (200, 300)


def walk(*corners):
    """Places 4 pixels apart, from each corner to the next."""
    legs = pairwise(corners)
    return [tuple(place) for a, b in legs for place in np.linspace(a, b, int(np.hypot(*np.subtract(a, b)) / 4))]


def counts_of(path, lines=(LINE,), **options):
    """The last counts for one tracked object."""
    tracker, counter = lookonce.Tracker(), lookonce.ObjectCounter(lines, **options)
    return [counter(tracker(frame_of(number, place))) for number, place in enumerate(path)][-1].counts


JITTER = [(300, 240 + offset) for offset in (-6, -6, -6, 6, 6, 6) * 8]


@pytest.mark.parametrize(
    ("path", "up", "down"),
    [
        pytest.param(walk((300, 150), (300, 330)), 0, 1, id="down"),
        pytest.param(walk((300, 150), (300, 330), (300, 150)), 1, 1, id="down and back"),
        pytest.param(JITTER, 0, 0, id="jitters on the line"),
        pytest.param(walk((300, 330), (300, 240)) + JITTER + walk((300, 240), (300, 150)), 1, 0, id="jitters, passes"),
        pytest.param(walk((300, 330), (300, 240)) + JITTER + walk((300, 240), (300, 330)), 0, 0, id="jitters, returns"),
        pytest.param(walk((300, 236), (300, 330)), 0, 1, id="appears just before the line"),
        pytest.param(walk((460, 150), (460, 330)), 0, 0, id="beyond one end"),
        pytest.param(walk((300, 150), (60, 240), (300, 330)), 0, 0, id="around the other end"),
        pytest.param(walk((460, 150), (460, 330), (300, 330), (300, 150)), 1, 0, id="around the end, back through"),
        pytest.param(walk((340, 220), (520, 250), (600, 270)), 0, 0, id="slants past the end"),
        pytest.param(walk((340, 230), (520, 250), (600, 270)), 0, 1, id="slants through near the end"),
    ],
)
def test_crossings(path, up, down):
    for line in LINE, [(440, 240), (200, 240)]:
        counted = counts_of(path, [line])["line 1"]
        assert (counted["up"]["car"], counted["down"]["car"]) == (up, down)


def test_a_steep_line_counts_left_and_right_and_can_be_given_in_fractions():
    counts = counts_of(walk((200, 100), (400, 100)), [(0.5, 0, 0.45, 1), "330,0,330,50"])
    assert (counts["line 1"], counts["line 2"]) == ({"left": {}, "right": {"car": 1}}, {"left": {}, "right": {}})


def test_an_object_that_crosses_while_hidden_is_counted():
    tracker, counter = lookonce.Tracker(), lookonce.ObjectCounter([LINE])
    frames = [frame_of(n) if 20 < n < 35 else frame_of(n, (300, 130 + 4 * n)) for n in range(45)]
    assert [counter(tracker(each)) for each in frames][-1].counts["line 1"]["down"] == {"car": 1}


@pytest.mark.parametrize(
    ("classes", "expected"), [(None, {"bus": 1}), (["car", "bus"], {"car": 0, "bus": 1}), ("car", {"car": 0})]
)
def test_an_object_is_counted_once_under_the_class_it_had_most(classes, expected):
    # It looks most like a car until it is well past the line.
    path = [(*place, "car" if n < 20 and n % 4 else "bus") for n, place in enumerate(walk((300, 200), (300, 400)))]
    counts = counts_of(path, polygons=[SQUARE], classes=classes)
    assert counts["line 1"]["down"] == counts["polygon 1"]["total"] == counts["whole picture"]["total"] == expected


def test_a_polygon_counts_what_is_inside_and_each_visitor_once():
    notched = 200, 100, 400, 100, 400, 300, 300, 150, 200, 300
    counts = counts_of(walk((100, 250), (390, 250)), [], polygons=[notched])
    assert counts["polygon 1"] == {"inside": {"car": 1}, "total": {"car": 1}}
    assert counts_of(walk((100, 250), (300, 250)), [], polygons=[notched])["polygon 1"]["inside"] == {}


def test_without_ids_a_polygon_gives_the_peak_and_a_line_is_refused():
    frames = [frame_of(0, (250, 150), (350, 250), (500, 150)), frame_of(1, (250, 150, "bus"))]
    first, second = map(lookonce.ObjectCounter(polygons=[SQUARE]), frames)
    assert first.counts["polygon 1"] == {"inside": {"car": 2}, "peak": {"car": 2}}
    assert second.counts["polygon 1"] == {"inside": {"bus": 1}, "peak": {"car": 2, "bus": 1}}
    with pytest.raises(LookonceError, match="needs tracked"):
        lookonce.ObjectCounter([LINE])(frames[0])


def test_old_objects_are_forgotten_but_stay_counted_until_the_next_video(monkeypatch):
    monkeypatch.setattr(counting, "_REMEMBERED", 5)
    counter = lookonce.ObjectCounter()
    for number in range(50):
        found = counter(replace(frame_of(number, (9, 9), (99, 9)), track_ids=np.array([0, number + 1])))
    assert (found.counts["whole picture"]["total"], len(counter._objects)) == ({"car": 51}, 5)
    assert counter(replace(found, source="next.mp4")).counts["whole picture"]["total"] == {"car": 2}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"lines": [bad]}, "two different points") for bad in ("1,2,3", "5,5,5,5", "a,b,c,d", "1,2,3,nan", 7)),
        *(({"polygons": [bad]}, "three or more corners") for bad in ("1,2,3,4", "0,0,5,5,9,9", "0,0,9,0,9,1e30")),
        ({"lines": [(0, 800, 1920, 800)]}, "line 1 lies outside the picture, which is 640×480"),
    ],
)
def test_a_bad_region_is_refused(options, message):
    with pytest.raises(LookonceError, match=message):
        lookonce.ObjectCounter(**options)(frame_of(0))
