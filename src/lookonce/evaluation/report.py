"""One self-contained page that says how good a model is, what to do next, and where it goes wrong."""

import logging
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lookonce.catalogue import summary
from lookonce.evaluation import charts
from lookonce.evaluation.advice import Evidence, next_steps
from lookonce.evaluation.gallery import make_gallery
from lookonce.evaluation.headline import Headline
from lookonce.evaluation.mistakes import Diagnosis, lost_ap
from lookonce.evaluation.outcomes import Outcome, Results, best_threshold, confusion, rates, rates_by_threshold
from lookonce.evaluation.pages import write_page
from lookonce.evaluation.provenance import describe
from lookonce.evaluation.record import Record
from lookonce.evaluation.scores import Scores
from lookonce.evaluation.suspects import find_suspects
from lookonce.spec import ModelSpec

log = logging.getLogger(__name__)

_MATRIX_CLASSES = 25
_NOT_LOSSES = "seconds", "step", "epoch", "ap", "ap50"


def write_report(path: Path, spec: ModelSpec, results: Results, scores: Scores, record: Record) -> None:
    """Write the page, with the scores beside it as JSON and CSV. Its next steps are logged too."""
    outcomes, classes, run = [Outcome.of(*result) for result in results], results[0][1].classes, record.training
    # A run's threshold was chosen on validation pictures, and is not chosen again on these.
    best = None if run else best_threshold(outcomes)
    conf, samples = best or spec.threshold, [sample for sample, _ in results]
    provenance = describe(
        record.split, samples, spec, record.dataset, chose_checkpoint=bool(run and run.chose_checkpoint)
    )
    pictures = list(map(Diagnosis.of, outcomes))
    headline = Headline.of(outcomes, conf, scores, spec.classes)
    suspects = find_suspects(pictures, conf, record.dataset)
    steps = next_steps(Evidence(spec, record, scores, outcomes, conf, headline, suspects, provenance))
    by_class = rates(outcomes, conf, len(classes))[1]
    rows = [(name, each, by_class[each.class_id]) for name, each in scores.per_class.items()]
    table = [(name, c.boxes, c.ap, c.ap50, *r) for name, c, r in rows]
    write_page(
        path,
        "report.html.jinja",
        scores.to_dict(),
        [("class", "boxes", "ap", "ap50", "precision", "recall"), *table],
        record=record,
        spec=spec,
        summary=summary(spec, samples[0].size),
        scores=scores,
        source=provenance.text,
        conf=conf,
        chosen_here=best is not None,
        headline=headline,
        steps=steps,
        lost=lost_ap(results, scores.max_detections),
        rows=rows,
        charts=[_by_threshold(outcomes, conf), *_curves(run.history if run else ())],
        matrix=_matrix(confusion(outcomes, conf, len(classes)), classes),
        gallery=make_gallery(pictures, suspects, conf),
        suspect_count=len(suspects),
    )
    for step in steps:
        log.info("Next step: %s", step)


def _by_threshold(outcomes: list[Outcome], conf: float) -> charts.Chart:
    curve = rates_by_threshold(outcomes)
    curve = {threshold: each for threshold, each in curve.items() if each.recall} or curve  # precision ends there
    lines = {name: [getattr(each, name.lower()) for each in curve.values()] for name in ("Precision", "Recall", "F1")}
    return charts.chart("By threshold", "confidence", list(curve), lines, conf)


def _curves(history: Sequence[Mapping[str, float]]) -> list[charts.Chart]:
    if not history:
        return []
    # A run that is resumed by a later version may have other losses from there on.
    names = dict.fromkeys(name for row in history for name in row)
    columns = {name: [row.get(name, math.nan) for row in history] for name in names}
    losses = {name: values for name, values in columns.items() if name not in _NOT_LOSSES}
    accuracy = {"AP": columns["ap"], "AP50": columns["ap50"]}
    titled = {"Validation AP": accuracy, "Training loss": losses}
    return [charts.chart(title, "epoch", columns["epoch"], lines) for title, lines in titled.items() if lines]


def _matrix(counts: dict[tuple[int, int], int], classes: tuple[str, ...]) -> dict[str, Any]:
    """Of many classes, those with the most mistakes."""
    mistakes: Counter[int] = Counter()
    for pair, count in counts.items():
        mistakes.update(dict.fromkeys(set(pair) - {len(classes)}, count if pair[0] != pair[1] else 0))
    shown = [*sorted(index for index, _ in mistakes.most_common(_MATRIX_CLASSES)), len(classes)]
    return {
        "names": [(*classes, "nothing")[index] for index in shown],
        "rows": [[counts.get((truth, said), 0) for said in shown] for truth in shown],
        "cut": len(mistakes) > _MATRIX_CLASSES,
    }
