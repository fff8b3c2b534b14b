from dataclasses import replace
from pathlib import Path

import numpy as np

import lookonce
from lookonce.data.dataset import Sample
from lookonce.tiling import Tiling
from lookonce.training.targets import targets_of
from tests.samples import dense_spec, objects, picture, write


def test_a_tiled_models_targets_are_counted_at_the_scale_of_its_tiles():
    crowd = [(100 + 16 * column, 100 + 16 * row) for column in range(10) for row in range(10)]
    picture("d/a.jpg", (2400, 1600))
    write("d/a.txt", "".join(f"0 {x / 2400} {y / 1600} {14 / 2400} {14 / 1600}\n" for x, y in crowd))
    assert lookonce.show("d", "base").notes[0] == "Every label gets a target."


def test_targets_in_tiles_lie_on_their_labels():
    spec = replace(dense_spec(), tiling=Tiling((256,), 8))
    labels = objects((200, 70, 204, 74, 0), (9, 9, 15, 15, 1), (200, 70, 204, 74, 1, True), (120, 100, 140, 120, 0))
    full, empty = targets_of([Sample(Path(), (256, 128), each) for each in (labels, objects())], spec)
    assert sorted(full.labels) == [0, 1, 3] and not len(empty.labels)
    assert np.array_equal(full.boxes, labels.boxes[full.labels])
    assert full.cells[full.labels == 1].tolist() == [[8, 8, 16, 16]]
