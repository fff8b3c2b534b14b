"""Whether two models' APs differ by more than the luck of which pictures were scored: a paired bootstrap."""

import math
from dataclasses import dataclass
from itertools import combinations
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookonce.boxes import Flags, Ints
from lookonce.data.dataset import Sample
from lookonce.data.related import Relations
from lookonce.evaluation.matching import average_precision, capped, match, ranks_within
from lookonce.evaluation.outcomes import Results
from lookonce.evaluation.scores import Scores

LETTERS = "ABCDEFGH"  # that stand for the models
_ENOUGH_GROUPS = 8
_RESAMPLES, _AT_ONCE = 400, 50
_IOUS = np.linspace(0.5, 0.95, 10).tolist()
_LEAST_BLOCK, _BLOCKS = 8, 10
_FALSE_ALARM_RATE = 0.05


class Difference(NamedTuple):
    """One AP less another, with its 95% interval. There is no interval if too few pictures were scored."""

    ap: float
    low: float | None = None
    high: float | None = None

    @property
    def significant(self) -> bool:
        """Whether it is more than noise."""
        return self.low is not None and self.high is not None and (self.low > 0 or self.high < 0)


@dataclass(frozen=True)
class Pair:
    """The AP of the model lettered `second`, less that of `first`."""

    first: str
    second: str
    overall: Difference
    per_class: dict[str, Difference]

    @property
    def verdict(self) -> str:
        ap, low, high = self.overall
        if ap == 0:
            return f"{self.first} and {self.second} have the same AP."
        better, worse = (self.second, self.first) if ap > 0 else (self.first, self.second)
        lead = f"{better} leads {worse} by {abs(ap):.3f} AP"
        if low is None or high is None:
            return f"{lead}, but there are too few unrelated pictures to tell that from noise."
        low, high = (low, high) if ap > 0 else (-high, -low)
        judgement = "is more than noise" if self.overall.significant else "may be noise"
        return f"{lead} (95% interval {low:.3f} to {high:.3f}), which {judgement}."


def paired_differences(results: list[Results], scores: list[Scores], groups: Ints) -> list[Pair]:
    """Every model is scored on the same resamples, so pictures that are hard for all of them add no noise."""
    class_ids = {name: each.class_id for name, each in scores[0].per_class.items()}
    counts, cap = _draw_counts(groups), scores[0].max_detections
    resampled = [resampled_ap(each, list(class_ids.values()), cap, counts) for each in results]
    labelled = [set(sample.objects.class_ids[~sample.objects.ignored].tolist()) for sample, _ in results[0]]
    groups_with = {name: len(set(groups[[index in ids for ids in labelled]])) for name, index in class_ids.items()}
    informative = len(set(groups[[bool(ids) for ids in labelled]]))
    indexes, pairs = list(combinations(range(len(results)), 2)), []
    for first, second in indexes:
        gaps = resampled[second] - resampled[first]
        gaps = gaps[~np.isnan(gaps).all(1)]  # a resample may have drawn only pictures of background
        overall = with_interval(scores[second].ap - scores[first].ap, np.nanmean(gaps, 1), informative, len(indexes))
        per_class = {}
        for name, column in zip(class_ids, gaps.T, strict=True):
            gap = scores[second].per_class[name].ap - scores[first].per_class[name].ap
            per_class[name] = with_interval(gap, column, groups_with[name], len(indexes) * len(class_ids))
        pairs.append(Pair(LETTERS[first], LETTERS[second], overall, per_class))
    return pairs


def picture_groups(samples: list[Sample]) -> Ints:
    """A number from 0 for each picture. Copies of a photo and neighbouring frames share one, and are drawn together.

    A long video is cut into blocks, or it would count as one picture.
    """
    relations = Relations(samples)
    groups = relations.groups()
    blocks = ranks_within(groups) // max(_LEAST_BLOCK, len(groups) // _BLOCKS)
    return np.unique(groups * len(groups) + blocks, return_inverse=True)[1][relations.rows(samples)]


def _draw_counts(groups: Ints) -> Ints:
    """[resamples, pictures]: how often each picture is drawn, when as many groups are drawn as there are."""
    count = int(groups.max()) + 1
    return np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)[:, groups]


def resampled_ap(results: Results, class_ids: list[int], cap: int, counts: Ints) -> NDArray[np.float64]:
    """[resamples, classes]: COCO's AP with each picture taken `counts` times. It is NaN where no label is drawn."""
    scored = [capped(found, cap) for _, found in results]
    matches = [match(sample.objects, found, _IOUS) for (sample, _), found in zip(results, scored, strict=True)]
    right, counted = np.hstack([partner >= 0 for partner, _ in matches]), np.hstack([flags for _, flags in matches])
    pictures = np.repeat(np.arange(len(scored)), [*map(len, scored)])
    scores, found_ids = np.concatenate([e.scores for e in scored]), np.concatenate([e.class_ids for e in scored])
    label_ids = [sample.objects.class_ids[~sample.objects.ignored] for sample, _ in results]
    label_pictures = np.repeat(np.arange(len(results)), [*map(len, label_ids)])
    ap = np.zeros((len(counts), len(class_ids)))
    for column, class_id in enumerate(class_ids):
        labels = counts @ np.bincount(label_pictures, np.concatenate(label_ids) == class_id, len(results)).astype(int)
        rows = np.flatnonzero(found_ids == class_id)
        rows = rows[np.argsort(-scores[rows], kind="stable")]
        for start in range(0, len(counts), _AT_ONCE):  # which bounds the memory
            part = slice(start, start + _AT_ONCE)
            ap[part, column] = _class_ap(
                counts[part][:, pictures[rows]], right[:, rows], counted[:, rows], labels[part]
            )
        ap[labels == 0, column] = np.nan
    return ap


def _class_ap(counts: Ints, right: Flags, counted: Flags, labels: Ints) -> NDArray[np.float64]:
    """`counts` is [resamples, detections], and the flags are [IoUs, detections], with the best detection first."""
    so_far, total = counts.cumsum(1), np.zeros(len(counts))
    for hits, counting in zip(right, counted, strict=True):
        reported = so_far if counting.all() else (counts * counting).cumsum(1)
        total += average_precision(counts[:, hits].cumsum(1), reported[:, hits], labels)
    return total / len(right)


def with_interval(ap: float, resampled: NDArray[np.float64], groups: int, tests: int) -> Difference:
    """`resampled` holds the difference `ap` in each resample of that many `groups`.

    The interval is widened so that all of that many `tests` together raise a false alarm one time in twenty.
    """
    if groups < _ENOUGH_GROUPS:
        return Difference(ap)
    z, freedom = NormalDist().inv_cdf(1 - _FALSE_ALARM_RATE / 2 / tests), groups - 1
    # Student's t, from the first terms of its expansion around z (Abramowitz and Stegun, 26.7.5).
    t = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    half = t * float(np.nanstd(resampled)) * math.sqrt(groups / freedom)
    return Difference(ap, max(-1.0, ap - half), min(1.0, ap + half))
