"""Everything that is claimed of a GPU. Each part should take under ten minutes.

    python benchmarks/gpu.py tests
    python benchmarks/gpu.py fit --data coco128
    python benchmarks/gpu.py base --data bccd
    python benchmarks/gpu.py speed --data coco128 --peer-python PYTHON

`speed` compares yolov3-tiny with Ultralytics' yolov3-tiny.yaml at 416, batch 64 and mixed precision, from JPEG files.
Its training rate is that of the epochs after the first, on the data repeated ten times, without validation.
"""

import argparse
import csv
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

SIDE, BATCH, EPOCHS, COPIES = 416, 64, 10, 10


def train(args, data, out, *options):
    start = time.monotonic()
    command = [sys.executable, "-m", "lookonce", "train", data, "--out", out, "--device", args.device, *options]
    subprocess.run(list(map(str, command)), check=True, stdout=sys.stderr)
    with (out / "history.csv").open() as file:
        return time.monotonic() - start, [{k: float(v) for k, v in row.items()} for row in csv.DictReader(file)]


def tests(args, scratch):
    subprocess.run([sys.executable, "-m", "pytest", "-q", "-m", "cuda"], cwd=Path(__file__).parent.parent, check=True)


def fit(args, scratch):
    options = "--model", "yolov3", "--size", SIDE, "--epochs", args.epochs or 300, "--val-split", "train"
    seconds, history = train(args, args.data, scratch / "run", *options)
    print(f"yolov3: AP50 {max(row['ap50'] for row in history):.3f} on its training pictures, in {seconds:.0f} s")


def base(args, scratch):
    import lookonce

    seconds, _ = train(args, args.data, scratch / "run", "--time", "1m")
    for device in (args.device, "cpu"):
        scores = lookonce.evaluate(lookonce.load(scratch / "run", device=device), args.data)
        print(f"base after {seconds:.0f} s, scored on {device}: AP {scores.ap:.3f}")


def prediction(network, many, one, photos):
    """`many` takes a list of files and `one` a file, each as far as boxes on the host."""
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        network(torch.zeros(1, 3, SIDE, SIDE))

    def seconds(function, argument):
        start = time.perf_counter()
        function(argument)
        return time.perf_counter() - start

    seconds(many, photos)
    return {
        "GFLOPs": counter.get_total_flops() / 1e9,
        "predicted pictures a second": len(photos) / seconds(many, photos),
        "ms for one picture": 1000 * statistics.median(seconds(one, photo) for photo in photos[:50]),
    }


def peer(args, scratch):
    from ultralytics import YOLO

    data, ends, gpu = args.data, [], args.device != "cpu"
    model, settings = YOLO("yolov3-tiny.yaml"), {"imgsz": SIDE, "device": 0 if gpu else "cpu"}
    model.add_callback("on_train_epoch_end", lambda _: ends.append(time.monotonic()))
    # Without mosaic its loader does less, as ours does.
    options = {"batch": BATCH, "cache": "ram", "mosaic": 0.0, "val": False, "plots": False, "project": scratch}
    model.train(data=data / "data.yaml", epochs=args.epochs or EPOCHS, workers=os.cpu_count(), **options, **settings)
    photos, settings = (
        sorted((data / "images/train").iterdir()),
        settings | {"quantize": 16 if gpu else None, "rect": False},
    )

    def boxes(source, **more):
        return [each.boxes.data.cpu() for each in model(source, stream=True, verbose=False, **settings, **more)]

    result = prediction(
        YOLO("yolov3-tiny.yaml").model.eval(), lambda _: boxes(data / "images/train", batch=BATCH), boxes, photos
    )
    result["trained pictures a second"] = len(photos) * (len(ends) - 1) / (ends[-1] - ends[0])
    (data / "peer.json").write_text(json.dumps(result))


def speed(args, scratch):
    from matplotlib import font_manager

    import lookonce
    from lookonce import boxes
    from lookonce.models import yolov3_tiny
    from lookonce.training.schedule import Schedule

    dataset = lookonce.load_dataset(args.data)
    samples = next(iter(dataset.splits.values()))
    for split, chosen in ("train", samples[8:] * args.copies), ("val", samples[:8]):
        for kind in ("images", "labels"):
            (scratch / kind / split).mkdir(parents=True)
        for index, sample in enumerate(chosen):
            shutil.copy(sample.image, scratch / "images" / split / f"{index}{sample.image.suffix}")
            found = sample.objects
            shares = np.hstack([boxes.centres(found.boxes), boxes.sizes(found.boxes)]) / (sample.size * 2)
            np.savetxt(scratch / f"labels/{split}/{index}.txt", np.c_[found.class_ids, shares], "%d %f %f %f %f")
    places = {"path": str(scratch), "train": "images/train", "val": "images/val"}
    (scratch / "data.yaml").write_text(json.dumps(places | {"names": dataset.classes}))
    (scratch / "Ultralytics").mkdir()
    shutil.copy(font_manager.findfont("DejaVu Sans"), scratch / "Ultralytics/Arial.ttf")  # or it downloads one
    offline = {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": str(scratch)}
    epochs = ["--epochs", str(args.epochs or EPOCHS)]
    command = [args.peer_python, Path(__file__).resolve(), "peer", "--data", scratch, "--device", args.device, *epochs]
    subprocess.run(command, env=os.environ | offline, cwd=scratch, check=True, stdout=sys.stderr)

    ends, stepped = [], Schedule.stepped
    Schedule.stepped = lambda *arguments: ends.append(time.monotonic()) or stepped(*arguments)
    Schedule.validation_due = property(lambda self: self.progress >= 1)  # only at the end, as the peer's
    options = {"batch": BATCH, "epochs": args.epochs or EPOCHS, "device": args.device, "out": scratch / "run"}
    detector = lookonce.load(lookonce.train(scratch, "yolov3-tiny", **options).model, device=args.device)
    detector.engine.batch = BATCH
    ends = ends[len(ends) // options["epochs"] :]
    photos = sorted((scratch / "images/train").iterdir())
    ours = prediction(yolov3_tiny().eval(), lambda files: list(detector.stream(files)), detector, photos)
    ours["trained pictures a second"] = min(BATCH, len(photos)) * (len(ends) - 1) / (ends[-1] - ends[0])
    for name, theirs in json.loads((scratch / "peer.json").read_text()).items():
        print(f"{name}: lookonce {ours[name]:.1f}, Ultralytics {theirs:.1f}, ratio {ours[name] / theirs:.2f}")


def main():
    parts = {part.__name__: part for part in (tests, fit, base, speed, peer)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--data", type=lambda text: Path(text).resolve())
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--device", default="cuda", help="cpu, with few --epochs and --copies, tries the script out")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--copies", type=int, default=COPIES)
    args = parser.parse_args()
    print(torch.cuda.get_device_name() if args.device == "cuda" else args.device, f"torch {torch.__version__}")
    with tempfile.TemporaryDirectory() as scratch:
        parts[args.part](args, Path(scratch))


if __name__ == "__main__":
    main()
