import numpy as np
import pytest

from lookonce.data.augment import NO_AUGMENTATION, Augmentation
from lookonce.data.windows import Example, Windows
from tests.samples import objects


def scene(tile):
    """A white box off the centre. Its class and the teacher's features under it give the tile's number."""
    pixels, features = np.zeros((192, 256, 3), np.uint8), np.full((24, 32, 1), -1, np.int8)
    pixels[32:128, 48:144], features[4:16, 6:18] = 255, tile + 1
    return Example(pixels, objects((48, 32, 144, 128, tile)), features)


def examples(windows, draw, count):
    return [windows.example(draw, np.random.default_rng(seed)) for seed in range(count)]


@pytest.mark.parametrize(("size", "parts"), [((256, 192), False), ((160, 160), True)])
@pytest.mark.parametrize(
    ("augmentation", "classes"),
    [(NO_AUGMENTATION, {0}), (Augmentation(exposure=1), {0}), (Augmentation(exposure=1, mosaic=1), {0, 1, 2, 3})],
)
def test_labels_and_features_follow_the_pixels(size, parts, augmentation, classes):
    seen, agreement = set(), []
    for pixels, found, features, _ in examples(Windows(size, augmentation, parts), scene, 30):
        drawn = np.zeros(size[::-1], int)
        for (x1, y1, x2, y2), class_id in zip(found.boxes.round().astype(int), found.class_ids, strict=True):
            drawn[y1:y2, x1:x2] = class_id + 1
        assert ((pixels[..., 0] > 190) == (drawn > 0)).mean() > 0.985
        agreement.append(features[..., 0].clip(0) == drawn[8::16, 8::16])
        seen |= set(found.class_ids.tolist())
    assert seen == classes
    assert np.mean(agreement) > 0.98


def test_padding_has_no_features():
    windows = Windows((256, 192), Augmentation(zoom=1, aspect=1, shift=0.4, exposure=1))
    pixels, _, features, _ = windows.example(scene, np.random.default_rng(3))
    padding = (pixels[8::16, 8::16] == 128).all(-1)
    assert padding.any()
    assert np.array_equal(features[..., 0] == 0, padding)


def test_most_parts_hold_an_object_whole_and_a_rare_class_gets_its_share():
    common = [(x, 100, x + 20, 120, 0) for x in range(100, 1900, 200)]
    picture = Example(np.zeros((2000, 2000, 1), np.uint8), objects(*common, (1980, 1980, 2000, 2000, 1)))
    windows = Windows((128, 128), Augmentation(zoom=1, aspect=1), True, np.array([1, 9]))
    found = [each.objects for each in examples(windows, lambda _: picture, 300)]
    whole = [each.class_ids[(each.boxes[:, 2:] - each.boxes[:, :2]).min(1) > 19.9].tolist() for each in found]
    assert [whole.count(ids) / 300 for ids in ([], [0], [1])] == pytest.approx([0.2, 0.4, 0.4], abs=0.08)


def test_a_huge_object_is_learned_at_the_level_where_it_fits_and_tiny_ones_are_ignored_there():
    labels = objects((100, 100, 700, 700, 0), (400, 400, 420, 420, 1))
    picture = Example(np.zeros((800, 800, 3), np.uint8), labels, levels=(1, 0.125))
    learned = set()
    for _, found, *_ in examples(Windows((128, 128), NO_AUGMENTATION, True), lambda _: picture, 40):
        found = found[~found.ignored]
        learned |= set(
            zip(found.class_ids.tolist(), np.rint(found.boxes[:, 2] - found.boxes[:, 0]).tolist(), strict=True)
        )
    assert {(0, 75), (1, 20)} <= learned
    assert not {(0, 128), (1, 2), (1, 3)} & learned
