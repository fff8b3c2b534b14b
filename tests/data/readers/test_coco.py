import json
from pathlib import Path

import numpy as np
import pytest
from pycocotools import mask as coco_mask

from lookonce import load_dataset
from lookonce.errors import LookonceError
from tests.samples import coco_json, picture, write

BOX = (10, 5, 30, 25)
PETS = [(70, "dog"), (3, "cat")]


def read(change=None, categories=PETS):
    file = json.loads(coco_json({"a.jpg": [(70, *BOX), (3, 0, 0, 50, 50, "crowd")], "b.jpg": []}, categories))
    if change:
        change(file)
    picture("d/a.jpg")
    picture("d/b.jpg")
    write("d/labels.json", json.dumps(file))
    return load_dataset("d")


def test_ids_crowds_and_areas_travel_with_the_data():
    dataset = read(lambda file: file["annotations"][0].update(area=123.5))
    first, second = dataset.splits["train"]
    assert (dataset.classes, dataset.category_ids) == (("cat", "dog"), (3, 70))
    assert (first.image_id, second.image_id, len(second.objects)) == (11, 12, 0)
    assert (first.objects.class_ids.tolist(), first.objects.ignored.tolist()) == ([1, 0], [False, True])
    assert first.objects.areas.tolist() == [123.5, 2500]
    assert first.objects[first.objects.ignored].areas.tolist() == [2500]


def test_numbers_may_be_written_as_text_or_with_a_point():
    def respell(file):
        file["images"][0].update(id="11", width="100", height=50.0)
        file["annotations"][0].update(category_id="70", bbox=["10", 5.0, 2e1, 20], iscrowd="0")
        file["annotations"][1].update(category_id=3.0, iscrowd=1.0)

    (sample,) = [sample for sample in read(respell).splits["train"] if sample.image_id == "11"]
    assert (sample.objects.boxes[0].tolist(), sample.objects.class_ids.tolist()) == (list(BOX), [1, 0])
    assert sample.objects.ignored.tolist() == [False, True]


@pytest.mark.parametrize(
    ("categories", "classes", "ids"),
    [
        ([(0, "pets", "none"), (3, "cat", "pets"), (70, "dog", "pets")], ("cat", "dog"), (3, 70)),
        ([(0, "cat", "none"), (3, "cat", "cat"), (70, "dog", "cat")], ("cat", "dog"), (3, 70)),
        ([(3, "pets", "none"), (70, "dog", "pets")], ("pets", "dog"), (3, 70)),
        (
            [(1, "person", "person"), (3, "cat"), (9, "cow"), (70, "dog")],
            ("person", "cat", "cow", "dog"),
            (1, 3, 9, 70),
        ),
        ([], ("3", "70"), (3, 70)),
    ],
)
def test_only_an_unused_parent_is_not_a_class(categories, classes, ids):
    dataset = read(categories=categories)
    assert (dataset.classes, dataset.category_ids) == (classes, ids)


@pytest.mark.parametrize(
    ("key", "change", "message"),
    [
        ("annotations", {"category_id": 5}, r"json:1 \(annotation 1\): category 5 is not among"),
        ("annotations", {"bbox": []}, r"\(annotation 1\): needs a bbox"),
        ("annotations", {"bbox": [1, 1, "inf", 1]}, r"\(annotation 1\): holds NaN or infinity"),
        ("annotations", {"bbox": "wide"}, r"not valid COCO JSON.*annotations\[0\].bbox"),
        ("images", {"id": 12}, "a.jpg and b.jpg the same id"),
        ("categories", {"id": 3}, "dog and cat the same id"),
    ],
)
def test_faults_name_their_record(key, change, message):
    with pytest.raises(LookonceError, match=message):
        read(lambda file: file[key][0].update(change))


