"""How much of its speed each job keeps beside busy loops.

    python benchmarks/busy.py DATA --loops 1 4

Every job runs in a process that imports torch before lookonce. A timed run is measured by the seconds that its steps
take, and the others by their whole time.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path


def jobs(data, scratch):
    import torch  # noqa: F401

    import lookonce

    dataset = lookonce.load_dataset(data)
    photos = [sample.image for sample in dataset.splits["train"]]

    def train(model, **options):
        def run():
            os.environ["LOOKONCE_CACHE"] = tempfile.mkdtemp(dir=scratch)
            lookonce.train(dataset, model, out=tempfile.mkdtemp(dir=scratch), progress=False, epochs=1, **options)

        return run

    def timed(model, size):
        def run():
            def follow(status):
                moments.setdefault(status.step, time.perf_counter())
                if status.step == 25:
                    cancel.set()

            moments, cancel = {}, threading.Event()
            options = {"size": size, "time": "1h", "on_progress": follow, "cancel": cancel, "progress": False}
            with suppress(lookonce.Cancelled):
                lookonce.train(few, model, out=tempfile.mkdtemp(dir=scratch), **options)
            return moments[25] - moments[1]

        few = replace(dataset, splits={name: dataset.splits[name][:8] for name in ("train", "val")})
        return run

    def calls(engine, model="nano-voc", count=200):
        detector = lookonce.load(model, engine=engine)
        return lambda: [detector(photo) for photo in islice(cycle(photos), count)]

    def stream(engine):
        detector = lookonce.load("nano-voc", engine=engine)
        return lambda: list(detector.stream(islice(cycle(photos), 200)))

    return {
        "timed nano": lambda: timed("nano", 320),
        "timed base": lambda: timed("base", 256),
        "timed yolov3-tiny": lambda: timed("yolov3-tiny", 224),
        "epoch nano": lambda: train("nano", size=320),
        "epoch base": lambda: train("base", size=160),
        "epoch yolov3-tiny": lambda: train("yolov3-tiny", size=224),
        "call base": lambda: calls("openvino", "base-voc", 20),
        **{f"call {engine}": lambda engine=engine: calls(engine) for engine in ("openvino", "onnxruntime", "torch")},
        **{f"stream {engine}": lambda engine=engine: stream(engine) for engine in ("openvino", "onnxruntime", "torch")},
        "check": lambda: lambda: [lookonce.check(data, decode=True) for _ in range(3)],
    }


@contextmanager
def busy(loops):
    processes = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(loops)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def seconds(job, loops):
    with busy(loops):
        start = time.perf_counter()
        own = job()
        return own if isinstance(own, float) else time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--loops", type=int, nargs="+", default=[1, 4])
    parser.add_argument("--only", default="", help="the jobs whose names start with this")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name, prepare in jobs(args.data, scratch).items():
            if name.startswith(args.only):
                job = prepare()
                job()
                alone = seconds(job, 0)
                shares = "".join(f"  {loops}: {alone / seconds(job, loops):.2f}" for loops in args.loops)
                print(f"{name:20} {alone:5.1f} s alone; share of that speed beside{shares}", flush=True)


if __name__ == "__main__":
    main()
