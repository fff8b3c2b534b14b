import json
import pickle
from dataclasses import replace

import numpy as np
import pytest

from lookonce import Detections, LookonceError


@pytest.fixture
def found():
    boxes, scores = np.arange(12, dtype=np.float32).reshape(3, 4), np.array([0.9, 0.8, 0.7], np.float32)
    return Detections(boxes, scores, np.array([1, 0, 1]), np.full(3, 8), ("bus", "car"), 64, 64)


def test_a_name_selects_its_detections(found):
    assert found[found.names == "car"].boxes[:, 0].tolist() == [0, 8]
    assert found[found.names != "car"].names == ["bus"]
    assert found[(found.names == "car") & (found.scores < 0.8)].boxes[:, 0].tolist() == [8]
    assert found[np.isin(found.names, ["bus", "van"])].names == ["bus"]
    nothing = found[found.names == "van"]
    assert nothing[nothing.names != "car"].boxes.shape == (0, 4)


def test_names_are_still_a_list(found):
    names = found.names
    assert isinstance(names, list)
    assert (names == ["car", "bus", "car"]) is True
    assert (names != ["car"]) is True
    assert (names.count("car"), "bus" in names, str(names[1:2])) == (2, True, "['bus']")
    assert json.loads(json.dumps(names)) == pickle.loads(pickle.dumps(names)) == ["car", "bus", "car"]
    assert not found[:0].names


@pytest.mark.parametrize("index", [True, False, np.True_, np.array(False), None, np.zeros((2, 2), int)], ids=repr)
def test_an_index_that_adds_an_axis_is_refused(found, index):
    with pytest.raises(LookonceError, match="one value for each"):
        found[index]


def test_track_ids_follow_their_boxes(found):
    assert "track_id" not in found.to_dict()["detections"][0]
    cars = replace(found, track_ids=np.array([7, 3, 5]))[found.names == "car"]
    assert cars.track_ids.tolist() == [7, 5]
    assert [each["track_id"] for each in json.loads(json.dumps(cars.to_dict()))["detections"]] == [7, 5]


def test_rows_are_flat(found):
    row = {"source": None, "score": 0.8, "class_id": 0, "name": "bus", "x1": 4, "y1": 5, "x2": 6, "y2": 7}
    assert found.to_rows()[1] == row
    tracked = replace(found, source="a.mp4", frame=3, seconds=0.125, track_ids=np.array([7, 3, 5]))
    assert tracked.to_rows()[1] == row | {"source": "a.mp4", "frame": 3, "seconds": 0.125, "track_id": 3}
    assert found[:0].to_rows() == []


def test_crops_are_new_arrays_in_the_callers_channel_order(found):
    rgb = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    found = replace(found[:2], boxes=np.array([[1.5, 2.5, 9.2, 4], [60, 0, 64, 0.3]], np.float32), image=rgb)
    assert [crop.shape for crop in found.crops()] == [(2, 9, 3), (1, 4, 3)]
    assert np.array_equal(found.crops()[0], rgb[2:4, 1:10])
    assert not np.shares_memory(found.crops()[0], rgb)
    bgr = rgb[..., ::-1].copy()
    for crops in replace(found, bgr=True).crops(), replace(found, bgr=True, image=None).crops(bgr):
        assert np.array_equal(crops[0], bgr[2:4, 1:10])
        assert crops[0].flags.c_contiguous  # OpenCV draws on no other kind
    assert found[:0].crops() == []


def test_crops_need_the_picture_at_its_own_size(found):
    with pytest.raises(LookonceError, match="keep_images"):
        found.crops()
    with pytest.raises(LookonceError, match="64×64 pixels, not 48×32"):
        found.crops(np.zeros((32, 48, 3), np.uint8))


def test_supervision_gets_boxes_names_and_track_ids(found):
    theirs = replace(found, track_ids=np.array([7, 3, 5])).to_supervision()
    cars = theirs[theirs["class_name"] == "car"]
    assert (cars.xyxy[:, 0].tolist(), cars.class_id.tolist(), cars.tracker_id.tolist()) == ([0, 8], [1, 1], [7, 5])
    assert cars.confidence == pytest.approx([0.9, 0.7])
    assert theirs.xyxy.flags.writeable
    assert (len(found[:0].to_supervision()), found.to_supervision().tracker_id) == (0, None)
