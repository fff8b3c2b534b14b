"""Train the model that ships as `nano-voc`, and write it with 16-bit filters.

    python recipes/nano_voc.py VOCdevkit/VOC2007 RUNS src/lookonce/shipped/nano-voc.safetensors

It starts from ImageNet's backbone and distils `base-voc`'s features. Most steps are on small pictures, which are
quicker. It trains on VOC 2007 trainval, less the first 300 pictures of `val`, which choose the checkpoint. Run it again
to resume it.
"""

from shipping import arguments, write_shipped
from voc_splits import load_voc

import lookonce

SHARED = {"teacher": "base-voc", "batch": 16, "resize": "stretch", "nms": "vote", "resume": True}
SMALL = {"size": 320, "epochs": 80, "lr": 0.012, "settings": {"pretrained_head": False, "box": 2.5}}
FULL = {"size": 416, "epochs": 6, "lr": 0.003, "settings": {"box": 2.5}}


def main():
    args = arguments(__doc__, "voc", "runs", "model")
    data = load_voc(args.voc)
    run = lookonce.train(data, "nano", out=args.runs / "small", **SHARED, **SMALL)
    run = lookonce.train(data, run.model, out=args.runs / "full", **SHARED, **FULL)
    write_shipped(run.model, args.model)


if __name__ == "__main__":
    main()
