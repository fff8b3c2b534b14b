"""Train the model that ships as `nano-coco`, and write it with 16-bit filters.

    python recipes/nano_coco.py COCO RUNS src/lookonce/shipped/nano-coco.safetensors

coco_splits.py says what COCO holds. It starts from `nano-voc`, and distils the features of `base-voc`'s backbone.
Most steps are on small pictures, which are quicker. Run it again to resume it.
"""

from dataclasses import replace

from coco_splits import load_coco, photo_fingerprints, with_rare_repeated
from shipping import arguments, write_shipped

import lookonce
from lookonce.spec import Nms

SHARED = {"teacher": "base-voc", "batch": 16, "mirror": True, "resume": True}
SMALL = {"size": (352, 256), "epochs": 30, "lr": 0.012, "resize": "pad", "nms": "iou"}
FULL = {"size": (480, 384), "epochs": 4, "lr": 0.003}
SHIPPED = {"size": (512, 512), "trim_padding": True, "nms": Nms(iou=0.45)}


def main():
    args = arguments(__doc__, "coco", "runs", "model")
    data = load_coco(args.coco, with_voc=True)
    data = replace(data, splits=data.splits | {"train": with_rare_repeated(data.split("train"))})
    run = lookonce.train(data, "nano-voc", out=args.runs / "small", **SHARED, **SMALL)
    run = lookonce.train(data, run.model, out=args.runs / "full", **SHARED, **FULL)
    write_shipped(run.model, args.model, also_trained_on=photo_fingerprints(args.coco), **SHIPPED)


if __name__ == "__main__":
    main()
