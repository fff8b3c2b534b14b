"""Reports of labels and detections that a test lists."""

import re
from dataclasses import replace
from html import unescape
from pathlib import Path

from lookonce.data.dataset import Dataset, Sample
from lookonce.evaluation.outcomes import Outcome
from lookonce.evaluation.record import Record, Training
from lookonce.evaluation.report import write_report
from lookonce.evaluation.scores import score
from tests.samples import dense_spec, detections, objects, picture

CLASSES = ("a", "b", "c")


def box(x, class_id, *rest, side=10):
    return x, 0, x + side, side, class_id, *rest


def result(labels, found, path=Path("a.jpg"), size=(1000, 1000)):
    return Sample(path, size, objects(*labels)), detections(*found)


def outcome(labels, found):
    return Outcome.of(*result(labels, found))


def scores_of(results):
    return score([sample.objects for sample, _ in results], [found for _, found in results], CLASSES)


def page_text(path):
    page = re.sub("<style>.*</style>", "", Path(path).read_text("utf-8"), flags=re.S)
    return " ".join(unescape(re.sub("<[^>]*>", "", page)).split())


def report_text(pictures, classes=CLASSES, history=(), *, size=(200, 20), spec=None, trained=None, **changes):
    """`pictures` are pairs of labels and detections. The model's classes are `classes`, and the data's a, b and c.

    A run has a `history`. It learned from one picture with the labels `trained`, by default those of all `pictures`.
    """
    results = [result(*each, picture(f"d/{n}.png", size, seed=n), size) for n, each in enumerate(pictures)]
    path = results[0][0].image
    labels = [label for each, _ in pictures for label in each] if trained is None else trained
    training = Training(Path("my run"), {"train": [result(labels, [], path, size)[0]]}, history, {}, False)
    dataset = Dataset("YOLO", CLASSES, {"val": [sample for sample, _ in results]}, [], path=Path("d"))
    record = Record("name", dataset, "val", "cpu", 400, training=training if history else None)
    spec = spec or dense_spec(len(classes)).with_classes(classes)
    write_report(Path("report.html"), spec, results, replace(scores_of(results), **changes), record)
    return page_text("report.html")
