from pathlib import Path

import numpy as np

from lookonce.data import similarity
from lookonce.data.dataset import Sample
from tests.samples import objects


def test_copies_are_found_among_thousands_of_pictures(monkeypatch):
    rng = np.random.default_rng(0)
    originals = rng.normal(128, 30, (3000, 16, 16))
    pixels = np.concatenate([originals, originals + rng.normal(0, 2, originals.shape)]).clip(0, 255).astype(np.uint8)
    monkeypatch.setattr(similarity, "thumbnails", lambda paths: pixels)
    pairs = similarity.Similarity([Sample(Path(), (99, 99), objects((9, 9, 50, 50, 0)))] * 6000).near_copies()
    assert {tuple(sorted(pair)) for pair in pairs.tolist()} == {(index, index + 3000) for index in range(3000)}
