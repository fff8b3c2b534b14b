"""Scoring a detector on a data set."""

import json
import logging
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from lookonce import names
from lookonce.data.copies import fingerprints
from lookonce.data.dataset import Dataset, Objects, Sample
from lookonce.data.reading import load_dataset
from lookonce.data.splits import scoring_samples, scoring_split
from lookonce.detections import Detections
from lookonce.errors import FileError, LookonceError
from lookonce.evaluation import coco, voc
from lookonce.files import PathLike, replacing, results_folder, unused
from lookonce.inference.detector import Detector
from lookonce.inference.loading import load
from lookonce.inference.saving import Names, coco_id, coco_results
from lookonce.spec import ModelSpec
from lookonce.team import ALONE, Team

log = logging.getLogger(__name__)

SCORING_CONF = 0.001
METRICS = ("coco", "voc07")


@dataclass(frozen=True)
class ClassScore:
    ap: float
    ap50: float
    boxes: int
    class_id: int


@dataclass(frozen=True)
class Scores:
    """Means over the classes that have labels, from 0 to 1. With "voc07", `ap50` is the VOC mAP and `ap` is COCO's."""

    ap: float
    ap50: float
    per_class: dict[str, ClassScore]
    metric: str
    images: int
    max_detections: int  # that COCO's AP scores for one class in one image
    unreadable: tuple[str, ...] = ()  # pictures that were left out
    by_size: dict[str, float | None] = field(default_factory=dict)  # AP of small, medium and large objects, if any

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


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
    if out is not None and team.leads:
        from lookonce.evaluation.report import REPORT_FILE, REPORT_PARTNERS, write_report

        report = unused(results_folder(out, "val") / REPORT_FILE, REPORT_PARTNERS)
        naming = Names()
        ids = (coco_id(naming(sample.image)) if sample.image_id is None else sample.image_id for sample in samples)
        rows = [row for pair in zip(found, ids, strict=True) for row in coco_results(*pair, dataset.category_ids)]
        with replacing(unused(report.with_name("coco-results.json"))) as draft:
            draft.write_text(json.dumps(rows))
        results = [(replace(s, objects=truth), each) for s, truth, each in zip(samples, truths, found, strict=True)]
        write_report(report, detector.spec, results, scores, _provenance(name, samples, detector.spec))
        log.info("Report: %s", report)
    return scores


def score(truths: list[Objects], found: list[Detections], classes: tuple[str, ...], metric: str = "coco") -> Scores:
    """`truths` and `found` have one item for each picture, and share their class ids."""
    if not any((~objects.ignored).any() for objects in truths):
        raise LookonceError("the pictures to be scored have no boxes of the model's classes")
    counts = np.bincount(np.concatenate([each.class_ids[~each.ignored] for each in truths]), minlength=len(classes))
    cap = coco.detection_cap(truths)
    by_iou, *sized = coco.average_precision(truths, found, len(classes), cap)
    tables = zip(coco.SIZES[1:], sized, strict=True)
    by_size = {size: None if np.isnan(table).all() else float(np.nanmean(table)) for size, table in tables}
    ap = by_iou.mean(1)
    ap50 = voc.average_precision(truths, found, len(classes)) if metric == "voc07" else by_iou[:, 0]
    per_class = {}
    for index in np.flatnonzero(counts):
        name = classes[index] if classes.count(classes[index]) == 1 else f"{classes[index]} ({index})"
        per_class[name] = ClassScore(float(ap[index]), float(ap50[index]), int(counts[index]), int(index))
    means = float(ap[counts > 0].mean()), float(ap50[counts > 0].mean())
    return Scores(*means, per_class, metric, len(truths), cap, by_size=by_size)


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


def _provenance(split: str, samples: list[Sample], spec: ModelSpec) -> str:
    if seen := len(set(fingerprints(samples)).intersection(spec.trained_on)) if spec.trained_on else 0:
        return f"They are from the {split} split, and the model trained on {seen:,} of them, so the figures flatter it."
    chose = " If they also chose the checkpoint in training, the figures are a little high."
    return f"They are from the {split} split." + chose * (split != "test")


def _few(classes: list[str]) -> str:
    return ", ".join(classes[:10]) + (f" and {len(classes) - 10} more" if len(classes) > 10 else "")
