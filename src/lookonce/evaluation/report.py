"""One self-contained page that says how good a model is, and where it goes wrong."""

import csv
import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from lookonce.catalogue import summary
from lookonce.data.dataset import Sample
from lookonce.detections import Detections
from lookonce.evaluation import charts, gallery
from lookonce.evaluation.headline import Headline
from lookonce.evaluation.outcomes import Outcome, best_threshold, confusion, rates, rates_by_threshold
from lookonce.evaluation.scores import Scores
from lookonce.files import replacing
from lookonce.spec import ModelSpec
from lookonce.version import __version__

REPORT_FILE, REPORT_PARTNERS = "report.html", (".json", ".csv")
_MATRIX_CLASSES = 25
_NOT_LOSSES = "seconds", "step", "epoch", "ap", "ap50"


def write_report(
    path: Path,
    spec: ModelSpec,
    results: list[tuple[Sample, Detections]],
    scores: Scores,
    source: str,
    history: Sequence[Mapping[str, float]] = (),
) -> None:
    """Write the page, with the scores beside it as JSON and CSV. `source` is a sentence on which pictures these are.

    A run gives its `history`. Its threshold was chosen on validation pictures, and is not chosen again on these.
    """
    outcomes, classes = [Outcome.of(*result) for result in results], results[0][1].classes
    best = None if history else best_threshold(outcomes)
    conf = best or spec.threshold
    by_class = rates(outcomes, conf, len(classes))[1]
    rows = [(name, each, by_class[each.class_id]) for name, each in scores.per_class.items()]
    curve = rates_by_threshold(outcomes)
    curve = {threshold: each for threshold, each in curve.items() if each.recall} or curve  # precision ends there
    lines = {name: [getattr(each, name.lower()) for each in curve.values()] for name in ("Precision", "Recall", "F1")}
    page = _template().render(
        spec=spec,
        summary=summary(spec),
        scores=scores,
        source=source,
        conf=conf,
        chosen_here=best is not None,
        headline=Headline.of(outcomes, conf, scores, spec.classes),
        rows=rows,
        charts=[charts.chart("By threshold", "confidence", list(curve), lines, conf), *_curves(history)],
        matrix=_matrix(confusion(outcomes, conf, len(classes)), classes),
        misses=gallery.worst_misses(outcomes, conf),
        false_alarms=gallery.worst_false_alarms(outcomes, conf),
        suspects=gallery.suspects(outcomes, conf),
    )
    with replacing(path.with_suffix(".json")) as draft:
        draft.write_text(json.dumps(scores.to_dict(), indent=2))
    with replacing(path.with_suffix(".csv")) as draft, draft.open("w", -1, "utf-8-sig", "replace", "") as file:
        table = [(_as_text(name), c.boxes, *(round(x, 4) for x in (c.ap, c.ap50, *r))) for name, c, r in rows]
        csv.writer(file).writerows([("class", "boxes", "ap", "ap50", "precision", "recall"), *table])
    with replacing(path) as draft:
        draft.write_text(page, "utf-8", "replace")


def _template() -> jinja2.Template:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    pages.globals |= {"version": __version__, "colours": gallery.COLOURS, "plot": (charts.WIDTH, charts.HEIGHT)}
    return pages.get_template("report.html.jinja")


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


def _as_text(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
