"""Train the model that ships as `nano-coco`, and write it with 16-bit filters.

    python recipes/nano_coco.py COCO BASE_RUNS RUNS src/lookonce/shipped/nano-coco.safetensors

coco_splits.py says what COCO holds. It starts from `nano-voc`, and distils the features of the run that base_coco.py
left in BASE_RUNS. Most steps are on small pictures, which are quicker. Run it again to resume it.
"""

from dataclasses import replace

from coco_splits import load_coco, with_rare_repeated
from shipping import arguments, write_shipped

import lookonce

SHARED = {"batch": 16, "mirror": True, "resume": True}
SMALL = {"size": (352, 256), "epochs": 30, "lr": 0.012, "resize": "pad", "nms": "iou"}
FULL = {"size": (480, 384), "epochs": 4, "lr": 0.003}


def main():
    args = arguments(__doc__, "coco", "base_runs", "runs", "model")
    data = load_coco(args.coco)
    data = replace(data, splits=data.splits | {"train": with_rare_repeated(data.split("train"))})
    teacher = args.base_runs / "small"
    run = lookonce.train(data, "nano-voc", out=args.runs / "small", teacher=teacher, **SHARED, **SMALL)
    run = lookonce.train(data, run.model, out=args.runs / "full", teacher=teacher, **SHARED, **FULL)
    write_shipped(run.model, args.model, size=(512, 512), trim_padding=True)


if __name__ == "__main__":
    main()
