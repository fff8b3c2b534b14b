"""`lookonce.compare`: several models on the same pictures and the same classes."""

import logging
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from lookonce import cost
from lookonce.catalogue import summary
from lookonce.data.dataset import Dataset, Sample
from lookonce.data.reading import load_dataset
from lookonce.data.splits import scoring_samples, scoring_split
from lookonce.errors import LookonceError
from lookonce.evaluation.bootstrap import LETTERS, Difference, Pair, paired_differences, picture_groups
from lookonce.evaluation.logged_warnings import collecting_warnings
from lookonce.evaluation.pages import new_report_path, write_page
from lookonce.evaluation.provenance import describe
from lookonce.evaluation.record import Record
from lookonce.evaluation.scores import ClassScore, Scores
from lookonce.evaluation.scoring import (
    SCORING_CONF,
    check_metric,
    detect_all,
    match_classes,
    model_name,
    of_classes,
    score_results,
    unreadable_in,
)
from lookonce.files import PathLike
from lookonce.inference.detector import Detector
from lookonce.inference.loading import load
from lookonce.team import ALONE, Team

log = logging.getLogger(__name__)

_TIMED_PICTURES, _LEAST_TIMED, _TIMING_SECONDS = 15, 3, 2.0  # the seconds are for each model


@dataclass(frozen=True)
class ModelResult:
    letter: str
    name: str
    scores: Scores  # on the classes that all the models know
    other_classes: dict[str, ClassScore]  # those of the data that it knows and another model does not
    milliseconds: float  # from one picture's file to its boxes
    gflops: float | None  # for that picture; unknown for another maker's model
    engine: str
    summary: str
    source: str  # sentences on what these pictures are to this model
    trained_on_scored: int  # scored pictures that it trained on


@dataclass(frozen=True)
class Comparison:
    models: list[ModelResult]
    pairs: list[Pair]  # of each model with each later one

    @property
    def other_classes(self) -> dict[str, int]:
        """Those that only some models know, each with its number of labels."""
        return {name: each.boxes for model in self.models for name, each in model.other_classes.items()}

    @property
    def with_first(self) -> list[Pair]:
        return self.pairs[: len(self.models) - 1]

    @property
    def verdicts(self) -> list[str]:
        return [pair.verdict for pair in self.pairs] + [
            f"The comparison is not fair: {model.letter} trained on {model.trained_on_scored:,} of these pictures."
            for model in self.models
            if model.trained_on_scored
        ]

    def to_dict(self) -> dict[str, Any]:
        def fields(difference: Difference) -> dict[str, Any]:
            return difference._asdict() | {"significant": difference.significant}

        pairs = [
            {"first": pair.first, "second": pair.second, **fields(pair.overall)}
            | {"per_class": {name: fields(each) for name, each in pair.per_class.items()}}
            for pair in self.pairs
        ]
        return {"models": [asdict(model) for model in self.models], "pairs": pairs}


def compare(
    models: Sequence[Detector | PathLike],
    data: Dataset | PathLike,
    *,
    names: Sequence[str] | None = None,
    split: str | None = None,
    metric: str = "coco",
    conf: float = SCORING_CONF,
    include_unlabelled: bool = False,
    out: PathLike | None = None,
    team: Team = ALONE,
) -> Comparison:
    """Score the models as `evaluate` does, on the pictures that none trained on and the classes that all know."""
    check_metric(metric)
    if isinstance(models, str | Path | Detector) or not 2 <= len(models) <= len(LETTERS):
        raise LookonceError(f"a comparison takes from 2 to {len(LETTERS)} models")
    if names is not None and len(names) != len(models):
        raise LookonceError(f"there are {len(names)} names for {len(models)} models")
    started = time.monotonic()
    with collecting_warnings() as warnings:
        dataset = load_dataset(data, include_unlabelled=include_unlabelled)
        detectors = [each if isinstance(each, Detector) else load(each) for each in models]
        names = names or list(map(model_name, models))
        split_name = dataset.split_called(split or scoring_split(dataset))
        comparison = _compare(detectors, names, dataset, split, split_name, metric, conf, team)
    if out is not None and team.is_main:
        engines = "; ".join(dict.fromkeys(model.engine for model in comparison.models))
        record = Record(" against ".join(names), dataset, split_name, engines, time.monotonic() - started, warnings)
        path = new_report_path(out)
        write_page(
            path,
            "comparison.html.jinja",
            comparison.to_dict(),
            _table(comparison),
            comparison=comparison,
            record=record,
        )
        log.info("Report: %s", path)
    return comparison


