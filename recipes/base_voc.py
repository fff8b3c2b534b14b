"""Train the head that ships as `base-voc`, and write it without its backbone.

    python recipes/base_voc.py VOCdevkit/VOC2007 RUN src/lookonce/shipped/base-voc.safetensors

It trains on VOC 2007 trainval, less the first 300 pictures of `val`, which choose the checkpoint. Run it again to
resume it.
"""

import argparse
import logging
from dataclasses import replace
from pathlib import Path

from voc_splits import load_voc

import lookonce
from lookonce.checkpoint import Checkpoint, read_checkpoint, write_checkpoint

EPOCHS, SIZE = 20, (448, 384)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("voc", "run", "head"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")

    options = {
        "epochs": EPOCHS,
        "size": SIZE,
        "resize": "stretch",
        "nms": "vote",
        "settings": {"pretrained_head": False, "box": 2.5},
    }
    run = lookonce.train(load_voc(args.voc), "base", out=args.run, resume=True, **options)

    model = read_checkpoint(run.model)
    head = {name: array for name, array in model.tensors.items() if not model.spec.is_frozen(name)}
    write_checkpoint(Checkpoint(replace(model.spec, name="base-voc"), head), args.head)


if __name__ == "__main__":
    main()
