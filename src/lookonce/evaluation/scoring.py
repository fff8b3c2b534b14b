"""Scoring a detector on a data set."""

import json
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from lookonce import names
from lookonce.data.dataset import Dataset
from lookonce.data.reading import load_dataset
from lookonce.data.splits import scoring_samples, scoring_split
from lookonce.errors import FileError, LookonceError
from lookonce.evaluation import coco
from lookonce.evaluation.provenance import describe
from lookonce.evaluation.scores import Scores, score
from lookonce.files import PathLike, replacing, results_folder, unused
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
    team: Team = ALONE,
) -> Scores:
    """Score on `split`, or by default on the validation pictures. The folder `out` gets a report and the detections."""
    if metric not in METRICS:
        raise LookonceError(f"metric {metric} should be {' or '.join(METRICS)}")
    dataset = load_dataset(data, include_unlabelled=include_unlabelled)
    detector = detector if isinstance(detector, Detector) else load(detector)
    to_data = match_classes(detector.classes, dataset.classes)
    samples = scoring_samples(dataset, split, detector.spec.trained_on)

    name = dataset.split_called(split or scoring_split(dataset))
    lost: dict[Path, None] = {problem.file: None for problem in dataset.problems if problem.lost_from == name}

    def leave_out(error: FileError) -> None:
        log.warning("%s; left out", error)
        lost[error.file] = None

    found = []
    for each in detector.stream((sample.image for sample in samples), conf, leave_out, team=team):
        shared = each[to_data[each.class_ids] >= 0]
        found.append(replace(shared, class_ids=to_data[shared.class_ids], classes=dataset.classes))
    samples = [sample for sample in samples if sample.image not in lost]
    truths = [sample.objects[np.isin(sample.objects.class_ids, to_data)] for sample in samples]
    scores = replace(score(truths, found, dataset.classes, metric), unreadable=tuple(map(str, lost)))
    if scores.max_detections != coco.USUAL_CAP:
        log.info(
            "The data is crowded, so AP takes up to %d detections a class and picture, not 100.", scores.max_detections
        )
    if out is not None and team.is_main:
        from lookonce.evaluation.report import REPORT_FILE, REPORT_PARTNERS, write_report

        report = unused(results_folder(out, "val") / REPORT_FILE, REPORT_PARTNERS)
        naming = Names()
        ids = (coco_id(naming(sample.image)) if sample.image_id is None else sample.image_id for sample in samples)
        rows = [row for pair in zip(found, ids, strict=True) for row in coco_results(*pair, dataset.category_ids)]
        with replacing(unused(report.with_name("coco-results.json"))) as draft:
            draft.write_text(json.dumps(rows))
        results = [(replace(s, objects=truth), each) for s, truth, each in zip(samples, truths, found, strict=True)]
        source = describe(name, samples, detector.spec, dataset, chose_checkpoint=False)
        write_report(report, detector.spec, results, scores, source)
        log.info("Report: %s", report)
    return scores


def match_classes(model: tuple[str, ...], data: tuple[str, ...]) -> np.ndarray:
    """The data's class for each of the model's, or -1."""
    pairs = names.match(model, data)
    if not pairs:
        raise LookonceError(f"no class of the model ({_few(list(model))}) is in the data ({_few(list(data))})")
    if model != data and names.is_numbered(model) != names.is_numbered(data):
        log.info(
            "The %s classes have no names, so they match by index.", "data's" if names.is_numbered(data) else "model's"
        )
    if extra := [name for index, name in enumerate(model) if index not in pairs]:
        log.warning("Not scored, because the data does not have them: %s", _few(extra))
    if unknown := [name for index, name in enumerate(data) if index not in pairs.values()]:
        log.warning("Not scored, because the model does not have them: %s", _few(unknown))
    return np.array([pairs.get(index, -1) for index in range(len(model))])


def _few(classes: list[str]) -> str:
    return ", ".join(classes[:10]) + (f" and {len(classes) - 10} more" if len(classes) > 10 else "")
