"""From a file on disk to boxes: lookonce at its defaults against OpenCV 4, ONNX Runtime and Ultralytics.

    python benchmarks/predict_speed.py WORK VOC2007 yolo-fastest-1.1-xl.weights --peer-python PYTHON

The peers' Python needs OpenCV 4, ONNX Runtime and Ultralytics, and the video needs `ffmpeg`. WORK keeps the inputs
between runs. yolov3 and yolov3-tiny get random weights, with output biases that leave NMS ordinary work. Every side
runs in a process of its own, in turn, and a figure is the median of the rounds.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

import lookonce
from lookonce.resize import fit

PEER = Path(__file__).with_name("peer_predict.py")
CANDIDATES_A_PICTURE = 20


def random_weights(name, photos, out):
    import torch

    from lookonce.catalogue import ModelChoice, open_model
    from lookonce.checkpoint import write_checkpoint
    from lookonce.models.model import Model, as_input

    torch.manual_seed(0)
    model = Model(open_model(ModelChoice(name)).spec).requires_grad_(False)
    images = as_input(torch.tensor(np.stack([fit(photo, model.spec).pixels for photo in photos[:8]])))
    for module in model.modules():
        module.momentum = 1.0  # batch norm takes its statistics from these photos
    model(images)
    for scale, raw in zip(model.spec.scales, model.eval()(images), strict=True):
        logits = raw.unflatten(1, (scale.boxes, -1))
        bias = model.layers[scale.position - 1].conv.bias.view(scale.boxes, -1)
        weight = model.layers[scale.position - 1].conv.weight.view(scale.boxes, bias.shape[1], -1)
        # Objectness passes a threshold of 0.25 in a few cells, and each anchor is sure of one class.
        weight[:, 4] *= 8
        objectness = 8 * (logits[:, :, 4] - bias[:, 4, None, None])
        count = CANDIDATES_A_PICTURE * len(images) // len(model.spec.scales)
        bias[:, 4], bias[:, 5:] = -1.1 - objectness.flatten().topk(count).values[-1], -6
        bias[:, 5:].diagonal().fill_(6)
    write_checkpoint(model.checkpoint(), out.with_suffix(".safetensors"))
    lookonce.export(out.with_suffix(".safetensors"), out=out)


def prepare(args):
    work, photos = args.work, sorted((args.voc / "JPEGImages").glob("*.jpg"))
    if (work / "ready").exists():
        return
    shutil.rmtree(work / "models", ignore_errors=True)
    for count in (24, 200):
        (work / f"{count} photos").mkdir(parents=True, exist_ok=True)
        for photo in photos[:count]:
            shutil.copy(photo, work / f"{count} photos")
    mosaic = Image.new("RGB", (4000, 3000))
    for index, photo in enumerate(photos[:16]):
        mosaic.paste(Image.open(photo).resize((1000, 750)), (index % 4 * 1000, index // 4 * 750))
    mosaic.save(work / "12 megapixels.jpg", quality=92)
    pan = ["ffmpeg", "-v", "error", "-y", "-i", work / "12 megapixels.jpg", "-r", "25", "-pix_fmt", "yuv420p"]
    crop = "format=yuv420p,loop=-1:1,crop=1920:1080:mod(n*5\\,2000):mod(n*3\\,1900)"
    x264 = ["-c:v", "libx264", "-preset", "veryfast"]
    subprocess.run([*pan, "-vf", crop, "-frames:v", "200", *x264, work / "1080p.mp4"], check=True)
    subprocess.run([*pan, "-vf", f"{crop},scale=480:270", "-frames:v", "500", *x264, work / "short.mp4"], check=True)
    repeat = ["ffmpeg", "-v", "error", "-y", "-stream_loop", "19", "-i", work / "short.mp4", "-c", "copy"]
    subprocess.run([*repeat, work / "long.mp4"], check=True)

    voc = lookonce.load_dataset(args.voc)
    samples = next(iter(voc.splits.values()))
    few = replace(voc, splits={"train": samples[:16], "val": samples[16:24]})
    lookonce.export(args.fastest, out=work / "models/fastest.weights")
    for name in ("fastest", "yolov3-tiny", "yolov3"):
        weights = work / f"models/{name}.weights"
        if name != "fastest":
            random_weights(name, photos, weights)
            lookonce.export(weights, out=work / f"models/{name}-int8.xml", int8=few)
        lookonce.export(weights, out=weights.with_suffix(".onnx"))
    (work / "ready").touch()


def ours(model, precision, source, repeats):
    """Prints what peer_predict.py does, then the seconds of a bare call of the engine's compiled graph."""
    detector, source = lookonce.load(model, precision=precision or None, device="cpu"), Path(source)
    single = source.suffix == ".jpg"
    warm = [detector(source) for _ in range(2)] if single else list(islice(detector.stream(source), 16))
    start = time.perf_counter()
    counts = [
        len(each) for _ in range(int(repeats)) for each in ([detector(source)] if single else detector.stream(source))
    ]
    seconds = (time.perf_counter() - start) / len(counts)
    request = detector.engine._compiled[False].create_infer_request()
    pixels = fit(warm[0].image or np.zeros((9, 9, 3), np.uint8), detector.spec).pixels[None]
    bare = [timed(request.infer, [pixels]) for _ in range(max(5, int(0.2 / seconds)))]
    print(seconds, np.mean(counts), statistics.median(bare))


