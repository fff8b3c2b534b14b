"""Time to accuracy: lookonce's default against Ultralytics fine-tuning from a COCO-trained trunk.

    python benchmarks/time_to_accuracy.py WORK --set aquarium=DIR --set voc=DIR --trunk FILE --peer-python PYTHON

For each data set and seed the peer trains for 10 epochs, or about 560 steps if that is more. Then `lookonce train
--time T` runs with an empty feature cache, for each share of the peer's time. Times are of whole processes, and
pycocotools scores both on copies of the same files. Finished runs are kept in WORK/results.json and not repeated.

The set called `voc` is cut to the first 500 names of `train` and 300 of `val`. The set called `raccoon` is split by its
`data/test_labels.csv`.
"""

import argparse
import contextlib
import csv
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from matplotlib import font_manager
from matplotlib.figure import Figure
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import lookonce

PEER = Path(__file__).with_name("peer_ultralytics.py")


def splits_of(name, dataset, source):
    if name == "voc":
        return {"train": dataset.split("train")[:500], "val": dataset.split("val")[:300]}
    if name == "raccoon":
        with (source / "data/test_labels.csv").open() as file:
            held = {Path(row["filename"]).stem for row in csv.DictReader(file)}
        samples = dataset.split("train")
        return {split: [s for s in samples if (s.image.stem in held) == (split == "val")] for split in ("train", "val")}
    return {split: samples for split, samples in dataset.splits.items() if split != "trainval"}


def prepare(name, source, folder):
    """Save a set in YOLO's layout, which both trainers read, with COCO JSON for scoring. Difficult boxes are crowds."""
    dataset = lookonce.load_dataset(source)
    splits = splits_of(name, dataset, source)
    for split, samples in splits.items():
        annotations = []
        for kind in ("images", "labels"):
            (folder / kind / split).mkdir(parents=True, exist_ok=True)
        for index, sample in enumerate(samples):
            shutil.copyfile(sample.image, folder / "images" / split / f"{index}{sample.image.suffix}")
            rows, (width, height), found = [], sample.size, sample.objects
            columns = found.boxes.tolist(), found.class_ids.tolist(), found.ignored.tolist()
            for (x, y, right, bottom), class_id, ignored in zip(*columns, strict=True):
                w, h = right - x, bottom - y
                record = {"image_id": index, "category_id": class_id, "bbox": [x, y, w, h], "area": w * h}
                annotations.append(record | {"id": len(annotations) + 1, "iscrowd": int(ignored)})
                if not ignored:
                    rows.append(f"{class_id} {(x + w / 2) / width} {(y + h / 2) / height} {w / width} {h / height}\n")
            (folder / "labels" / split / f"{index}.txt").write_text("".join(rows))
        ids = {"images": range(len(samples)), "categories": range(len(dataset.classes))}
        truth = {key: [{"id": index} for index in values] for key, values in ids.items()}
        (folder / f"{split}.json").write_text(json.dumps(truth | {"annotations": annotations}))
    places = {split: f"images/{split}" for split in splits}
    (folder / "data.yaml").write_text(json.dumps({"path": str(folder), **places, "names": dataset.classes}))


def scores(folder, predict):
    result = {}
    for truth in (folder / f"{split}.json" for split in ("val", "test")):
        if truth.exists():
            rows = predict(folder / "images" / truth.stem)
            with contextlib.redirect_stdout(io.StringIO()):
                coco = COCO(truth)
                evaluation = COCOeval(coco, coco.loadRes(rows), "bbox")
                evaluation.evaluate()
                evaluation.accumulate()
                evaluation.summarize()
            result[truth.stem] = evaluation.stats[:2].round(4).tolist()
    return result


def timed(command, **environment):
    start = time.monotonic()
    subprocess.run(list(map(str, command)), env=os.environ | environment, check=True, stdout=sys.stderr)
    return round(time.monotonic() - start, 1)


