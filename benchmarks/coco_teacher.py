"""Score what recipes/detr_labels.py wrote, with the evaluator of `lookonce val`.

python benchmarks/coco_teacher.py DATA SPLIT LABELS.jsonl
"""

import argparse
import json
from pathlib import Path

import numpy as np

import lookonce
from lookonce.evaluation.scores import score


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("split")
    parser.add_argument("labels", type=Path)
    args = parser.parse_args()
    data, taught = lookonce.load_dataset(args.data), dict(map(json.loads, args.labels.read_text().splitlines()))
    samples, found = data.split(args.split), []
    for sample in samples:
        rows = np.array(taught[sample.image.name], np.float32)
        rows = rows[np.argsort(-rows[:, 4], kind="stable")]
        class_ids, strides = rows[:, 5].astype(int), np.zeros(len(rows), int)
        found.append(lookonce.Detections(rows[:, :4], rows[:, 4], class_ids, strides, data.classes, *sample.size))
    scores = score([sample.objects for sample in samples], found, data.classes)
    print(f"AP {scores.ap:.3f}, AP50 {scores.ap50:.3f} on {len(samples)} pictures")


if __name__ == "__main__":
    main()