def _compare(
    detectors: list[Detector],
    names: Sequence[str],
    dataset: Dataset,
    split: str | None,
    split_name: str,
    metric: str,
    conf: float,
    team: Team,
) -> Comparison:
    to_data = [match_classes(d.classes, dataset.classes, name) for d, name in zip(detectors, names, strict=True)]
    shared = reduce(np.intersect1d, [each[each >= 0] for each in to_data])
    if not len(shared):
        raise LookonceError("no class of the data is known to all the models, so they cannot be compared")
    samples, lost = _fair_samples(dataset, split, detectors), unreadable_in(dataset, split_name)
    own = [detect_all(d, samples, dataset, ids, conf, lost, team) for d, ids in zip(detectors, to_data, strict=True)]
    own = [[result for result in results if result[0].image not in lost] for results in own]
    common = [of_classes(results, shared) for results in own]
    scores = [score_results(results, dataset, metric, lost) for results in common]
    samples = [sample for sample, _ in common[0]]
    milliseconds, models = _time_calls(detectors, samples), []
    for index, detector in enumerate(detectors):
        spec, size, others = detector.spec, samples[0].size, {}
        if np.count_nonzero(to_data[index] >= 0) > len(shared):
            all_known = score_results(own[index], dataset, metric, lost).per_class
            others = {name: each for name, each in all_known.items() if each.class_id not in shared}
        source = describe(split_name, samples, spec, dataset, chose_checkpoint=False)
        gflops = cost.passes(spec, size) * cost.gflops(spec) if spec.layers else None
        models.append(
            ModelResult(
                LETTERS[index], names[index], scores[index], others, milliseconds[index], gflops,
                str(detector.engine), summary(spec, size), source.text, source.seen,
            )
        )  # fmt: skip
    return Comparison(models, paired_differences(common, scores, picture_groups(samples)))


def _fair_samples(dataset: Dataset, split: str | None, detectors: list[Detector]) -> list[Sample]:
    """Those that `val` would score for a model that had trained on everything that any of them did."""
    records = [each.spec.trained_on for each in detectors]
    if all(record is None for record in records):
        return scoring_samples(dataset, split, None)
    samples = scoring_samples(dataset, split, {key for record in records for key in record or ()})
    if None in records:  # such a model may have trained on all that training would not hold out
        held_out = set(scoring_samples(dataset, split, None))
        samples = [sample for sample in samples if sample in held_out]
    return samples


def _time_calls(detectors: list[Detector], samples: list[Sample]) -> list[float]:
    """Each model's median milliseconds for a picture. They take turns, so that a busy moment slows all alike."""
    for detector in detectors:  # the first call may compile the network
        detector(samples[0].image)
    seconds: list[list[float]] = []
    while len(seconds) < _LEAST_TIMED or (
        len(seconds) < _TIMED_PICTURES and np.sum(seconds) < _TIMING_SECONDS * len(detectors)
    ):
        image, times = samples[len(seconds) % len(samples)].image, [time.perf_counter()]
        for detector in detectors:
            detector(image)
            times.append(time.perf_counter())
        seconds.append(np.diff(times).tolist())
    return (1000 * np.median(seconds, 0)).tolist()


def _table(comparison: Comparison) -> list[tuple[object, ...]]:
    return [("model", "name", "class", "boxes", "ap", "ap50")] + [
        (model.letter, model.name, name, each.boxes, each.ap, each.ap50)
        for model in comparison.models
        for name, each in (model.scores.per_class | model.other_classes).items()
    ]
