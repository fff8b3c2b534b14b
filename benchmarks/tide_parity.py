"""The report's split of lost AP50 against tidecv's, on one model's detections.

    pip install --no-deps --target PEER tidecv appdirs
    PYTHONPATH=PEER python benchmarks/tide_parity.py DATA MODEL

Both get the same labels and detections, of the classes that have labels. Ignored labels are left out, because tidecv
repairs detections that lie on them, although AP does not count those.
"""

import argparse
import sys
from dataclasses import replace
from unittest.mock import MagicMock

import numpy as np

import lookonce
from lookonce.data.splits import scoring_samples
from lookonce.evaluation.matching import capped
from lookonce.evaluation.mistakes import Kind, lost_ap
from lookonce.evaluation.scoring import SCORING_CONF, detect_all, match_classes, of_classes, score_results
from lookonce.team import ALONE

NAMES = {
    Kind.MISSED: "Miss",
    Kind.BADLY_PLACED: "Loc",
    Kind.WRONG_CLASS: "Cls",
    Kind.BOTH: "Both",
    Kind.DOUBLED: "Dupe",
    Kind.BACKGROUND: "Bkg",
}


def by_tidecv(results):
    """AP50, and what each kind of mistake costs."""
    sys.modules["tidecv.plotting"] = MagicMock()  # it needs pandas and seaborn, and nothing is plotted
    from tidecv import TIDE, Data

    labels, detections = Data("labels", max_dets=10**6), Data("detections")
    for index, (sample, found) in enumerate(results):
        labels.add_image(index, str(index))
        for (x, y, right, bottom), class_id in zip(
            sample.objects.boxes.tolist(), sample.objects.class_ids, strict=True
        ):
            labels.add_ground_truth(index, int(class_id), [x, y, right - x, bottom - y])
        for (x, y, right, bottom), class_id, score in zip(
            found.boxes.tolist(), found.class_ids, found.scores, strict=True
        ):
            detections.add_detection(index, int(class_id), float(score), [x, y, right - x, bottom - y])
    run = TIDE().evaluate(labels, detections, mode=TIDE.BOX)
    return run.ap / 100, {kind.short_name: cost / 100 for kind, cost in run.fix_main_errors().items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("model")
    args = parser.parse_args()
    dataset, detector = lookonce.load_dataset(args.data), lookonce.load(args.model)
    samples = [replace(s, objects=s.objects[~s.objects.ignored]) for s in scoring_samples(dataset, None, ())]
    results = detect_all(
        detector, samples, dataset, match_classes(detector.classes, dataset.classes), SCORING_CONF, {}, ALONE
    )
    scores = score_results(results, dataset, "coco", ())
    results = of_classes(results, np.array([each.class_id for each in scores.per_class.values()]))
    ap50, theirs = by_tidecv([(sample, capped(found, scores.max_detections)) for sample, found in results])
    print(f"{len(results)} pictures, {sum(len(found) for _, found in results):,} detections")
    print(f"| | Ours | tidecv |\n|---|---|---|\n| AP50 | {scores.ap50:.5f} | {ap50:.5f} |")
    for kind, cost in lost_ap(results, scores.max_detections).items():
        print(f"| {kind.name.lower()} | {cost:.5f} | {theirs[NAMES[kind]]:.5f} |")


if __name__ == "__main__":
    main()
