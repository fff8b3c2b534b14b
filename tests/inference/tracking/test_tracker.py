from dataclasses import replace

import numpy as np
import pytest

import lookonce
from tests.doubles import frame_of


def ids_of(frames):
    return [found.track_ids.tolist() for found in map(lookonce.Tracker(), frames)]


def test_objects_that_pass_each_other_keep_their_ids():
    frames = (frame_of(n, (100 + 8 * n, 200, "car", 0.9), (420 - 8 * n, 210, "car", 0.8)) for n in range(40))
    results = list(map(lookonce.Tracker(), frames))
    assert [found.track_ids.tolist() for found in results] == [[1, 2]] * 40
    assert results[-1].boxes[0] == pytest.approx([382, 180, 442, 220], abs=1)


@pytest.mark.parametrize(("hidden", "last_id"), [(20, 1), (30, 2)])
def test_an_object_keeps_its_id_when_hidden_for_under_a_second(hidden, last_id):
    frames = (frame_of(n) if 15 <= n < 15 + hidden else frame_of(n, (50 + 8 * n, 200)) for n in range(50))
    assert ids_of(frames)[-1] == [last_id]


def test_a_weak_detection_continues_a_track_but_starts_none():
    frames = [frame_of(n, (100, 100, "car", 0.9 if n < 3 else 0.15), (400, 100, "car", 0.2)) for n in range(8)]
    assert ids_of(frames) == [[1]] * 8


def test_a_flash_gets_no_id_and_an_object_that_stays_does():
    frames = [frame_of(0), frame_of(1, (100, 100)), frame_of(2), *(frame_of(n, (100, 100)) for n in (3, 4, 5))]
    assert ids_of(frames) == [[], [], [], [], [], [1]]


@pytest.mark.parametrize("stride", [1, 6, 40])
def test_an_object_that_moves_its_own_length_between_looks_is_followed(stride):
    assert ids_of(frame_of(n * stride, (40 + 65 * n, 200)) for n in range(9)) == [[1]] * 9


def test_a_track_has_the_class_it_had_most_and_one_box():
    frames = [frame_of(n, (100 + n, 100, "bus" if n % 3 == 2 else "car")) for n in range(9)]
    frames += [frame_of(n, (100 + n, 100, "truck", 0.9), (101 + n, 100, "car", 0.8)) for n in range(9, 14)]
    assert {(*found.track_ids, *found.names) for found in map(lookonce.Tracker(), frames)} == {(1, "car")}


def test_each_video_and_folder_starts_afresh():
    videos = [frame_of(0, (100, 100)), frame_of(0, (400, 300)), frame_of(1, (100, 100), source="other.mp4")]
    assert ids_of(videos) == [[1]] * 3
    paths = "a/1.jpg", "a/2.jpg", "b/3.jpg"
    pictures = [replace(frame_of(0, (100 + 250 * n, 100), source=path), frame=None) for n, path in enumerate(paths)]
    assert ids_of(pictures) == [[1], [], [1]]


def test_lost_tracks_are_forgotten():
    tracker, places = lookonce.Tracker(), np.random.default_rng(0).uniform(50, 400, (100, 2))
    for number in range(400):
        found = tracker(frame_of(number, places[number // 4]))
    assert found.track_ids[0] > 50
    assert len(tracker._tracks) < 10
