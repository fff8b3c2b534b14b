import json
import pickle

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
