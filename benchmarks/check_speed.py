"""`lookonce check` against Ultralytics' first scan of the same pictures, and how `check` grows with the data.

    python benchmarks/check_speed.py DATA --peer-python PYTHON

The pictures of DATA's training and validation splits are copied to a scratch folder with YOLO labels, and both sides
read that copy. `check` also reads DATA as it is, and a set of `--scale` times the size. That one is made of hard links,
with all the pictures in the same splits as their originals. Times are of whole processes, and the median of `--runs`,
with the files in the system's cache. Each run starts without either side's own cache, and the peer has no network.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from lookonce import boxes, load_dataset

# What its trainer does before the first step. It leaves a core idle by itself, so it also gets a turn with them all.
PEER = """
import sys, time, yaml
from ultralytics.data import dataset
dataset.NUM_THREADS = int(sys.argv[2]) or dataset.NUM_THREADS
start, data = time.monotonic(), yaml.safe_load(open(sys.argv[1] + "/data.yaml"))
found = [dataset.YOLODataset(f"{sys.argv[1]}/{data[split]}", data=data, augment=False) for split in ("train", "val")]
print(sum(map(len, found)), time.monotonic() - start)
"""


def save_as_yolo(data, folder):
    dataset = load_dataset(data)
    for split in ("train", "val"):
        for kind in ("images", "labels"):
            (folder / kind / split).mkdir(parents=True)
        for sample in dataset.split(split):
            # A copy, because the peer rewrites pictures that it thinks are damaged.
            shutil.copyfile(sample.image, folder / "images" / split / sample.image.name)
            found = sample.objects
            shares = np.hstack([boxes.centres(found.boxes), boxes.sizes(found.boxes)]) / (sample.size * 2)
            rows = np.column_stack([found.class_ids, shares])
            np.savetxt(folder / "labels" / split / f"{sample.image.stem}.txt", rows, "%d %.6f %.6f %.6f %.6f")
    settings = {"train": "images/train", "val": "images/val", "names": dataset.classes}
    (folder / "data.yaml").write_text(json.dumps(settings))


def multiply(source, folder, times):
    for split in source.glob("*/*/"):
        (target := folder / split.relative_to(source)).mkdir(parents=True)
        for file in split.iterdir():
            for copy in range(times):
                (target / f"{copy}-{file.name}").hardlink_to(file)
    shutil.copy(source / "data.yaml", folder)


def measure(command, **environment):
    """Wall seconds, CPU seconds and peak megabytes of one process, and the last line that it printed."""
    start = time.monotonic()
    with subprocess.Popen(list(map(str, command)), env=os.environ | environment, stdout=subprocess.PIPE) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, printed.splitlines()[-1]


def run_ours(data):
    with tempfile.TemporaryDirectory() as cache:
        *figures, printed = measure([sys.executable, "-m", "lookonce", "check", data, "--json"], LOOKONCE_CACHE=cache)
    splits = json.loads(printed)["splits"]
    return splits["train"]["images"] + splits["val"]["images"], *figures


def run_peer(python, data, scratch, threads):
    for cache in data.glob("labels/*.cache"):
        cache.unlink()
    offline = {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": str(scratch)}
    *figures, printed = measure(["unshare", "-n", python, "-c", PEER, data, threads], **offline)
    pictures, scan = printed.split()[-2:]
    return int(pictures), *figures, float(scan)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--scale", type=int, default=10)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        copy, large = Path(scratch, "yolo"), Path(scratch, "large")
        with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts at its parent's, so this one stays small
            pool.submit(save_as_yolo, args.data, copy).result()
        multiply(copy, large, args.scale)
        os.sync()  # writing the copies to disk would otherwise run during the first measurements
        sides = {
            "Ultralytics, its threads": lambda: run_peer(args.peer_python, copy, scratch, 0),
            "Ultralytics, every core": lambda: run_peer(args.peer_python, copy, scratch, os.cpu_count()),
            "check, YOLO labels": lambda: run_ours(copy),
            "check, DATA as it is": lambda: run_ours(args.data),
        }
        rounds = [[run() for run in sides.values()] for _ in range(args.runs)]  # in turns, so that noise is shared
        results = {
            name: list(map(statistics.median, zip(*runs, strict=True)))
            for name, runs in zip(sides, zip(*rounds, strict=True), strict=True)
        }
        results[f"check, {args.scale}× as many"] = run_ours(large)
    *peers, ours, _, larger = results.values()
    peer = min(peers, key=lambda figures: figures[1])
    print(f"{'':26} pictures  wall s   CPU s  peak MB  as fast as the faster peer")
    for name, (pictures, wall, cpu, memory, *_) in results.items():
        ratio = f"{peer[1] / wall:.2f}×" if pictures == peer[0] else ""
        print(f"{name:26} {pictures:8.0f} {wall:7.2f} {cpu:7.2f} {memory:8.0f}  {ratio}")
    print(f"The peer's scan without its imports takes {peer[4]:.2f} s.")
    growth = [after / before for before, after in zip(ours, larger, strict=True)]
    print("{:.0f}× the pictures take {:.1f}× the time, {:.1f}× the CPU time and {:.1f}× the memory.".format(*growth))


if __name__ == "__main__":
    main()
