import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import lookonce
from lookonce.evaluation import coco
from lookonce.evaluation.scores import score
from tests.samples import coco_json, detections, label_text, objects, picture, write

CLASSES = ("a", "b", "c")


def evaluated(reference, results):
    evaluation = COCOeval(reference, reference.loadRes(results), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return evaluation


def guesses_at(samples, classes):
    """Detections near the labels, with many equal scores."""
    rng = np.random.default_rng(0)
    return [
        detections(
            *[
                (*(box + rng.normal(0, 0.06, 4) * np.tile(box[2:] - box[:2], 2)), class_id, rng.integers(1, 9) / 9)
                for box, class_id in zip(sample.objects.boxes, sample.objects.class_ids, strict=True)
            ],
            classes=classes,
        )
        for sample in samples
    ]


def by_pycocotools(truths, found, classes):
    """AP, AP50, and each labelled class's AP."""

    def records(index, each, values, key):
        rows = zip(each.boxes.tolist(), each.class_ids.tolist(), values.tolist(), strict=True)
        return [
            {"image_id": index, "category_id": c, "bbox": [x, y, r - x, b - y], "area": (r - x) * (b - y), key: value}
            for (x, y, r, b), c, value in rows
        ]

    labels = [row for index, each in enumerate(truths) for row in records(index, each, each.ignored, "iscrowd")]
    reference = COCO()
    reference.dataset = {
        "images": [{"id": index} for index in range(len(truths))],
        "categories": [{"id": index} for index in range(len(classes))],
        "annotations": [row | {"id": number} for number, row in enumerate(labels, 1)],
    }
    reference.createIndex()
    results = [row for index, each in enumerate(found) for row in records(index, each, each.scores, "score")]
    evaluation = evaluated(reference, results)
    per_class = evaluation.eval["precision"][..., 0, -1].mean((0, 1))
    return [*evaluation.stats[:2], *per_class[per_class >= 0]]


def assert_equals_pycocotools(truths, found, classes):
    scores = score(truths, found, classes)
    assert 0.02 < scores.ap < 0.9
    ours = [scores.ap, scores.ap50, *(each.ap for each in scores.per_class.values())]
    assert ours == pytest.approx(by_pycocotools(truths, found, classes), abs=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_coco_ap_equals_pycocotools_with_crowds_ties_and_too_many_boxes(seed):
    rng = np.random.default_rng(seed)
    truths, found = [], []
    for index in range(25):
        corner = rng.uniform(0, 300, (rng.integers(0, 9), 2))
        boxes = np.hstack([corner, corner + rng.uniform(30, 150, corner.shape)])
        rows = [(*box, rng.integers(2), *["crowd"] * (rng.random() < 0.1)) for box in boxes]
        guesses = [
            (*(row[:4] + rng.normal(0, 4, 4)), row[4] if rng.random() < 0.8 else 2, rng.integers(1, 30) / 30)
            for row in rows
            for _ in range(rng.integers(0, 3) if index else 90)
        ]
        truths.append(objects(*rows))
        found.append(detections(*guesses))
    assert_equals_pycocotools(truths, found, CLASSES)


def test_coco_ap_equals_pycocotools_on_real_detections(shared):
    samples = lookonce.load_dataset(shared / "data/coco128").splits["train"]
    detector = lookonce.load(shared / "darknet/models/yolo-fastest-1.1/yolo-fastest-1.1.weights")
    found = list(detector.stream([sample.image for sample in samples], conf=0.005))
    assert_equals_pycocotools([sample.objects for sample in samples], found, detector.classes)


def test_voc07_by_hand():
    """Three objects count. In score order: a hit, a difficult one, a repeat, a hit, and a miss.

    Precision is 1 up to recall 1/3, and 2/3 up to recall 2/3. So four levels get 1, three get 2/3, and four get 0.
    """
    truths = [
        objects((0, 0, 10, 10, 0), (20, 0, 30, 10, 0, "difficult")),
        objects((0, 0, 10, 10, 0), (50, 0, 60, 9, 0)),
    ]
    found = [
        detections((0, 0, 10, 10, 0, 0.9), (20, 0, 30, 10, 0, 0.8), (0, 0, 10, 9, 0, 0.7)),
        detections((0, 0, 10, 20, 0, 0.6), (50, 0, 60, 20, 0, 0.5), (50, 0, 60, 9, 1, 0.4)),
    ]
    scores = score(truths, found, CLASSES, "voc07")
    assert scores.ap50 == pytest.approx((4 + 3 * 2 / 3) / 11)
    assert {name: each.boxes for name, each in scores.per_class.items()} == {"a": 3}


@pytest.mark.parametrize("metric", ["coco", "voc07"])
@pytest.mark.parametrize("count", [1, 1000])
def test_perfect_is_one_however_crowded_and_nothing_is_zero(metric, count):
    rows = [(x * 10, 0, x * 10 + 8, 8, 1) for x in range(count)]
    perfect = score([objects(*rows)], [detections(*[(*row, 0.5) for row in rows])], CLASSES, metric)
    nothing = score([objects(*rows)], [detections()], CLASSES, metric)
    assert (perfect.ap, perfect.ap50, nothing.ap, nothing.ap50) == pytest.approx((1, 1, 0, 0))


def test_a_real_coco_file_scores_as_in_pycocotools_at_every_object_size(shared):
    index = shared / "data/coco_val80/annotations/instances_val2017.json"
    dataset = lookonce.load_dataset(index)
    samples = dataset.splits["val"]
    found = guesses_at(samples, dataset.classes)
    results = [
        {"image_id": sample.image_id, "category_id": dataset.category_ids[c], "bbox": [x, y, r - x, b - y], "score": s}
        for sample, each in zip(samples, found, strict=True)
        for (x, y, r, b), c, s in zip(each.boxes.tolist(), each.class_ids, each.scores.tolist(), strict=True)
    ]
    truths = [sample.objects for sample in samples]
    ours = list(map(np.nanmean, coco.average_precision(truths, found, 80, 100)))
    assert ours == pytest.approx(evaluated(COCO(index), results).stats[[0, 3, 4, 5]], abs=1e-9)


@pytest.mark.parametrize("metric", ["coco", "voc07"])
def test_one_data_set_gives_the_same_boxes_and_ap_in_every_format(metric):
    rng, scenes = np.random.default_rng(0), {}
    for index in range(12):
        corners = rng.integers(0, 25, (index % 4, 2)).tolist()
        scenes[f"{index:02}"] = [(CLASSES[(index + x) % 3], x, y, x + 20 + index, y + 15) for x, y in corners]
    for suffix in ("txt", "xml", "json", "coco"):
        for stem, rows in scenes.items():
            picture(f"{suffix}/{stem}.jpg")
            if suffix != "coco":
                write(f"{suffix}/{stem}.{suffix}", label_text(suffix, rows, CLASSES))
    write("txt/classes.txt", "\n".join(CLASSES))
    ids = dict(zip(CLASSES, (2, 17, 90), strict=True))
    listed = {f"{stem}.jpg": [(ids[name], *box) for name, *box in rows] for stem, rows in scenes.items()}
    write("coco/labels.json", coco_json(listed, zip(ids.values(), CLASSES, strict=True)))

    datasets = [lookonce.load_dataset(folder) for folder in ("coco", "txt", "xml", "json")]
    found = guesses_at(datasets[0].splits["train"], CLASSES)
    results = []
    for dataset in datasets:
        truths = [sample.objects for sample in dataset.splits["train"]]
        expected = [row[1:] for rows in scenes.values() for row in rows]
        assert np.concatenate([each.boxes for each in truths]) == pytest.approx(np.array(expected), abs=1e-5)
        results.append(score(truths, found, dataset.classes, metric))
    assert 0.2 < results[0].ap < 0.9
    assert [each.per_class for each in results] == [results[0].per_class] * 4
