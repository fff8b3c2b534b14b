import json

import pytest

from lookonce import load_dataset
from lookonce.errors import LookonceError
from tests.samples import first_boxes, label_studio_task, picture, write

CAT = ("cat", 10, 5, 30, 25)
PLACE = {"x": 10, "y": 10, "width": 20, "height": 40}


def read(*tasks):
    picture("d/a.jpg")
    write("d/export.json", json.dumps(tasks))
    return load_dataset("d")


@pytest.mark.parametrize(
    "results",
    [
        # 20 by 20 pixels, turned about its first corner, on a picture that is not square.
        [{"value": PLACE | {"x": 30, "rotation": 90, "rectanglelabels": ["cat"]}}],
        [{"value": {"points": [[10, 20], [30, 10], [20, 50]], "polygonlabels": ["cat"]}}],
        [{"value": {"x": 20, "y": 30, "radiusX": 10, "radiusY": 20, "rotation": 30, "ellipselabels": ["cat"]}}],
        [{"type": "rectangle", "from_name": "cat", "value": PLACE}],
        [
            {"id": "r", "type": "rectangle", "from_name": "box", "value": PLACE},
            {"id": "r", "type": "labels", "value": PLACE | {"labels": ["cat"]}},
            {"id": "r", "type": "textarea", "value": PLACE | {"text": ["asleep"]}},
            {"id": "c", "type": "choices", "value": {"choices": ["indoors"]}},
            {"type": "relation", "from_id": "r", "to_id": "r"},
        ],
    ],
)
def test_regions_become_boxes(results):
    dataset = read(label_studio_task("a.jpg", results))
    assert (first_boxes(dataset), dataset.problems) == ([CAT], [])


def test_json_min_is_read_too():
    region = PLACE | {"rectanglelabels": ["cat"], "original_width": 100, "original_height": 50}
    assert first_boxes(read({"image": "/data/upload/1/a.jpg", "id": 1, "label": [region], "annotation_id": 4})) == [CAT]


@pytest.mark.parametrize(
    "address", ["s3://bucket/x/a.jpg", "https://example.com/a.jpg?key=1.png", "/data/upload/2/00ff00ff-a.jpg"]
)
def test_an_address_leads_to_the_local_picture(address):
    assert first_boxes(read(label_studio_task(address, [CAT]))) == [CAT]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"ground_truth": True}, {}),
        ({"updated_at": "2024-02"}, {"updated_at": "2024-01"}),
        ({}, {"was_cancelled": True}),
    ],
)
def test_one_annotation_of_several_is_used(first, second):
    task = label_studio_task("a.jpg", [CAT])
    other = label_studio_task("a.jpg", [("dog", 0, 0, 9, 9)])["annotations"]
    task |= {"annotations": [task["annotations"][0] | first, other[0] | second], "predictions": other}
    assert first_boxes(read(task)) == [CAT]


def test_a_task_that_is_not_labelled_is_not_background():
    picture("d/b.jpg")
    dataset = read(label_studio_task("a.jpg", [CAT]), {"id": 8, "data": {"image": "b.jpg"}, "annotations": []})
    assert (len(dataset.splits["train"]), dataset.problems[0].item) == (1, "task 8")


def test_regions_without_a_box_or_a_label_are_named():
    results = {"x": 5, "y": 5, "width": 1, "keypointlabels": ["eye"]}, {"rle": [0], "brushlabels": ["cat"]}, PLACE
    dataset = read(label_studio_task("a.jpg", [CAT, *({"value": value} for value in results)]))
    assert (first_boxes(dataset), len(dataset.problems)) == ([CAT], 3)


@pytest.mark.parametrize(
    ("task", "message"),
    [
        (label_studio_task("clip.mp4", [CAT]), "task 7 should name one picture"),
        (label_studio_task("a.jpg", [{"value": PLACE | {"x": "left"}}]), r"in task 7, Expected float.* at x"),
    ],
)
def test_faults_name_their_task(task, message):
    with pytest.raises(LookonceError, match=message):
        read(task)
