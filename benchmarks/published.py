"""`lookonce train DATA` against the Ultralytics runs that the owners of four data sets published.

    python benchmarks/published.py --set pcb-defects=DIR --set football=DIR --set potholes=DIR --set rice-pests=DIR

Each run is a whole process with an empty cache, without bfloat16 unless --bfloat16 is given. pycocotools scores the
whole validation and test splits. Results are added to results/published.json, and a run that is there is not repeated.
Any other set can be named too, and has no share.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from time_to_accuracy import predictions, prepare, scores, timed

import lookonce
from lookonce.catalogue import summary

# The best epoch's validation AP of yolov8n.pt fine-tuned at 640, from each repository's results.csv.
PUBLISHED = {
    "pcb-defects": 0.448,  # Harshit-jain-2004/FaultVision
    "football": 0.432,  # rahulg-101/Objection-Detection-and-Tracking-on-Football-Players
    "potholes": 0.506,  # AkshatDesai10/Pothole-detection-system
    "rice-pests": 0.584,  # AhmadSubadri/dataset-pest-rice
}
AVX2 = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}


def run(name, source, options, environment):
    with tempfile.TemporaryDirectory() as scratch:
        data, out = Path(scratch, "data"), Path(scratch, "run")
        prepare(name, source, data)
        command = [sys.executable, "-m", "lookonce", "train", data, "--out", out, *options]
        seconds = timed(command, LOOKONCE_CACHE=str(Path(scratch, "cache")), **environment)
        detector = lookonce.load(out, precision="float32")
        return {"seconds": seconds, "model": summary(detector.spec)} | scores(data, predictions(detector))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--set", action="append", required=True, metavar="NAME=DIR")
    parser.add_argument("--options", default="", help="more options for lookonce train")
    parser.add_argument("--bfloat16", action="store_true")
    parser.add_argument("--results", type=Path, default=Path(__file__).with_name("results") / "published.json")
    args = parser.parse_args()
    results = json.loads(args.results.read_text()) if args.results.exists() else {}
    shares = []
    for name, source in (entry.split("=", 1) for entry in args.set):
        key = " ".join([name, "bfloat16" if args.bfloat16 else "AVX2", *args.options.split()])
        if key not in results:
            results[key] = run(name, Path(source), args.options.split(), {} if args.bfloat16 else AVX2)
            args.results.parent.mkdir(exist_ok=True)
            args.results.write_text(json.dumps(results, indent=1) + "\n")
        print(key, results[key], flush=True)
        if name in PUBLISHED:
            shares.append(results[key]["val"][0] / PUBLISHED[name])
            print(f"  {shares[-1]:.2f} of the published {PUBLISHED[name]}", flush=True)
    if shares:
        print(f"Mean share {sum(shares) / len(shares):.2f}, lowest {min(shares):.2f}")


if __name__ == "__main__":
    main()
