"""Train the head that ships as `base-coco`, and write it in 16 bits without its backbone.

    python recipes/base_coco.py COCO RUNS src/lookonce/shipped/base-coco.safetensors

coco_splits.py says what COCO holds. It starts from `base-voc`, and uses no more of VOC than that. The backbone sees
each picture once. Most steps are on crops, which are quicker. The last are on whole pictures, so that the head also
learns the largest objects. Run it again to resume it.
"""

from dataclasses import replace

from coco_sheets import write_sheets
from coco_splits import is_squeezed, load_coco, photo_fingerprints, rarest_first, with_rare_repeated
from shipping import arguments, write_shipped

import lookonce
from lookonce.spec import Nms
from lookonce.training.recipe import RECIPES

SIZE = 640, 480
# Of the squeezed photos, those with the rarest classes are enlarged, the next go on sheets, and the rest are not used.
ENLARGED, ON_SHEETS = 600, 4400
CROPS = {"size": SIZE, "epochs": 25, "batch": 16, "resize": "pad", "nms": "iou"}
WHOLE = {"epochs": 3, "batch": 8, "lr": 0.005}
SHIPPED = {"size": (640, 640), "trim_padding": True, "nms": Nms(iou=0.45)}


def main():
    args = arguments(__doc__, "coco", "runs", "head")
    data = load_coco(args.coco)
    sharp = [sample for sample in data.split("train") if not is_squeezed(sample)]
    squeezed = rarest_first(list(filter(is_squeezed, data.split("train"))), sharp)[: ENLARGED + ON_SHEETS]
    pictures = sharp + squeezed[:ENLARGED] + write_sheets(squeezed[ENLARGED:], SIZE, args.runs / "sheets")
    data = replace(data, splits=data.splits | {"train": with_rare_repeated(pictures)})

    RECIPES["base"] = replace(RECIPES["base"], max_views=1)
    run = lookonce.train(data, "base-voc", out=args.runs / "crops", mirror=True, resume=True, **CROPS)
    RECIPES["base"] = replace(RECIPES["base"], whole_share=1)
    run = lookonce.train(data, run.model, out=args.runs / "whole", mirror=True, resume=True, **WHOLE)
    write_shipped(run.model, args.head, also_trained_on=photo_fingerprints(args.coco, squeezed), **SHIPPED)


if __name__ == "__main__":
    main()
