import numpy as np
import pytest

from lookonce.data.augment import Augmentation
from lookonce.data.mosaic import Example, example
from tests.samples import objects


def scene(tile):
    """A white box off the centre. Its class and the hints under it give the tile's number."""
    pixels, hints = np.zeros((192, 256, 3), np.uint8), np.full((24, 32, 1), -1, np.int8)
    pixels[32:128, 48:144], hints[4:16, 6:18] = 255, tile + 1
    return Example(pixels, objects((48, 32, 144, 128, tile)), hints)


@pytest.mark.parametrize(
    ("limits", "classes"),
    [(None, {0}), (Augmentation(exposure=1), {0}), (Augmentation(exposure=1, mosaic=1), {0, 1, 2, 3})],
)
def test_labels_and_hints_follow_the_pixels(limits, classes):
    seen, agreement = set(), []
    for seed in range(30):
        pixels, found, hints = example(scene, limits, np.random.default_rng(seed))
        drawn = np.zeros((192, 256), int)
        for (x1, y1, x2, y2), class_id in zip(found.boxes.round().astype(int), found.class_ids, strict=True):
            drawn[y1:y2, x1:x2] = class_id + 1
        assert ((pixels[..., 0] > 190) == (drawn > 0)).mean() > 0.985
        agreement.append(hints[..., 0].clip(0) == drawn[8::16, 8::16])
        seen |= set(found.class_ids.tolist())
    assert seen == classes
    assert np.mean(agreement) > 0.985


def test_padding_has_no_hints():
    pixels, _, hints = example(scene, Augmentation(zoom=1, aspect=1, shift=0.4), np.random.default_rng(3))
    padding = (pixels[8::16, 8::16] == 128).all(-1)
    assert padding.any()
    assert np.array_equal(hints[..., 0] == 0, padding)