def run_peer(args, folder, seed, scratch):
    font = scratch / "Ultralytics" / "Arial.ttf"  # it would download one otherwise
    font.parent.mkdir()
    shutil.copyfile(font_manager.findfont("DejaVu Sans"), font)
    offline = {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": str(scratch)}
    epochs = max(10, round(560 * 8 / len(list((folder / "images/train").iterdir()))))
    out, peer = scratch / "run", [args.peer_python, PEER]
    seconds = timed([*peer, "train", folder / "data.yaml", args.trunk, epochs, seed, out], **offline)

    def predict(pictures):
        timed([*peer, "predict", out, pictures, scratch / "rows.json"], **offline)
        return json.loads((scratch / "rows.json").read_text())

    return {"seconds": seconds} | scores(folder, predict)


def timed_train(folder, out, seed, budget, options):
    command = ["train", folder, "--time", f"{budget:.1f}", "--seed", seed, "--out", out, *options]
    return timed([sys.executable, "-m", "lookonce", *command], LOOKONCE_CACHE=str(out.parent))


def run_ours(options, folder, seed, scratch, budget):
    seconds = timed_train(folder, scratch / "run", seed, budget, options)
    return {"seconds": seconds} | scores(folder, predictions(lookonce.load(scratch / "run", engine="torch")))


def predictions(detector):
    def predict(pictures):
        return [
            {"image_id": int(Path(found.source).stem), "category_id": c, "bbox": [x, y, r - x, b - y], "score": score}
            for found in detector.stream(pictures, conf=0.001)
            for (x, y, r, b), score, c, _ in map(dict.values, found.to_dict()["detections"])
        ]

    return predict


def plot(results, path):
    names = list(dict.fromkeys(row["set"] for row in results.values()))
    figure = Figure(figsize=(2.8 * len(names), 3), layout="constrained")
    for name, axes in zip(names, figure.subplots(1, len(names), squeeze=False)[0], strict=True):
        for side, marker in (("lookonce", "o"), ("Ultralytics", "s")):
            rows = [row for row in results.values() if (row["set"], row["side"]) == (name, side)]
            axes.plot([row["seconds"] for row in rows], [row["val"][0] for row in rows], marker, label=side)
        axes.set(title=name, xlabel="seconds, whole run", xlim=(0, 1.08 * axes.get_xlim()[1]))
        axes.set(ylim=(0, 1.15 * axes.get_ylim()[1]))
        axes.grid(alpha=0.3)
    figure.axes[0].set(ylabel="validation AP")
    figure.axes[0].legend(loc="lower right")
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--set", action="append", required=True, metavar="NAME=DIR")
    parser.add_argument("--trunk", required=True)
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--divisors", type=float, nargs="*", default=[3, 8], help="of the peer's time")
    parser.add_argument("--seconds", type=int, nargs="*", default=[], help="further budgets")
    parser.add_argument("--options", default="", help="more options for lookonce train")
    args = parser.parse_args()
    record = args.work.resolve() / "results.json"
    results = json.loads(record.read_text()) if record.exists() else {}

    def once(run, side, name, seed, *budget):
        key = " ".join(map(str, (name, f"seed {seed}", side, *budget)))
        if key not in results:
            with tempfile.TemporaryDirectory() as scratch:
                results[key] = {"set": name, "side": side} | run(record.parent / name, seed, Path(scratch), *budget)
            record.write_text(json.dumps(results, indent=1))
        print(key, {column: results[key].get(column) for column in ("seconds", "val", "test")}, flush=True)
        return results[key]

    for name, source in (entry.split("=", 1) for entry in args.set):
        prepare(name, Path(source), record.parent / name)
        for seed in args.seeds:
            peer = once(partial(run_peer, args), "Ultralytics", name, seed)
            for budget in [*(int(peer["seconds"] / divisor) for divisor in args.divisors), *args.seconds]:
                once(partial(run_ours, args.options.split()), f"lookonce {args.options}".strip(), name, seed, budget)
    plot(results, record.with_name("time-to-accuracy.png"))


if __name__ == "__main__":
    main()
