"""One JPEG to boxes: `nano-voc` against a bare ONNX Runtime script for YOLO26n, both at 416.

    python benchmarks/one_jpeg.py WORK VOC2007_TEST --peer-python PEERS/bin/python

Every side runs in a process of its own, in turn, and makes one call for each photo. A figure is the median of the
rounds. ONNX Runtime cannot be held to an instruction set, so the script uses all that the processor has. The peers'
Python is needed only to export YOLO26n into WORK.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import peer_yolo26

import lookonce

MODEL, PEER = "nano-voc", "YOLO26n script"
# Each side's instruction set and precision. "default" is what `lookonce.load` chooses there.
SIDES = {
    PEER: ("ALL", "float32"),
    "AVX2, default": ("AVX2", "default"),
    "AVX2, float32": ("AVX2", "float32"),
    "AVX-512 without bfloat16, default": ("AVX512_CORE_VNNI", "default"),
    "AVX-512 without bfloat16, float32": ("AVX512_CORE_VNNI", "float32"),
    "Whole processor, default": ("ALL", "default"),
}
SCORED_SIDES = "AVX2, default", "AVX-512 without bfloat16, float32"


def load(side):
    precision = SIDES[side][1]
    return lookonce.load(MODEL, device="cpu", precision=None if precision == "default" else precision)


def time_calls(args):
    detect = peer_yolo26.script(str(args.work / "yolo26n-random.onnx")) if args.side == PEER else load(args.side)
    photos = list(map(str, sorted((args.voc / "JPEGImages").glob("*.jpg"))[: args.photos]))
    for photo in photos[:10]:
        detect(photo)
    start, processor = time.perf_counter(), time.process_time()
    for photo in photos:
        detect(photo)
    seconds = {"ms": time.perf_counter() - start, "processor_ms": time.process_time() - processor}
    engine = "ONNX Runtime, cpu, float32" if args.side == PEER else str(detect.engine)
    return {key: 1000 * value / len(photos) for key, value in seconds.items()} | {"engine": engine}


def score(args):
    voc = lookonce.load_dataset(args.voc)
    first = replace(voc, splits={"test": voc.split("test")[: args.scored]})
    return lookonce.evaluate(load(args.side), first, split="test").ap


def in_a_process(task, side):
    command = [sys.executable, __file__, *sys.argv[1:], "--task", task, "--side", side]
    return json.loads(subprocess.check_output(command, env=os.environ | {"ONEDNN_MAX_CPU_ISA": SIDES[side][0]}))


def compare(args):
    args.work.mkdir(parents=True, exist_ok=True)
    if not (args.work / "yolo26n-random.onnx").exists():
        photo = next((args.voc / "JPEGImages").glob("*.jpg"))
        subprocess.check_output([args.peer_python, peer_yolo26.__file__, "script", args.work, photo, "1"])
    rounds = [{side: in_a_process("time", side) for side in SIDES} for _ in range(args.rounds)]
    aps = {side: in_a_process("score", side) for side in SCORED_SIDES}
    record = {"cores": lookonce.machine.usable_cores(), "photos": args.photos, "scored": args.scored}
    args.results.write_text(json.dumps(record | {"rounds": rounds, "ap": aps}, indent=1) + "\n")

    def median(side, key):
        return statistics.median(each[side][key] for each in rounds)

    print("| Side | Engine | ms | Speed | Processor ms | AP |\n|---|---|---|---|---|---|")
    for side in SIDES:
        times = f"{median(side, 'ms'):.2f} | {median(PEER, 'ms') / median(side, 'ms'):.2f}×"
        ap = f"{aps[side]:.4f}" if side in aps else ""
        print(f"| {side} | {rounds[0][side]['engine']} | {times} | {median(side, 'processor_ms'):.2f} | {ap} |")


def main():
    tasks = {"time": time_calls, "score": score}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("voc", type=Path)
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--photos", type=int, default=100, help="how many are timed")
    parser.add_argument("--scored", type=int, default=1000, help="how many are scored")
    parser.add_argument("--results", type=Path, default=Path(__file__).with_name("results") / "one_jpeg.json")
    parser.add_argument("--task", choices=tasks, help=argparse.SUPPRESS)
    parser.add_argument("--side", choices=SIDES, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.task:
        print(json.dumps(tasks[args.task](args)))
    else:
        compare(args)


if __name__ == "__main__":
    main()
