"""Run DETR-ResNet-50, the teacher of the COCO models, on a folder of photos.

    python recipes/detr_labels.py PHOTOS OUT.jsonl

It needs `transformers` and `timm`, which lookonce does not. Each line of the output is a photo's name and its rows of
x1, y1, x2, y2, score and class, with COCO's 80 classes numbered from 0. Run it again to resume it.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import batched

import numpy as np
import torch
from PIL import Image
from shipping import arguments

from lookonce.images import read_image
from lookonce.models.hardware import default_device

REPOSITORY = "facebook/detr-resnet-50"
WIDE, TALL = (800, 576), (576, 800)  # a photo is stretched to the nearer of these, so that batches need no padding
BATCH = 32
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
# DETR numbers its classes as COCO's files do, with gaps.
CATEGORY_IDS = [number for number in range(1, 91) if number not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)]


def opened(path):
    """The photo's own size, and its pixels at the teacher's."""
    photo = Image.fromarray(read_image(path))
    size = WIDE if photo.width >= photo.height else TALL
    return photo.size, np.asarray(photo.resize(size, Image.Resampling.BILINEAR))


@torch.inference_mode()
def detect(detr, paths, pool):
    """Each photo's path and rows."""
    photos = list(zip(paths, pool.map(opened, paths), strict=True))
    mean, deviation = torch.tensor([MEAN, DEVIATION], device=detr.device)
    for shape in {pixels.shape for _, (_, pixels) in photos}:
        alike = [(path, size, pixels) for path, (size, pixels) in photos if pixels.shape == shape]
        batch = torch.from_numpy(np.stack([pixels for *_, pixels in alike])).to(detr.device)
        output = detr(((batch / 255 - mean) / deviation).permute(0, 3, 1, 2))
        found = (each.double().cpu().numpy() for each in (output.pred_boxes, output.logits.softmax(-1)))
        for (path, size, _), boxes, scores in zip(alike, *found, strict=True):
            (centres, sides), scores = np.split(boxes, 2, 1), scores[:, CATEGORY_IDS]
            corners = np.hstack([centres - sides / 2, centres + sides / 2]).clip(0, 1) * (size * 2)
            yield path, np.column_stack([corners.round(1), scores.max(1).round(3), scores.argmax(1)]).tolist()


def read_labels(path):
    """Each photo's rows, by its name."""
    return {name: np.array(rows, np.float32) for name, rows in map(json.loads, path.read_text().splitlines())}


def main():
    from transformers import DetrForObjectDetection

    args = arguments(__doc__, "photos", "out")
    detr = DetrForObjectDetection.from_pretrained(REPOSITORY).to(default_device()).eval()
    with args.out.open("a") as out, ThreadPoolExecutor() as pool:
        done = read_labels(args.out)
        for paths in batched(
            sorted(path for path in args.photos.glob("*.jpg") if path.name not in done), BATCH, strict=False
        ):
            for path, rows in detect(detr, paths, pool):
                print(json.dumps([path.name, rows]), file=out, flush=True)


if __name__ == "__main__":
    main()
