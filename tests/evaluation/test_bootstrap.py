import numpy as np
import pytest

from lookonce import load_dataset
from lookonce.evaluation.bootstrap import paired_differences, picture_groups, resampled_ap, with_interval
from tests.reports import box, result, scores_of
from tests.scenes import photo, save, video

LABELS = [box(100 * index, index % 2, side=50) for index in range(4)]


def noisy(rng, errors, labels=LABELS):
    """A model's results. Each picture's boxes are off by about its `errors`, and it has a false alarm."""
    return [
        result(
            labels,
            [(*rng.normal(label[:4], error), label[4], rng.random()) for label in labels]
            + [box(600, 0, rng.random() / 2)],
        )
        for error in errors
    ]


def difference(first, second, groups=None):
    groups = np.arange(len(first)) if groups is None else groups
    return paired_differences([first, second], [scores_of(first), scores_of(second)], groups)[0]


def test_a_resample_scores_as_its_pictures_do_when_they_are_repeated():
    rng = np.random.default_rng(0)
    results = [*noisy(rng, [4] * 5), *noisy(rng, [9], [*LABELS, (580, 0, 700, 60, 0, "crowd")]), result([], [])]
    counts = np.array([[1] * 7, [0, 3, 1, 0, 2, 2, 1], [0] * 6 + [1]])
    ap = resampled_ap(results, [0, 1], 100, counts)
    for row, each in zip(ap[:2], counts, strict=False):
        repeated = scores_of([results[index] for index in np.repeat(np.arange(7), each)])
        assert row.tolist() == pytest.approx([c.ap for c in repeated.per_class.values()], abs=1e-9)
    assert np.isnan(ap[2]).all()


def test_equal_models_seldom_differ_and_a_better_one_does_on_pictures_of_very_mixed_difficulty():
    rng = np.random.default_rng(0)
    errors = rng.uniform(1, 7, (40, 12))
    assert sum(difference(noisy(rng, each), noisy(rng, each)).overall.significant for each in errors) <= 4
    errors = rng.uniform(1, 7, 60)
    pair = difference(noisy(rng, errors), noisy(rng, 0.7 * errors))
    assert 0 < pair.overall.low < pair.overall.ap < pair.overall.high
    assert pair.verdict.startswith("B leads A by 0.")
    assert pair.verdict.endswith("which is more than noise.")


def test_few_unrelated_pictures_decide_nothing():
    rng = np.random.default_rng(0)
    good, bad = noisy(rng, [1] * 20), noisy(rng, [9] * 20)
    assert difference(good, bad).overall.high < 0
    pair = difference(good, bad, np.arange(20) // 5)
    assert not any(each.significant for each in (pair.overall, *pair.per_class.values()))
    assert pair.verdict.startswith("A leads B")
    assert "too few unrelated pictures" in pair.verdict
    assert difference(good, good).verdict == "A and B have the same AP."


@pytest.mark.parametrize(("groups", "tests", "t"), [(10, 1, 2.262), (31, 1, 2.042), (31, 5, 2.750)])
def test_the_interval_is_students(groups, tests, t):
    half = with_interval(0, np.array([-0.1, 0.1]), groups, tests).high
    assert half == pytest.approx(0.1 * t * (groups / (groups - 1)) ** 0.5, rel=0.005)


def test_copies_are_drawn_together_and_a_video_in_blocks():
    for name, seed in {"a": 0, "b": 1, "c": 0}.items():
        save(f"d/{name}.jpg", *photo(seed))
    for number, frame in enumerate(video(5, 16)):
        save(f"d/clip_mp4-{number:02}.jpg", *frame)
    samples = sorted(load_dataset("d").splits["train"], key=lambda sample: sample.image)
    assert picture_groups(samples).tolist() == [0, 1, 0] + [2] * 8 + [3] * 8
