"""Train the model that ships as `nano-voc`, and write it with 16-bit filters.

    python recipes/nano_voc.py VOCdevkit/VOC2007 RUNS src/lookonce/shipped/nano-voc.safetensors

It starts from ImageNet's backbone and distils `base-voc`'s features. Most steps are on small pictures, which are
quicker. It trains on VOC 2007 trainval, less the first 300 pictures of `val`, which choose the checkpoint. Run it again
to resume it.
"""

import argparse
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
from voc_splits import load_voc

import lookonce
from lookonce.checkpoint import Checkpoint, read_checkpoint, write_checkpoint

SHARED = {"teacher": "base-voc", "batch": 16, "resize": "stretch", "nms": "vote", "resume": True}
SMALL = {"size": 320, "epochs": 80, "lr": 0.012, "settings": {"pretrained_head": False, "box": 2.5}}
FULL = {"size": 416, "epochs": 6, "lr": 0.003, "settings": {"box": 2.5}}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("voc", "runs", "model"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")

    data = load_voc(args.voc)
    run = lookonce.train(data, "nano", out=args.runs / "small", **SHARED, **SMALL)
    run = lookonce.train(data, run.model, out=args.runs / "full", **SHARED, **FULL)

    model = read_checkpoint(run.model)
    tensors = {name: array.astype(np.float16) if array.ndim > 1 else array for name, array in model.tensors.items()}
    write_checkpoint(Checkpoint(replace(model.spec, name="nano-voc"), tensors), args.model)


if __name__ == "__main__":
    main()
