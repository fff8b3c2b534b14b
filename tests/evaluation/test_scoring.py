from dataclasses import astuple, replace

import pytest

import lookonce
from lookonce.data.dataset import Objects
from lookonce.errors import LookonceError


@pytest.fixture(scope="module")
def dataset(shapes):
    return lookonce.load_dataset(shapes)


def test_classes_are_matched_by_name(trained, dataset):
    flipped = [
        replace(s, objects=Objects(s.objects.boxes, 2 - s.objects.class_ids, s.objects.ignored))
        for s in dataset.splits["val"]
    ]
    reordered = replace(dataset, classes=dataset.classes[::-1], splits={"val": flipped})
    first, second = (lookonce.evaluate(trained.model, data).per_class for data in (reordered, dataset))
    assert {name: astuple(each)[:3] for name, each in first.items()} == {n: astuple(e)[:3] for n, e in second.items()}


def test_what_does_not_match_is_said_and_left_out(trained, dataset, caplog):
    scores = lookonce.evaluate(trained.model, replace(dataset, classes=("Circle", "blob", "triangle")))
    assert list(scores.per_class) == ["Circle", "triangle"]
    assert "square" in caplog.text
    assert "blob" in caplog.text
    with pytest.raises(LookonceError, match="no class of the model"):
        lookonce.evaluate(trained.model, replace(dataset, classes=("x", "y", "z")))
