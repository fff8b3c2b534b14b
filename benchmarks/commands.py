"""Every command and its Python call, on a small and a large input.

    python benchmarks/commands.py SMALL_DATA LARGE_DATA VIDEO

Both sides are whole processes, so the Python figure includes its imports. Each is the faster of two rounds, so graphs
are cached, except that a case that takes over ten seconds runs once. The model is `nano`, fitted to each data set.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import lookonce

_ONCE_ABOVE = 10


def cases(data, pictures):
    """Each command's arguments, and the Python that does the same. `model` is the first case's run."""
    d, p = repr(str(data)), repr(str(pictures))
    return {
        "train, one epoch": (
            ["train", data, "--model", "nano", "--epochs", "1"],
            f"lookonce.train({d}, 'nano', epochs=1)",
        ),
        "check": (["check", data], f"lookonce.check({d})"),
        "anchors": (["anchors", data], f"lookonce.anchors({d})"),
        "show": (["show", data], f"lookonce.show({d})"),
        "val": (["val", data, "--model", "runs/train"], f"lookonce.evaluate('runs/train', {d}, out='scored')"),
        "predict --json": (
            ["predict", pictures, "--model", "runs/train", "--json"],
            f"list(lookonce.load('runs/train').stream({p}))",
        ),
        "predict, drawing": (
            ["predict", pictures, "--model", "runs/train"],
            f"lookonce.save(lookonce.load('runs/train').stream({p}, keep_images=True))",
        ),
    }


def seconds(folder, *arguments):
    times = []
    while len(times) < 2 and sum(times) < _ONCE_ABOVE:
        start = time.perf_counter()
        environment = os.environ | {"LOOKONCE_CACHE": f"{folder}/cache"}
        subprocess.run(
            [sys.executable, *map(str, arguments)], cwd=folder, env=environment, check=True, capture_output=True
        )
        times.append(time.perf_counter() - start)
    return f"{min(times):.2f}"


def both(folder, name, command, call):
    times = seconds(folder, "-m", "lookonce", *command), seconds(folder, "-c", f"import lookonce; {call}")
    print(f"| {name} | {' | '.join(times)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("small", "large", "video"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--only", nargs="*", default=[""], help="commands to time beside train")
    args = parser.parse_args()
    for data, model in (args.small, "nano-voc"), (args.large, "base-voc"):
        splits = lookonce.load_dataset(data).splits
        print(f"{data.name}: {len({sample.image for split in splits.values() for sample in split}):,} pictures")
        first = next(iter(splits.values()))[0].image
        listed = cases(data, first if data == args.small else first.parent)
        listed[f"export {model}"] = ["export", model], f"lookonce.export({model!r})"
        if data == args.large:
            listed |= {f"{name}, video": case for name, case in cases(data, args.video).items() if "predict" in name}
        with tempfile.TemporaryDirectory() as folder:
            both(folder, "--help", ["--help"], "")
            for name, case in listed.items():
                if name.startswith(("train", *args.only)):
                    both(folder, name, *case)


if __name__ == "__main__":
    main()
