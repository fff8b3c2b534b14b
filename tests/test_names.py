import pytest

from lookonce.names import match


@pytest.mark.parametrize(
    ("wanted", "known", "pairs"),
    [
        (["Dining_Table", "cat"], ["cat", "dog", "diningtable"], {0: 2, 1: 0}),
        (["motorbike", "tv monitor", "sofa"], ["couch", "tv", "motorcycle"], {0: 2, 1: 1, 2: 0}),
        (["car", "Car"], ["Car", "car"], {0: 1, 1: 0}),
        (["0", "1"], ["cat", "dog", "cow"], {0: 0, 1: 1}),
        (["0", "1", "2"], ["2", "0", "1"], {0: 1, 1: 2, 2: 0}),
        (["cat"], ["dog"], {}),
    ],
)
def test_classes_match(wanted, known, pairs):
    assert match(wanted, known) == pairs
