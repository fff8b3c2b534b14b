"""Whether following the report's first next step helps.

    python benchmarks/advice.py --set aquarium=DIR --set bccd=DIR --set football=DIR

Each set is split afresh into unrelated training, validation and test pictures. A case handicaps a run of nano in one
way. The script reads the first step from that run's page and follows it, and then compares the two models on the test
pictures, whose labels are never spoiled and which no report has seen. Runs are bounded by steps, so they repeat on a
busy machine. Results are added to results/advice.json, and a case that is there is not repeated.
"""

import argparse
import html
import json
import math
import re
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import lookonce
from lookonce.data.scale import ObjectSizes
from lookonce.data.splits import training_and_validation

CASES = "time", "class", "scale", "labels", "none"
BATCH, SCARCE_LABELS, DROPPED_SHARE = 8, 5, 0.3


@dataclass(frozen=True)
class Plan:
    epochs: int
    size: str
    scarce: str | None = None  # the class that has few training labels
    spoiled: bool = False


def split_afresh(source, pictures):
    """The data for training, and the test pictures as a data set of their own."""
    dataset = lookonce.load_dataset(source)
    pool = list({sample.image: sample for split in dataset.splits.values() for sample in split}.values())
    rest, test = training_and_validation(replace(dataset, splits={"train": pool}), None, None)
    train, val = training_and_validation(replace(dataset, splits={"train": rest}), None, None)
    train = [train[row] for row in np.random.default_rng(0).permutation(len(train))[:pictures]]
    return replace(dataset, splits={"train": train, "val": val}), replace(dataset, splits={"test": test})


def handicapped(data, plan):
    rng, splits = np.random.default_rng(0), dict(data.splits)
    if plan.spoiled:
        for name, samples in splits.items():
            splits[name] = [replace(s, objects=s.objects[rng.random(len(s.objects)) > DROPPED_SHARE]) for s in samples]
    if plan.scarce:  # its other objects are ignored, so that they are not learned as background
        left, splits["train"] = SCARCE_LABELS, []
        for sample in data.splits["train"]:
            own = sample.objects.class_ids == data.classes.index(plan.scarce)
            ignored = sample.objects.ignored | (own & (own.cumsum() > min(left, 1)))
            splits["train"].append(replace(sample, objects=replace(sample.objects, ignored=ignored)))
            left -= bool(left and own.any())
    return replace(data, splits=splits)


def plans(data, args):
    sizes = ObjectSizes.of(data.splits["train"])
    side = min(sizes.wanted_side, args.side)
    usual = Plan(math.ceil(args.steps * BATCH / len(data.splits["train"])), "{}x{}".format(*sizes.size(side)))
    second_commonest = data.classes[np.argsort(-data.class_counts("train"))[1]]
    return {
        "time": replace(usual, epochs=max(1, usual.epochs // 6)),
        "class": replace(usual, scarce=second_commonest),
        "scale": replace(usual, size="{}x{}".format(*sizes.size(side / 2))),
        "labels": replace(usual, spoiled=True),
        "none": usual,
    }


def follow(plan, kind, text):
    """The plan of a user who does as the step says, or None if that takes labels that the set does not have."""
    if kind == "time":  # the step asks for at least twice as long again
        return replace(plan, epochs=3 * plan.epochs)
    if kind == "scale":
        return replace(plan, size=re.search(r"--size (\d+x\d+)", text)[1])
    if kind == "class" and text.startswith(f"Label more of {plan.scarce}."):
        return replace(plan, scarce=None)
    return replace(plan, spoiled=False) if kind == "labels" and plan.spoiled else None


def steps_of(run):
    items = re.findall(r'<li data-kind="(\w+)">(.*?)</li>', (run / "report.html").read_text("utf-8"))
    return [(kind, html.unescape(re.sub("<[^>]*>", "", text))) for kind, text in items]


def trained(data, plan, work, resumed=None):
    """The run's folder. Cases share the runs that have the same plan."""
    out = work / "-".join(map(str, [*vars(plan).values(), "resumed" if resumed else "new"]))
    if not (out / "report.html").exists():
        if resumed:
            shutil.copytree(resumed, out, ignore=shutil.ignore_patterns("report.*"), dirs_exist_ok=True)
        options = {"epochs": plan.epochs, "size": plan.size, "batch": BATCH, "resume": out.exists()}
        lookonce.train(handicapped(data, plan), "nano", out=out, **options)
    return out


def run_case(data, test, plan, work):
    before = trained(data, plan, work)
    steps = steps_of(before)
    row = {"plan": vars(plan), "steps": [kind for kind, _ in steps], "first": steps[0][1] if steps else None}
    if not steps or (followed := follow(plan, *steps[0])) is None:
        return row | {"before": lookonce.evaluate(lookonce.load(before, engine="torch"), test).ap}
    after = trained(data, followed, work, before if steps[0][0] == "time" else None)
    comparison = lookonce.compare([lookonce.load(run, engine="torch") for run in (before, after)], test)
    first, second = (model.scores for model in comparison.models)
    return row | {"before": first.ap, "after": second.ap, "gain": comparison.pairs[0].overall, "pictures": first.images}


def print_table(results):
    print("| Case | Steps given | Test AP | After the first step | Gain (95% interval) |\n|---|---|---|---|---|")
    for key, row in results.items():
        after, gain = "not followed" if row["steps"] else "", ""
        if "after" in row:
            ap, low, high = row["gain"]
            after, gain = f"{row['after']:.3f}", f"{ap:+.3f}" + ("" if low is None else f" ({low:.3f} to {high:.3f})")
        print(f"| {key} | {', '.join(row['steps']) or 'none'} | {row['before']:.3f} | {after} | {gain} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--set", action="append", required=True, metavar="NAME=DIR")
    parser.add_argument("--case", action="append", choices=CASES)
    parser.add_argument("--steps", type=int, default=400, help="of a run with no handicap")
    parser.add_argument("--side", type=int, default=512, help="the largest input, as the side of a square of its area")
    parser.add_argument("--pictures", type=int, default=200, help="to train on, at most")
    parser.add_argument("--work", type=Path, help="keep the runs in this folder")
    parser.add_argument("--results", type=Path, default=Path(__file__).with_name("results") / "advice.json")
    args = parser.parse_args()
    results = json.loads(args.results.read_text()) if args.results.exists() else {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, source in (entry.split("=", 1) for entry in args.set):
            data, test = split_afresh(source, args.pictures)
            for case in args.case or CASES:
                key = f"{name}, {case} ({args.steps} steps, side {args.side}, {args.pictures} pictures)"
                if key not in results:
                    work = Path(args.work or scratch, f"{name}-{args.pictures}")
                    results[key] = run_case(data, test, plans(data, args)[case], work)
                    args.results.write_text(json.dumps(results, indent=1) + "\n")
    print_table(results)


if __name__ == "__main__":
    main()
