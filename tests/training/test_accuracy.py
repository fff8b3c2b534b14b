"""Seeded runs of a fixed length on real pictures. A change that costs accuracy fails here.

Each floor is about 0.02 under the run's AP (0.50:0.95). Raise it when training gets better.
"""

import pytest

import lookonce


@pytest.mark.parametrize(
    ("model", "data", "epochs", "floor"),
    [("base", "aquarium", 4, 0.199), ("nano", "bccd", 12, 0.541)],
)
def test_accuracy_holds(shared, backbone, model, data, epochs, floor):
    options = {"epochs": epochs, "size": 256, "seed": 0, "device": "cpu", "precision": "float32", "progress": False}
    assert lookonce.train(shared / "data" / data, model, **options).scores.ap > floor