@pytest.mark.parametrize("bbox", [None, [], [0, 0, 0, 0]])
@pytest.mark.parametrize("outline", [[[10, 5, 20, 9, 12, 20], [30, 25, 28, 20, 25, 22]], [10, 5, 30, 9, 12, 25]])
def test_an_outline_without_a_bbox_gives_its_enclosing_box(bbox, outline):
    dataset = read(lambda file: file["annotations"][0].update(bbox=bbox, segmentation=outline))
    assert dataset.splits["train"][0].objects.boxes[0].tolist() == list(BOX)


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("rows", [(5, 25), (0, 50), (49, 50)])
def test_a_mask_without_a_bbox_gives_the_box_that_pycocotools_does(rows, compressed):
    pixels = np.zeros((50, 100), np.uint8, order="F")
    pixels[slice(*rows), 10:70] = np.random.default_rng(0).random((rows[1] - rows[0], 60)) > 0.3
    encoded = coco_mask.encode(pixels)
    runs = np.diff([0, *np.flatnonzero(np.diff(pixels.ravel("F"))) + 1, pixels.size]).tolist()
    mask = {"size": [50, 100], "counts": encoded["counts"].decode() if compressed else runs}
    dataset = read(lambda file: file["annotations"][0].update(bbox=None, segmentation=mask))
    x, y, width, height = coco_mask.toBbox(encoded)
    assert dataset.splits["train"][0].objects.boxes[0].tolist() == [x, y, x + width, y + height]


def test_areas_shrink_with_their_picture():
    dataset = read(lambda file: file["images"][0].update(width=200, height=100))
    assert dataset.splits["train"][0].objects.areas.tolist() == [100, 625]


def test_what_has_no_partner_is_named_and_left_out():
    picture("d/c.jpg")
    dataset = read(
        lambda file: (file["annotations"][0].update(image_id=99), file["images"][1].update(file_name="x.jpg"))
    )
    assert [(sample.image.name, len(sample.objects)) for sample in dataset.splits["train"]] == [("a.jpg", 1)]
    assert sorted(problem.file.name for problem in dataset.problems) == ["b.jpg", "c.jpg", "labels.json", "x.jpg"]


def two_splits(val_categories):
    ids = {name: number for number, name in val_categories}
    for split, name in (("train", "1"), ("train", "2"), ("val", "1")):
        picture(f"d/{split}/{name}.jpg")
    write("d/annotations/train.json", coco_json({"1.jpg": [(3, *BOX)], "2.jpg": [(70, *BOX)]}, PETS))
    write("d/annotations/val.json", coco_json({"1.jpg": [(ids["cat"], *BOX)], "2.jpg": []}, val_categories))


def test_files_that_number_classes_differently_agree_by_name():
    two_splits([(1, "dog"), (2, "cat")])
    dataset = load_dataset("d")
    names = {k: [dataset.classes[s.objects.class_ids[0]] for s in split] for k, split in dataset.splits.items()}
    assert names == {"train": ["cat", "dog"], "val": ["cat"]}
    assert dict(zip(dataset.classes, dataset.category_ids, strict=True)) == {"dog": 1, "cat": 2}


def test_a_missing_picture_is_not_replaced_by_its_namesake_in_another_split():
    two_splits(PETS)
    dataset = load_dataset("d")
    assert [sample.image for sample in dataset.splits["val"]] == [Path("d/val/1.jpg")]
    assert [(problem.file.name, problem.lost_from) for problem in dataset.problems] == [("2.jpg", "val")]


def test_a_broken_file_does_not_make_its_split_vanish():
    two_splits(PETS)
    write("d/annotations/val.json", '{\n"images": [\n{"id": 1,}]}')
    with pytest.raises(LookonceError, match=r"val\.json:3: is not valid JSON"):
        load_dataset("d")


def test_two_files_for_the_same_pictures_need_a_choice():
    write("d/older.json", coco_json({"a.jpg": []}, PETS))
    with pytest.raises(LookonceError, match="name the one to use"):
        read()
    assert len(load_dataset("d/labels.json").splits["train"]) == 2
