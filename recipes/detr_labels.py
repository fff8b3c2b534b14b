"""Run DETR-ResNet-50, the teacher of the COCO models, on a folder of photos.

    python recipes/detr_labels.py PHOTOS OUT.jsonl

It needs `transformers` and `timm`, which lookonce does not. Each line of the output is a photo's name and its rows of
x1, y1, x2, y2, score and class, with COCO's 80 classes numbered from 0. Run it again to resume it.
"""

import json
from functools import cache

import numpy as np
import torch
from PIL import Image
from shipping import arguments

from lookonce.images import read_image
from lookonce.openvino_core import CORE

REPOSITORY = "facebook/detr-resnet-50"
WIDE, TALL = (800, 576), (576, 800)  # a photo is stretched to the nearer of these, so that two graphs serve all
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
# DETR numbers its classes as COCO's files do, with gaps.
CATEGORY_IDS = [number for number in range(1, 91) if number not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)]


class Teacher(torch.nn.Module):
    def __init__(self):
        from transformers import DetrForObjectDetection

        super().__init__()
        self.detr = DetrForObjectDetection.from_pretrained(REPOSITORY, attn_implementation="eager")

    def forward(self, pixels):
        images = (pixels / 255 - torch.tensor(MEAN)) / torch.tensor(DEVIATION)
        output = self.detr(images.permute(0, 3, 1, 2))
        return output.pred_boxes[0], output.logits[0].softmax(-1)[:, CATEGORY_IDS]


@cache
def compiled(size):
    import openvino

    example = torch.zeros(1, *size[::-1], 3, dtype=torch.uint8)
    return CORE.compile_model(openvino.convert_model(Teacher().eval(), example_input=example, input=example.shape))


def detect(path):
    photo = Image.fromarray(read_image(path))
    size = WIDE if photo.width >= photo.height else TALL
    boxes, scores = compiled(size)(np.asarray(photo.resize(size, Image.Resampling.BILINEAR))[None]).values()
    centres, sides = np.split(boxes.astype(float), 2, 1)
    corners = np.hstack([centres - sides / 2, centres + sides / 2]).clip(0, 1) * (photo.size * 2)
    return np.column_stack([corners.round(1), scores.max(1).astype(float).round(3), scores.argmax(1)]).tolist()


def read_labels(path):
    """Each photo's rows, by its name."""
    return {name: np.array(rows, np.float32) for name, rows in map(json.loads, path.read_text().splitlines())}


def main():
    args = arguments(__doc__, "photos", "out")

    with args.out.open("a") as out:
        done = read_labels(args.out)
        for path in sorted(args.photos.glob("*.jpg")):
            if path.name not in done:
                print(json.dumps([path.name, detect(path)]), file=out, flush=True)


if __name__ == "__main__":
    main()
