"""Adding one class to a trained model from a few photos: what the old classes lose, and how good the new one is.

    python benchmarks/add_class.py --voc VOC2007_TEST --set raccoon=DIR [--set aquarium:penguin=DIR]

A set gives its first class, or the one after the colon. The photos are a seeded sample of the training pictures that
have it. One run adds the class to --model, with the old names listed too, and one trains it alone from --alone. Each is
a whole process with an empty cache, without bfloat16 unless --bfloat16 is given. The new class is scored on the set's
validation pictures, and the old ones on the first pictures of VOC's test split.
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from published import AVX2
from time_to_accuracy import splits_of, timed

import lookonce
from lookonce import boxes
from lookonce.evaluation.scores import score
from lookonce.evaluation.scoring import SCORING_CONF


def one_class(entry, count):
    """The class's name, `count` photos of it, and the pictures to score it on, with only its boxes."""
    label, source = entry.split("=", 1)
    name, _, wanted = label.partition(":")
    dataset = lookonce.load_dataset(source)
    class_id = dataset.classes.index(wanted) if wanted else 0
    train, val = (
        [replace(sample, objects=sample.objects[sample.objects.class_ids == class_id]) for sample in samples]
        for samples in map(splits_of(name, dataset, Path(source)).get, ("train", "val"))
    )
    photos = random.Random(0).sample([sample for sample in train if len(sample.objects)], count)
    return dataset.classes[class_id], photos, replace(dataset, splits={"val": val})


def train(folder, photos, classes, model, args):
    """Label the photos as the last of `classes`, and train on them. Returns the detector and the seconds."""
    (data := folder / "data").mkdir(parents=True)
    (data / "classes.txt").write_text("\n".join(classes))
    for photo in photos:
        shutil.copy(photo.image, data)
        shares = np.hstack([boxes.centres(photo.objects.boxes), boxes.sizes(photo.objects.boxes)]) / (photo.size * 2)
        np.savetxt(data / f"{photo.image.stem}.txt", shares, f"{len(classes) - 1} %.6f %.6f %.6f %.6f")
    command = [sys.executable, "-m", "lookonce", "train", data, "--model", model, "--out", folder / "run"]
    environment = {"LOOKONCE_CACHE": str(folder / "cache")} | ({} if args.bfloat16 else AVX2)
    seconds = timed([*command, *args.options.split()], **environment)
    return lookonce.load(folder / "run"), seconds


def on_voc(detector, samples, known):
    """AP50 of the `known` first classes, and the share of pictures in which a later class is wrongly reported."""
    found = list(detector.stream([sample.image for sample in samples], SCORING_CONF))
    false = [((each.class_ids >= known) & (each.scores > detector.spec.threshold)).any() for each in found]
    return score([sample.objects for sample in samples], found, detector.classes).ap50, float(np.mean(false))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--voc", required=True)
    parser.add_argument("--set", action="append", required=True, metavar="NAME[:CLASS]=DIR")
    parser.add_argument("--model", default="base-voc", help="a model with VOC's classes")
    parser.add_argument("--alone", default="base")
    parser.add_argument("--photos", type=int, default=15)
    parser.add_argument("--voc-pictures", type=int, default=300)
    parser.add_argument("--options", default="--time 60s", help="for lookonce train")
    parser.add_argument("--bfloat16", action="store_true")
    parser.add_argument("--results", type=Path, default=Path(__file__).with_name("results") / "add_class.json")
    args = parser.parse_args()

    start, voc = lookonce.load(args.model), lookonce.load_dataset(args.voc)
    if start.classes != voc.classes:
        parser.error(f"{args.model} and {args.voc} should have the same classes")
    pictures, known = voc.split("test")[: args.voc_pictures], len(start.classes)
    before, _ = on_voc(start, pictures, known)
    results = json.loads(args.results.read_text()) if args.results.exists() else {}
    table = [
        "| Class | VOC AP50 before | After | AP50 added | Alone | Ratio | AP added | Alone | False on VOC | Seconds |",
        "|---" * 10 + "|",
    ]
    for entry in args.set:
        name, photos, scored = one_class(entry, args.photos)
        with tempfile.TemporaryDirectory() as scratch:
            added, seconds = train(Path(scratch, "added"), photos, (*start.classes, name), args.model, args)
            alone, seconds_alone = train(Path(scratch, "alone"), photos, (name,), args.alone, args)
            after, false_share = on_voc(added, pictures, known)
            new, single = (lookonce.evaluate(each, scored, split="val") for each in (added, alone))
        results[f"{args.model} + {name}, {args.options}, {'bfloat16' if args.bfloat16 else 'AVX2'}"] = {
            "photos": len(photos),
            "voc": {"pictures": len(pictures), "ap50_before": before, "ap50_after": after, "false": false_share},
            "added": {"ap50": new.ap50, "ap": new.ap, "pictures": new.images, "seconds": seconds},
            "alone": {"ap50": single.ap50, "ap": single.ap, "pictures": single.images, "seconds": seconds_alone},
        }
        args.results.parent.mkdir(exist_ok=True)
        args.results.write_text(json.dumps(results, indent=1) + "\n")
        figures = before, after, new.ap50, single.ap50, new.ap50 / (single.ap50 or np.nan), new.ap, single.ap
        table.append(f"| {name} | {' | '.join(f'{x:.3f}' for x in figures)} | {false_share:.0%} | {seconds:.0f} |")
    print("\n".join(table))


if __name__ == "__main__":
    main()
