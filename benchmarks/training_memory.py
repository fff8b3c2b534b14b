"""Training's memory on data that does not fit its budget.

    python benchmarks/training_memory.py VOC2007 --model base --copies 2 --size 224 --time 4m --free 4
    python benchmarks/training_memory.py VOC2007 --model yolov3-tiny --copies 10 --size 416 --time 1m --free 1

The data is trainval, that many times over. For base each copy is changed a little, to need its own features.
Training is told that `--free` gigabytes are free, and its resident memory is printed at each tenth of the time.
"""

import argparse
import logging
import os
import tempfile
import threading
import time
from dataclasses import replace
from pathlib import Path

import cv2
import psutil

import lookonce
from lookonce.settings import parse_seconds
from lookonce.training import trainer


def changed(sample, number, folder):
    path = folder / f"{number}-{sample.image.name}"
    cv2.imwrite(str(path), cv2.imread(str(sample.image)), [cv2.IMWRITE_JPEG_QUALITY, 90 - number])
    return replace(sample, image=path)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("voc")
    for name, kind in ("model", str), ("copies", int), ("size", int), ("time", parse_seconds), ("free", float):
        parser.add_argument(f"--{name}", type=kind, required=True)
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    trainer.free_memory = lambda: args.free * 1e9

    def watch():
        while True:
            print(f"{psutil.Process().memory_info().rss / 1e9:.2f} GB", flush=True)
            time.sleep(args.time / 10)

    with tempfile.TemporaryDirectory() as scratch:
        os.environ["LOOKONCE_CACHE"] = scratch
        voc = lookonce.load_dataset(args.voc)
        samples = [
            changed(sample, number, Path(scratch)) if number and args.model == "base" else replace(sample)
            for number in range(args.copies)
            for sample in voc.split("trainval")[10:]
        ]
        dataset = replace(voc, splits={"train": samples, "val": voc.split("trainval")[:10]})
        threading.Thread(target=watch, daemon=True).start()
        lookonce.train(dataset, args.model, size=args.size, time=args.time, out=Path(scratch, "run"), progress=False)


if __name__ == "__main__":
    main()
