from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

import lookonce
from lookonce.checkpoint import read_checkpoint
from lookonce.data.dataset import Sample
from lookonce.data.mirroring import directed_classes, pictures_to_examine
from lookonce.images import read_image
from tests.samples import objects, write

ARROW = np.array([(-1, -0.3), (0.2, -0.3), (0.2, -1), (1, 0), (0.2, 1), (0.2, 0.3), (-1, 0.3)])


def draw_arrows(counts, class_of=lambda points_right: points_right):
    """Two arrows a picture, in any colour. One whose class is None has no label."""
    rng = np.random.default_rng(0)
    for split, count in counts.items():
        for index in range(count):
            picture, rows = Image.fromarray(rng.integers(0, 100, (4, 4, 3), np.uint8)).resize((128, 128), 2), ""
            for y in (32, 96):
                right, centre, half = int(rng.integers(2)), [rng.uniform(32, 96), y], rng.uniform([18, 12], [30, 24])
                corners = ARROW * half * [2 * right - 1, 1] + centre
                ImageDraw.Draw(picture).polygon(corners.ravel().tolist(), tuple(rng.integers(120, 256, 3).tolist()))
                if class_of(right) is not None:
                    rows += " ".join(map(str, [class_of(right), *np.divide(centre, 128), *half / 64])) + "\n"
            picture.save(write(f"arrows/{split}/{index}.txt", rows).with_suffix(".png"))
    return Path("arrows")


def directed(data, classes=None):
    dataset = lookonce.load_dataset(data)
    pictures = [(read_image(sample.image), sample.objects) for sample in pictures_to_examine(dataset.splits["train"])]
    return directed_classes(pictures, classes or dataset.classes)


@pytest.mark.parametrize(
    ("class_of", "expected"),
    [(lambda right: right, ["0", "1"]), (lambda right: 0 if right else None, ["0"]), (lambda right: 0, [])],
    ids=["a class for each way", "only one way is labelled", "one class for both ways"],
)
def test_a_direction_is_seen_in_the_objects(class_of, expected):
    assert directed(draw_arrows({"train": 20}, class_of)) == expected


def test_each_of_many_classes_is_examined():
    samples = [Sample(Path(), (64, 64), objects((0, 0, 9, 9, index % 60))) for index in range(1200)]
    assert np.bincount([sample.objects.class_ids[0] for sample in pictures_to_examine(samples)]).min() == 8


def test_a_direction_is_seen_in_the_name(shapes):
    assert directed(shapes, ("leftHand", "copyright", "glove_RIGHT")) == ["leftHand", "glove_RIGHT"]


@pytest.mark.parametrize("name", ["aquarium", "bccd", "coco128"])
def test_ordinary_photos_are_mirrored(shared, name):
    assert directed(shared / "data" / name) == []


@pytest.mark.parametrize("model", ["nano", "base"])
def test_left_and_right_arrows_are_learned_by_default(model, backbone):
    data = draw_arrows({"train": 48, "val": 16})
    assert lookonce.train(data, model, epochs=30, size=128, progress=False).scores.ap50 >= 0.95


def test_the_switch_overrides_the_choice(small_cfg):
    def weights(**options):
        run = lookonce.train("arrows", small_cfg, epochs=1, progress=False, **options)
        return read_checkpoint(run.last).tensors["layers.0.conv.weight"].tolist()

    draw_arrows({"train": 20, "val": 4})
    assert weights() == weights(mirror=False) != weights(mirror=True)
    assert weights(augment=False) != weights(augment=False, mirror=True)
