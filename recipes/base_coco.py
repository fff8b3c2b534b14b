"""Train the head that ships as `base-coco`, and write it in 16 bits without its backbone.

    python recipes/base_coco.py COCO RUNS src/lookonce/shipped/base-coco.safetensors

coco_splits.py says what COCO holds. Most steps are on crops of small views, which are quicker. The last are on whole
views at full size, so that the head also learns the largest objects. Run it again to resume it.
"""

from dataclasses import replace

from coco_splits import is_squeezed, load_coco, rarest_first, with_rare_repeated
from shipping import arguments, write_shipped

import lookonce
from lookonce.training.recipe import RECIPES

VOC_PHOTOS, SQUEEZED_PHOTOS_AT_FULL_SIZE = 2500, 1500
SMALL = {"size": (512, 384), "epochs": 11, "batch": 16, "resize": "pad", "nms": "iou", "mirror": True, "resume": True}
FULL = {"size": (640, 480), "epochs": 4, "batch": 8, "lr": 0.005, "mirror": True, "resume": True}


def main():
    args = arguments(__doc__, "coco", "runs", "head")
    data = load_coco(args.coco, VOC_PHOTOS)
    photos = data.split("train")

    def train_on(samples, model, name, options):
        chosen = replace(data, splits=data.splits | {"train": with_rare_repeated(samples)})
        return lookonce.train(chosen, model, out=args.runs / name, **options).model

    RECIPES["base"] = replace(RECIPES["base"], max_views=1)
    model = train_on(photos, "base-voc", "small", SMALL)

    RECIPES["base"] = replace(RECIPES["base"], whole_share=1)
    sharp = [sample for sample in photos[:-VOC_PHOTOS] if not is_squeezed(sample)]
    squeezed = rarest_first(list(filter(is_squeezed, photos)), sharp)[:SQUEEZED_PHOTOS_AT_FULL_SIZE]
    model = train_on(sharp + squeezed, model, "full", FULL)
    write_shipped(model, args.head, size=(640, 640), trim_padding=True)


if __name__ == "__main__":
    main()
