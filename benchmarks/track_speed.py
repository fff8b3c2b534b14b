"""From a 1080p file to a drawn, tracked video: `lookonce predict --track` against `yolo track save=True`.

    python benchmarks/track_speed.py CLIP --peer-python PEERS/bin/python

CLIP is repeated and scaled to 1080p H.264 by `ffmpeg`. Each side is a whole process, without bfloat16, and a figure is
the median of the rounds. The peer is YOLO26n with random weights, at our model's size. It needs the package `lap`.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
from published import AVX2

import lookonce

PEER = "yolo track"


def make_clip(source, frames, path):
    command = ["ffmpeg", "-v", "error", "-stream_loop", "-1", "-i", source, "-frames:v", str(frames), "-an"]
    subprocess.run([*command, "-vf", "scale=1920:1080", "-c:v", "libx264", "-preset", "veryfast", path], check=True)


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(command, environment, frames):
    """Runs in an empty folder, in which it must leave one whole 1080p video."""
    with tempfile.TemporaryDirectory() as folder:
        start, processor = time.perf_counter(), processor_seconds()
        subprocess.run(list(map(str, command)), env=environment, cwd=folder, check=True, capture_output=True)
        seconds, processor = time.perf_counter() - start, processor_seconds() - processor
        (video,) = (path for path in Path(folder).rglob("*") if path.suffix in (".mp4", ".avi"))
        capture = cv2.VideoCapture(str(video))
        assert (capture.get(cv2.CAP_PROP_FRAME_COUNT), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)) == (frames, 1080)
        return {"seconds": seconds, "processor seconds": processor, "MB": video.stat().st_size / 1e6}


def measure(args, work):
    environment = os.environ | AVX2 | {"LOOKONCE_CACHE": f"{work}/cache", "YOLO_CONFIG_DIR": str(work)}
    environment |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false"}
    side = max(lookonce.load(args.model).spec.size)
    save_model = "from ultralytics import YOLO; YOLO('yolo26n.yaml').save('random.pt')"
    subprocess.run([args.peer_python, "-c", save_model], env=environment, cwd=work, check=True, capture_output=True)

    def run_each(clip, frames):
        yolo = [Path(args.peer_python).with_name("yolo"), "track", f"model={work}/random.pt", f"source={clip}"]
        ours = [sys.executable, "-m", "lookonce", "predict", clip, "--model", args.model, "--track", "--out", "a.mp4"]
        return {
            PEER: run([*yolo, f"imgsz={side}", "save=True", "device=cpu", "save_dir=."], environment, frames),
            "lookonce": run(ours, environment, frames),
            "lookonce, no ffmpeg": run(ours, environment | {"PATH": ""}, frames),
        }

    make_clip(args.clip, 12, work / "warm.mp4")
    make_clip(args.clip, args.frames, work / "1080p.mp4")
    run_each(work / "warm.mp4", 12)
    rounds = [run_each(work / "1080p.mp4", args.frames) for _ in range(args.rounds)]
    source = {"frames": args.frames, "source MB": (work / "1080p.mp4").stat().st_size / 1e6}
    return {"model": args.model, "size": side, **source, "rounds": rounds}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--model", default="nano-voc")
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--results", type=Path, default=Path(__file__).with_name("results") / "track_speed.json")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        results = measure(args, Path(work))
    args.results.write_text(json.dumps(results, indent=1) + "\n")

    def median(side, figure):
        return statistics.median(each[side][figure] for each in results["rounds"])

    print(f"{args.frames} frames, {results['source MB']:.1f} MB; {args.model} and YOLO26n at {results['size']}")
    print(f"{'':20} seconds  frames/s  speed  processor s     MB")
    for side in results["rounds"][0]:
        seconds, processor, size = (median(side, figure) for figure in ("seconds", "processor seconds", "MB"))
        speed = median(PEER, "seconds") / seconds
        print(f"{side:20} {seconds:7.2f} {args.frames / seconds:9.1f} {speed:5.2f}× {processor:12.1f} {size:6.1f}")


if __name__ == "__main__":
    main()
