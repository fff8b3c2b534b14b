"""Tiled prediction against SAHI driving the same ONNX export with slices of the same size, in float32.

python benchmarks/tiles.py DATA --peer-python PEERS/bin/python [--person player,goalkeeper,referee]

Both read the picture files, overlap their tiles by a fifth, and also look at the whole picture. Times leave out loading
the model and a first picture.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import lookonce
from lookonce.evaluation.scores import score
from lookonce.evaluation.scoring import match_classes


def run_peer(python, **job):
    """The result of peer_export.py for that job."""
    with tempfile.TemporaryDirectory() as folder:
        job_file, result_file = Path(folder, "job.json"), Path(folder, "result.json")
        job_file.write_text(json.dumps(job, default=str))
        offline = {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": folder}
        command = [python, Path(__file__).with_name("peer_export.py"), job_file, result_file]
        done = subprocess.run(command, env=os.environ | offline, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(done.stderr)
        result = json.loads(result_file.read_text())
    return result | {"rows": [np.array(rows, np.float32).reshape(-1, 6) for rows in result["rows"]]}


def run_ours(detector, pictures, conf, streaming):
    detector(pictures[0], conf)
    start, processor = time.perf_counter(), time.process_time()
    found = list(detector.stream(pictures, conf)) if streaming else [detector(each, conf) for each in pictures]
    times = {"seconds": time.perf_counter() - start, "processor": time.process_time() - processor}
    return {"rows": [np.column_stack([each.boxes, each.scores, each.class_ids]) for each in found], **times}


def average_precision(result, samples, classes, from_data):
    """In the model's `classes`. `from_data` gives the model's class for each of the data's, or -1."""
    truths = [replace(sample.objects, class_ids=from_data[sample.objects.class_ids]) for sample in samples]
    found = []
    for sample, unsorted in zip(samples, result["rows"], strict=True):
        rows = unsorted[np.argsort(-unsorted[:, 4])].astype(np.float32)
        ids = rows[:, 5].astype(np.int64)
        found.append(lookonce.Detections(rows[:, :4], rows[:, 4], ids, np.zeros_like(ids), classes, *sample.size))
    return score([truth[truth.class_ids >= 0] for truth in truths], found, classes)


def main(args, folder):
    dataset = lookonce.load_dataset(args.data)
    samples = dataset.split(args.split)[: args.pictures]
    pictures = [sample.image for sample in samples]
    (export,) = lookonce.export(args.model, "onnx", folder, resize="pad")
    engines = "openvino", "onnxruntime"
    ours = {engine: lookonce.load(export, tile=args.tile, engine=engine, precision="float32") for engine in engines}
    classes = ours["openvino"].classes
    if args.person:
        people = np.isin(dataset.classes, args.person.split(","))
        from_data = np.where(people, classes.index("person"), -1)
    else:
        from_data = match_classes(dataset.classes, classes)

    print("| Threshold | Program | ms a picture | Processor ms | Speed | AP | AP50 |\n|---|---|---|---|---|---|---|")
    for conf in args.conf:
        peer = run_peer(args.peer_python, export=export, pictures=pictures, conf=conf, tile=args.tile)
        results = {
            "SAHI, ONNX Runtime": peer,
            "lookonce, ONNX Runtime, calls": run_ours(ours["onnxruntime"], pictures, conf, streaming=False),
            "lookonce, OpenVINO, calls": run_ours(ours["openvino"], pictures, conf, streaming=False),
            "lookonce, OpenVINO, `stream`": run_ours(ours["openvino"], pictures, conf, streaming=True),
        }
        for name, result in results.items():
            scores = average_precision(result, samples, classes, from_data)
            wall, processor = (1000 * result[key] / len(pictures) for key in ("seconds", "processor"))
            figures = f"{wall:.0f} | {processor:.0f} | {peer['seconds'] / result['seconds']:.1f}×"
            print(f"| {conf} | {name} | {figures} | {scores.ap:.3f} | {scores.ap50:.3f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--peer-python", required=True)
    parser.add_argument("--model", default="nano-voc")
    parser.add_argument("--tile", type=int, default=416)
    parser.add_argument("--conf", type=float, nargs="+", default=[0.01, 0.25])
    parser.add_argument("--split", default="val")
    parser.add_argument("--pictures", type=int, help="use only the first few")
    parser.add_argument("--person", help="the data's classes that count as the model's person; no others are scored")
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), scratch)
