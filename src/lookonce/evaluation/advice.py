"""What to do next. Each rule gives a step only where this run's figures are evidence for it."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lookonce import boxes
from lookonce.data.dataset import Sample, counted_class_ids
from lookonce.data.scale import ObjectSizes
from lookonce.data.splits import training_samples, was_trained_on
from lookonce.errors import LookonceError
from lookonce.evaluation.headline import Headline
from lookonce.evaluation.outcomes import Outcome, recall_of
from lookonce.evaluation.provenance import Provenance
from lookonce.evaluation.record import Record, counted
from lookonce.evaluation.scores import Scores
from lookonce.evaluation.suspects import Suspect, typical_score
from lookonce.evaluation.uncertainty import Share
from lookonce.files import quoted
from lookonce.spec import ModelSpec

_MOST_STEPS = 3
_FEW = 5  # objects or detections that may be chance
_STILL_RISING, _LAST_PART = 0.01, 0.25  # a gain in AP, over this last share of the steps
_SHORT_RUN_STEPS, _GOOD_AP50 = 100, 0.9
_SMALL_PIXELS = 20  # in the network's input, as the side of a square with the object's area
_LEAST_ENLARGEMENT, _MOST_ENLARGEMENT = 1.25, 2
_GOOD_RECALL, _USABLE_RECALL = 0.9, 0.6
_WEAK_GAP = 0.15  # in recall or AP50, by which some objects must trail the others
_MANY_LABELS = 500  # a class with this many is not short of them
_SUSPECT_SHARE = 0.05
_LEAKY_SHARE, _MOSTLY_LEAKY = 0.1, 0.5


class Step(NamedTuple):
    kind: str  # "time", "scale", "class", "labels" or "leak"
    title: str
    evidence: str
    action: str
    stake: float  # a rough guess at the AP to gain, which only orders the steps
    command: str = ""  # that the action ends with

    def __str__(self) -> str:
        return f"{self.title}. {self.evidence} {self.action} {self.command}".rstrip()


@dataclass(frozen=True)
class Evidence:
    spec: ModelSpec
    record: Record
    scores: Scores
    outcomes: list[Outcome]
    conf: float
    headline: Headline
    suspects: list[Suspect]
    provenance: Provenance

    @property
    def barely_trained(self) -> bool:
        """The mistakes of such a model say little about the labels."""
        history = self.record.training.history if self.record.training else ()
        return bool(history) and history[-1]["step"] < _SHORT_RUN_STEPS and self.scores.ap50 < _GOOD_AP50


def next_steps(evidence: Evidence) -> list[Step]:
    """Up to three, the most promising first."""
    steps = [rule(evidence) for rule in (_more_time, _larger_scale, _more_labels, _wrong_labels, _leaking_splits)]
    return sorted(filter(None, steps), key=lambda step: -step.stake)[:_MOST_STEPS]


def _more_time(evidence: Evidence) -> Step | None:
    record, run = evidence.record, evidence.record.training
    if run is None or not run.history:
        return None
    last = run.history[-1]
    earlier = [row["ap"] for row in run.history if row["step"] <= (1 - _LAST_PART) * last["step"]]
    if evidence.barely_trained:
        reason = f"The run took only {counted(int(last['step']), 'step')}, and a model needs hundreds to settle."
        stake = 1 - evidence.scores.ap50
    elif earlier and last["ap"] >= max(earlier) + _STILL_RISING:
        reason = (
            f"The model was still improving: AP rose from {max(earlier):.3f} to {last['ap']:.3f} "
            "in the last quarter of the run."
        )
        stake = (last["ap"] - max(earlier)) / _LAST_PART  # if it went on at that pace for as long again
    else:
        return None
    data, folder = _argument(record.dataset.path, "DATA"), _argument(run.folder, "RUN")
    command = f"lookonce train {data} --resume --out {folder} --time {max(5, math.ceil(2 * record.seconds / 60))}m"
    hint = " (put your own paths for the words in capitals)" if data == "DATA" or folder == "RUN" else ""
    return Step("time", "Train for longer", reason, f"This goes on from where it stopped{hint}:", stake, command)


def _larger_scale(evidence: Evidence) -> Step | None:
    spec, outcomes, run = evidence.spec, evidence.outcomes, evidence.record.training
    if spec.tiling or spec.branches:  # another size would change the classes that a model has kept
        return None
    seen = [each.sample.objects_for(spec) for each in outcomes]
    small = [boxes.areas(objects.boxes[~objects.ignored]) < _SMALL_PIXELS**2 for objects in seen]
    flags = np.concatenate(small)
    recall = recall_of(outcomes, evidence.conf, small)
    rest = recall_of(outcomes, evidence.conf, [~each for each in small]).value if (~flags).sum() >= 2 * _FEW else None
    attainable = _GOOD_RECALL if rest is None else rest
    if flags.sum() < _FEW or recall.high >= attainable or attainable - recall.value < _WEAK_GAP:
        return None
    if (larger := _enlarged(spec, run.splits["train"] if run else [each.sample for each in outcomes])) is None:
        return None
    class_ids = np.concatenate([each.labels.class_ids for each in outcomes])
    share = np.mean([flags[class_ids == each.class_id].mean() for each in evidence.scores.per_class.values()])
    return Step(
        "scale",
        "Show the model larger pictures",
        f"It sees them at {spec.size[0]}×{spec.size[1]}, where {flags.sum():,} of the {len(flags):,} objects are under "
        f"{_SMALL_PIXELS} pixels across. It finds {recall.value:.0%} of those"
        + ("." if rest is None else f", and {rest:.0%} of the others."),
        f"A picture will cost about {math.prod(larger.size) / math.prod(spec.size):.1f} times as much, so allow "
        "more time, and train a new model with:",
        float(share) * (attainable - recall.value),
        f"--size {larger.size[0]}x{larger.size[1]}",
    )


def _enlarged(spec: ModelSpec, samples: list[Sample]) -> ModelSpec | None:
    """Toward the scale that training would choose, which knows when the pictures have no more detail to give."""
    sizes, side = ObjectSizes.of(samples), math.sqrt(math.prod(spec.size))
    if sizes.wanted_side < _LEAST_ENLARGEMENT * side:
        return None
    wanted = sizes.size(min(sizes.wanted_side, _MOST_ENLARGEMENT * side))
    width, height = (spec.stride * math.ceil(each / spec.stride) for each in wanted)
    try:
        return replace(spec, size=(width, height))
    except LookonceError:  # it is past what this network can take
        return None


def _more_labels(evidence: Evidence) -> Step | None:
    """For the classes that are surely found less often than the others, and had far fewer labels to learn from."""
    per_class, gaps = evidence.scores.per_class, {}
    if len(per_class) < 2 or evidence.barely_trained:
        return None
    for name, each in per_class.items():
        others = (evidence.scores.ap50 * len(per_class) - each.ap50) / (len(per_class) - 1)
        if others - each.ap50 >= _WEAK_GAP and evidence.headline.recalls[name].high < evidence.headline.recall.value:
            gaps[name] = others - each.ap50
    if not gaps or not (trained := _trained_on(evidence)):
        return None
    class_ids = counted_class_ids(sample.objects for sample in trained)
    counts = {name: int((class_ids == each.class_id).sum()) for name, each in per_class.items()}
    usual = {name: (sum(counts.values()) - counts[name]) / (len(counts) - 1) for name in gaps}
    scarce = [name for name in gaps if counts[name] < min(usual[name] / 2, _MANY_LABELS)]
    if not scarce:
        return None
    name, *also = sorted(scarce, key=lambda name: -gaps[name])[:3]
    return Step(
        "class",
        f"Label more of {name}",
        f"Training had {counted(counts[name], 'label')} of it, and {usual[name]:,.0f} of the average other class. "
        f"Its AP50 is {per_class[name].ap50:.2f}, and theirs {per_class[name].ap50 + gaps[name]:.2f}."
        + (f" Also short of labels: {', '.join(also)}." if also else ""),
        "Add varied pictures that show it, label every object in them, and train again.",
        sum(gaps[each] for each in (name, *also)) / len(per_class),
    )


def _wrong_labels(evidence: Evidence) -> Step | None:
    """A model that misses much of what is labelled is more likely to be wrong than the labels are."""
    typical = typical_score(evidence.outcomes, evidence.conf)
    surest = [each for each in evidence.suspects if each.score >= typical]
    if len(surest) < _FEW or evidence.headline.recall.value < _USABLE_RECALL or evidence.barely_trained:
        return None
    rows = {outcome: row for row, outcome in enumerate(evidence.outcomes)}
    sure = [int((each.found.scores >= typical).sum()) for each in evidence.outcomes]
    share = Share.of(np.bincount([rows[each.picture.outcome] for each in surest], minlength=len(rows)), sure)
    if share.low < _SUSPECT_SHARE:
        return None
    return Step(
        "labels",
        "Check the labels",
        f"Of the model's {sum(sure):,} surest detections, {len(surest):,} have no label or one of another class.",
        "Look at the report's possible labelling mistakes. If the model is right about them, correct the labels of "
        "every split and train again.",
        share.value,
    )


def _leaking_splits(evidence: Evidence) -> Step | None:
    """Following this makes the score honest and not higher, so it leads only when most of the score is in doubt."""
    seen, near, total = evidence.provenance.seen, evidence.provenance.near, len(evidence.outcomes)
    if seen + near < _LEAKY_SHARE * total:
        return None
    relation = "were trained on" if not near else "have a copy or a neighbouring video frame that was trained on"
    return Step(
        "leak",
        "Score on pictures that are new to the model",
        f"{seen + near:,} of the {total:,} scored pictures {relation}, so expect less of it on new pictures.",
        "Keep all frames of a video and all copies of a photo in one split. Or put every picture in one folder with "
        "no splits, and training holds out unrelated ones by itself.",
        math.inf if seen + near >= _MOSTLY_LEAKY * total else 0,
    )


def _trained_on(evidence: Evidence) -> list[Sample]:
    """The pictures of this data that the model is known to have learned from."""
    record = evidence.record
    if record.training:
        return record.training.splits["train"]
    samples = training_samples(record.dataset) if record.dataset.trainable else []
    return [samples[row] for row in np.flatnonzero(was_trained_on(samples, evidence.spec.trained_on or ()))]


def _argument(path: Path, placeholder: str) -> str:
    """As a shell needs it. A path outside the current folder would tell the report's readers too much."""
    if path.is_absolute() and path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    return placeholder if path.is_absolute() else quoted(path)