def timed(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def medians(commands, rounds):
    results = [
        [
            list(map(float, subprocess.check_output(list(map(str, each)), timeout=300).split()))
            for each in commands.values()
        ]
        for _ in range(rounds)
    ]
    return {name: np.median(rows, 0) for name, rows in zip(commands, zip(*results, strict=True), strict=True)}


def steady(args):
    for name, side, source, repeats in (
        ("yolov3", 416, "24 photos", 1),
        ("yolov3-tiny", 416, "200 photos", 1),
        ("fastest", 320, "200 photos", 2),
        ("fastest", 320, "12 megapixels.jpg", 15),
        ("fastest", 320, "1080p.mp4", 1),
    ):
        weights, rest = args.work / f"models/{name}.weights", [args.work / source, repeats]
        commands = {
            "OpenCV 4": [args.peer_python, PEER, "opencv", weights, side, *rest],
            "ONNX Runtime": [args.peer_python, PEER, "onnxruntime", weights.with_suffix(".onnx"), side, *rest],
            "lookonce": [sys.executable, __file__, "ours", weights, "", *rest],
            "lookonce, float32": [sys.executable, __file__, "ours", weights, "float32", *rest],
        }
        if (int8 := weights.with_name(f"{name}-int8.xml")).exists():
            commands["lookonce, int8"] = [sys.executable, __file__, "ours", int8, "", *rest]
        compare(f"{name} at {side}, {source}", commands, args.rounds)


def nano(args):
    with Image.open(args.work / "12 megapixels.jpg") as large:
        large.resize((1024, 768)).save(args.work / "1024 pixels.jpg", quality=90)
    shutil.copy(min((args.work / "24 photos").iterdir()), args.work / "VOC photo.jpg")
    for source, repeats in ("VOC photo.jpg", 60), ("1024 pixels.jpg", 60), ("200 photos", 1):
        rest = [args.work / source, repeats]
        commands = {
            f"YOLO26n, {runtime}": [args.peer_python, PEER.with_stem("peer_yolo26"), runtime, args.work, *rest]
            for runtime in ("torch", "onnx", "script")
        }
        for name, precision in ("lookonce", ""), ("lookonce, float32", "float32"):
            commands[name] = [sys.executable, __file__, "ours", "nano-voc", precision, *rest]
        compare(f"nano-voc at 416, {source}", commands, args.rounds)


def compare(title, commands, rounds):
    results = medians(commands, rounds)
    peer = min(row[0] for name, row in results.items() if not name.startswith("lookonce"))
    print(title)
    for name, (seconds, boxes, *bare) in results.items():
        over = f", {seconds / bare[0]:.2f} of a bare call" if bare else ""
        print(f"  {name:18} {1000 * seconds:7.2f} ms {peer / seconds:5.2f}×  {boxes:.1f} boxes{over}", flush=True)


def start_up(args):
    photo = next((args.work / "24 photos").iterdir())
    with tempfile.TemporaryDirectory() as scratch:
        offline = {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": scratch}

        def run(*command, cache="warm"):
            environment = os.environ | offline | {"LOOKONCE_CACHE": f"{scratch}/{cache}"}
            return timed(subprocess.run, command, env=environment, cwd=scratch, check=True, capture_output=True)

        run(args.peer_python, "-c", "from ultralytics import YOLO; YOLO('yolo26n.yaml').save('random.pt')")
        peer = [Path(args.peer_python).with_name("yolo"), "predict", "model=random.pt", f"source={photo}", "imgsz=416"]
        own = [sys.executable, "-m", "lookonce", "predict", photo, "--model", args.work / "models/yolov3-tiny.weights"]
        rounds = [(run(*peer), run(*own), run(*own, cache=number)) for number in range(1 + 2 * args.rounds)]
    peer, warm, cold = np.median(rounds[1:], 0)
    print(f"Whole command for one photo: yolo predict {peer:.2f} s; lookonce {warm:.2f} s ({peer / warm:.2f}×)", end="")
    print(f"; with nothing cached {cold:.2f} s ({peer / cold:.2f}×)", flush=True)


def memory(args):
    with tempfile.TemporaryDirectory() as scratch:
        command = ["predict", args.work / "long.mp4", "--model", args.work / "models/fastest.weights", "--json"]
        process = psutil.Popen([sys.executable, "-m", "lookonce", *command, "--out", scratch], stdout=subprocess.PIPE)
        for number, _ in enumerate(process.stdout, 1):
            if number in (1000, 5000, 9990):
                print(f"Frame {number}, drawing the video too: {process.memory_info().rss / 1e6:.0f} MB", flush=True)
        process.wait()


def main():
    parts = {"steady": steady, "nano": nano, "start-up": start_up, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("work", "voc", "fastest"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--parts", nargs="*", choices=parts, default=list(parts))
    args = parser.parse_args()
    prepare(args)
    for part in args.parts:
        parts[part](args)


if __name__ == "__main__":
    ours(*sys.argv[2:]) if sys.argv[1:2] == ["ours"] else main()
