"""Whether an ONNX or OpenVINO export gives the same boxes in Ultralytics as here.

python benchmarks/ultralytics_parity.py PEERS/bin/python PICTURES... [--model nano-voc] [--resize pad] [--format onnx]

With `--theirs A.onnx B.onnx`, it compares files that Ultralytics exported, as `lookonce.load` runs them by default.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from tiles import run_peer

import lookonce
from lookonce.boxes import areas, iou

CONF, ULTRALYTICS_IOU, MATCHING_IOU = 0.25, 0.7, 0.5


def compare(ours, theirs):
    """Counts of boxes with a match of their class on the other side, and the IoU of ours with theirs."""
    overlaps = [
        iou(found.boxes, rows[:, :4]) * (found.class_ids[:, None] == rows[:, 5])
        for found, rows in zip(ours, theirs, strict=True)
    ]
    here, there = (np.concatenate([each.max(axis, initial=0) for each in overlaps]) for axis in (1, 0))
    counts = " | ".join(f"{(best > MATCHING_IOU).sum()} of {len(best)}" for best in (here, there))
    return f"{counts} | {np.median(here):.4f}"


def count_identical(found, rows):
    """Of ours, those that Ultralytics has with the same class, within 0.05 pixel and 0.001 in score."""
    ours = np.column_stack([found.boxes, found.scores, found.class_ids])
    return int((np.abs(ours[:, None] - rows) <= [0.05] * 4 + [0.001, 0]).all(2).any(1).sum())


def compare_their_exports(args):
    print("| File | Our boxes | Theirs | Of those, with an area | Identical |\n|---|---|---|---|---|")
    for export in args.theirs:
        detector = lookonce.load(export)
        job = {"pictures": args.pictures, "conf": CONF, "iou": ULTRALYTICS_IOU, "imgsz": detector.spec.size[::-1]}
        ours, theirs = detector(args.pictures), run_peer(args.peer_python, export=export, max_det=30_000, **job)["rows"]
        rows, identical = np.concatenate(theirs), sum(map(count_identical, ours, theirs, strict=True))
        with_area = np.count_nonzero(areas(rows[:, :4]))
        print(f"| {export.name} | {sum(map(len, ours))} | {len(rows)} | {with_area} | {identical} |", flush=True)


def main(args, folder):
    if args.theirs:
        compare_their_exports(args)
        return
    # Ultralytics opens an OpenVINO model by its folder, which must have such a name.
    file, *_ = lookonce.export(args.model, args.format, Path(folder, "parity_openvino_model"), resize=args.resize)
    export = file.parent if args.format == "openvino" else file
    theirs = run_peer(args.peer_python, export=export, pictures=args.pictures, conf=CONF, iou=ULTRALYTICS_IOU)["rows"]
    print("| Our NMS | Ours with a match | Theirs with a match | Median IoU |\n|---|---|---|---|")
    for name, options in (
        ("At 0.6", {"nms": "iou", "iou": 0.6}),
        ("Voting", {"nms": "vote"}),
        ("As theirs", {"nms": "iou", "iou": ULTRALYTICS_IOU}),
    ):
        detector = lookonce.load(export, precision="float32", **options)
        print(f"| {name} | {compare(list(detector.stream(args.pictures, CONF)), theirs)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer_python")
    parser.add_argument("pictures", nargs="+", type=Path)
    parser.add_argument("--model", default="nano-voc")
    parser.add_argument("--resize", default="pad")
    parser.add_argument("--theirs", nargs="+", type=Path)
    parser.add_argument("--format", default="onnx", choices=["onnx", "openvino"])
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), scratch)
