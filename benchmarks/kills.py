"""Kill training at random moments, and check that each resumed run ends with the weights of an unbroken one.

    python benchmarks/kills.py --kills 20

The moments are spread over the time from the run's folder appearing to the run's end. A good share of that time goes on
writing checkpoints.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from lookonce.checkpoint import read_checkpoint
from lookonce.demo import draw_shapes

FILES = "model.safetensors", "last.safetensors"


class Rig:
    def __init__(self, folder, epochs):
        self.folder, self.killed_at = folder, []
        self.command = [
            sys.executable,
            "-m",
            "lookonce",
            "train",
            draw_shapes(folder / "data", {"train": 16, "val": 4}),
        ]
        self.options = ["--model", "yolov3-tiny", "--size", "64", "--epochs", str(epochs), "--device", "cpu"]
        whole, start = self.start(folder / "whole"), time.monotonic()
        if whole.wait():
            raise RuntimeError("the unbroken run failed")
        self.seconds = (folder / "whole/history.csv").stat().st_mtime - time.time() + time.monotonic() - start

    def start(self, out):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen([*self.command, *self.options, "--out", out], **quiet)
        while not out.exists() and process.poll() is None:
            time.sleep(0.005)
        return process

    def kill_and_resume(self, seed):
        """What went wrong, or None."""
        out = self.folder / f"killed-{seed}"
        process = self.start(out)
        time.sleep(random.Random(seed).uniform(0, self.seconds))
        process.kill()
        process.wait()
        self.killed_at.append(sorted(path.name[:15] for path in out.iterdir() if path.name != ".lookonce"))
        for path in out.glob("*.safetensors"):
            read_checkpoint(path)
        resumed = subprocess.run([*self.command, *self.options, "--out", out, "--resume"], capture_output=True)
        if resumed.returncode:
            return resumed.stderr.decode()
        for name in FILES:
            ours, whole = (read_checkpoint(folder / name).tensors for folder in (out, self.folder / "whole"))
            if not all(np.array_equal(ours[key], whole[key]) for key in whole):
                return f"{name} differs"
        if {path.name for path in out.iterdir()} != {path.name for path in (self.folder / "whole").iterdir()}:
            return "the folder's files differ"
        return None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--epochs", type=int, default=10)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rig, good = Rig(Path(scratch), args.epochs), 0
        for seed in range(args.kills):
            fault = rig.kill_and_resume(seed)
            good += fault is None
            print(f"kill {seed} left {', '.join(rig.killed_at[-1]) or 'nothing'}: {fault or 'good'}", flush=True)
    print(f"{good} of {args.kills} resumed runs equal the unbroken one")
    sys.exit(good < args.kills)


if __name__ == "__main__":
    main()
