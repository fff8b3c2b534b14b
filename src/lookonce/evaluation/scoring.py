"""Scoring a detector on a data set."""

import json
import logging
import time
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from lookonce import names
from lookonce.boxes import Ints
from lookonce.data.dataset import Dataset, Sample
from lookonce.data.reading import load_dataset
from lookonce.data.splits import scoring_samples, scoring_split
from lookonce.errors import FileError, LookonceError
from lookonce.evaluation import coco
from lookonce.evaluation.logged_warnings import collecting_warnings
from lookonce.evaluation.outcomes import Results
from lookonce.evaluation.record import Record, short_name
from lookonce.evaluation.scores import Scores, score
from lookonce.files import PathLike, replacing, unused
from lookonce.inference.detector import Detector
from lookonce.inference.loading import load
from lookonce.inference.saving import Names, coco_id, coco_results
from lookonce.team import ALONE, Team

log = logging.getLogger(__name__)

SCORING_CONF = 0.001
METRICS = ("coco", "voc07")


def evaluate(
    detector: Detector | PathLike,
    data: Dataset | PathLike,
    *,
    split: str | None = None,
    metric: str = "coco",
    conf: float = SCORING_CONF,
    include_unlabelled: bool = False,
    out: PathLike | None = None,
    name: str | None = None,
    team: Team = ALONE,
) -> Scores:
    """Score on `split`, or by default on the validation pictures.

    The folder `out` gets the detections, and a report that calls the model `name`.
    """
    check_metric(metric)
    started = time.monotonic()
    with collecting_warnings() as warnings:
        dataset = load_dataset(data, include_unlabelled=include_unlabelled)
        name = name or model_name(detector)
        detector = detector if isinstance(detector, Detector) else load(detector)
        to_data = match_classes(detector.classes, dataset.classes)
        samples = scoring_samples(dataset, split, detector.spec.trained_on)
        split = dataset.split_called(split or scoring_split(dataset))
        lost = unreadable_in(dataset, split)
        results = detect_all(detector, samples, dataset, to_data, conf, lost, team)
    scores = score_results(results, dataset, metric, lost)
    if scores.max_detections != coco.USUAL_CAP:
        log.info(
            "The data is crowded, so AP takes up to %d detections a class and picture, not 100.", scores.max_detections
        )
    if out is not None and team.is_main:
        from lookonce.evaluation.pages import new_report_path
        from lookonce.evaluation.report import write_report

        record = Record(name, dataset, split, str(detector.engine), time.monotonic() - started, warnings)
        report = new_report_path(out)
        _write_detections(unused(report.with_name("coco-results.json")), results, dataset)
        write_report(report, detector.spec, results, scores, record)
        log.info("Report: %s", report)
    return scores


def check_metric(metric: str) -> None:
    if metric not in METRICS:
        raise LookonceError(f"metric {metric} should be {' or '.join(METRICS)}")


def model_name(model: Detector | PathLike) -> str:
    return model.spec.name if isinstance(model, Detector) else short_name(Path(model))


def unreadable_in(dataset: Dataset, split: str) -> dict[Path, None]:
    """The pictures that reading the data left out of that split, as an ordered set."""
    return {problem.file: None for problem in dataset.problems if problem.lost_from == split}


def detect_all(
    detector: Detector,
    samples: list[Sample],
    dataset: Dataset,
    to_data: Ints,
    conf: float,
    lost: dict[Path, None],
    team: Team,
) -> Results:
    """Labels and detections of the classes that `to_data` matches. A picture that cannot be decoded joins `lost`."""

    def leave_out(error: FileError) -> None:
        log.warning("%s; left out", error)
        lost[error.file] = None

    found = []
    images = (sample.image for sample in samples if sample.image not in lost)
    for each in detector.for_scoring().stream(images, conf, leave_out, team=team):
        shared = each[to_data[each.class_ids] >= 0]
        found.append(replace(shared, class_ids=to_data[shared.class_ids], classes=dataset.classes))
    return of_classes(list(zip((s for s in samples if s.image not in lost), found, strict=True)), to_data)


def of_classes(results: Results, class_ids: Ints) -> Results:
    """With only the labels and detections of those classes."""
    return [
        (
            replace(s, objects=s.objects[np.isin(s.objects.class_ids, class_ids)]),
            each[np.isin(each.class_ids, class_ids)],
        )
        for s, each in results
    ]


def score_results(results: Results, dataset: Dataset, metric: str, lost: Collection[Path]) -> Scores:
    scores = score([sample.objects for sample, _ in results], [found for _, found in results], dataset.classes, metric)
    return replace(scores, unreadable=tuple(map(str, lost)))


def _write_detections(path: Path, results: Results, dataset: Dataset) -> None:
    naming, rows = Names(), []
    for sample, found in results:
        image_id = coco_id(naming(sample.image)) if sample.image_id is None else sample.image_id
        rows += coco_results(found, image_id, dataset.category_ids)
    with replacing(path) as draft:
        draft.write_text(json.dumps(rows))


def match_classes(model: tuple[str, ...], data: tuple[str, ...], name: str = "the model") -> Ints:
    """The data's class for each of the model's, or -1."""
    pairs = names.match(model, data)
    if not pairs:
        raise LookonceError(f"no class of {name} ({names.listed(model)}) is in the data ({names.listed(data)})")
    if model != data and names.is_numbered(model) != names.is_numbered(data):
        log.info(
            "The %s classes have no names, so they match by index.", "data's" if names.is_numbered(data) else "model's"
        )
    if extra := [each for index, each in enumerate(model) if index not in pairs]:
        log.warning("Not scored, because the data does not have them: %s", names.listed(extra))
    if unknown := [each for index, each in enumerate(data) if index not in pairs.values()]:
        log.warning("Not scored, because %s does not have them: %s", name, names.listed(unknown))
    return np.array([pairs.get(index, -1) for index in range(len(model))])
