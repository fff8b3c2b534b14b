"""What unlabelled photos add to `nano`, at equal wall time.

    python benchmarks/unlabelled.py WORK DATA [--labelled 100] [--unlabelled 300] [--seconds 180]

Each seed draws its own pictures from the training split. One side trains `nano` on the labelled ones for the whole
time. The other trains `base` on them for a share of it, and has that teach `nano` for the rest. Both start with an
empty cache. Times are of whole processes, and pycocotools scores both. Finished runs are kept in WORK/results.json.
"""

import argparse
import json
import random
import shutil
import statistics
import tempfile
from pathlib import Path

from time_to_accuracy import prepare, run_ours, timed_train


def draw(folder, seed, labelled, unlabelled):
    """Leave `labelled` training pictures, and move `unlabelled` others out without their labels."""
    pictures = sorted((folder / "images/train").iterdir())
    random.Random(seed).shuffle(pictures)
    (folder / "unlabelled").mkdir()
    for index, picture in enumerate(pictures[labelled:]):
        (folder / f"labels/train/{picture.stem}.txt").unlink()
        shutil.move(picture, folder / "unlabelled") if index < unlabelled else picture.unlink()


def run(side, args, seed, scratch):
    prepare("data", args.data, folder := scratch / "data")
    draw(folder, seed, args.labelled, args.unlabelled)
    options, spent = ["--model", "nano"], 0
    if side != "alone":
        spent = timed_train(folder, scratch / "teacher", seed, args.teacher_share * args.seconds, [])
        options += ["--teacher", scratch / "teacher", *["--unlabelled", folder / "unlabelled"] * (side == "unlabelled")]
    result = run_ours(options, folder, seed, scratch, args.seconds - spent)
    return result | {"seconds": round(result["seconds"] + spent, 1)}


def main():
    sides = ["alone", "teacher", "unlabelled"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--labelled", type=int, default=100)
    parser.add_argument("--unlabelled", type=int, default=300)
    parser.add_argument("--seconds", type=int, default=180)
    parser.add_argument("--teacher-share", type=float, default=0.3)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--sides", nargs="+", choices=sides, default=["alone", "unlabelled"])
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    record = args.work / "results.json"
    results = json.loads(record.read_text()) if record.exists() else {}
    for seed in args.seeds:
        for side in args.sides:
            if (key := f"{side} {seed}") not in results:
                with tempfile.TemporaryDirectory() as scratch:
                    results[key] = run(side, args, seed, Path(scratch))
                record.write_text(json.dumps(results, indent=1))
            print(key, results[key], flush=True)
    for side in args.sides:
        rows = [results[f"{side} {seed}"] for seed in args.seeds]
        means = {name: statistics.mean(row[name][0] for row in rows) for name in ("val", "test") if name in rows[0]}
        print(side, "mean AP:", ", ".join(f"{name} {ap:.3f}" for name, ap in means.items()))


if __name__ == "__main__":
    main()
