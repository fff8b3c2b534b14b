"""Compare detections with Darknet's own, first through Darknet's resize and then through the default path.

    python benchmarks/darknet_parity.py PICTURES MODEL_FOLDER...

Each folder holds a model and `darknet-detections.json`, which is Darknet's `-out` file for the pictures.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch

import lookonce
from lookonce import boxes
from lookonce.catalogue import ModelChoice, open_model
from lookonce.images import read_image
from lookonce.inference.engine import Engine
from lookonce.models import Model


class Given(Engine):
    def __init__(self, arrays):
        self.arrays = arrays

    def __call__(self, pixels, busy=False):
        return self.arrays


def with_darknets_resize(weights):
    """A detector that resizes as Darknet does without OpenCV: bilinear, corners aligned, and not rounded to 8 bits."""
    model = Model.from_checkpoint(open_model(ModelChoice(weights))).eval()

    def detect(path):
        image = torch.tensor(read_image(path)).permute(2, 0, 1)[None] / 255
        resized = torch.nn.functional.interpolate(image, model.spec.size[::-1], mode="bilinear", align_corners=True)
        with torch.no_grad():
            arrays = tuple(tensor.numpy() for tensor in model.head.decode(model(resized)))
        return lookonce.Detector(model.spec, Given(arrays))(path)

    return detect


def compare(detect, pictures, folder):
    """Darknet's detections, how many are found, how many extra, and the largest pixel and score differences."""
    wanted = matched = total = 0
    pixels = score = 0.0
    for frame in json.loads((folder / "darknet-detections.json").read_text()):
        found = detect(pictures / frame["filename"])
        wanted, total = wanted + len(frame["objects"]), total + len(found)
        for reference in frame["objects"]:
            x, y, width, height = reference["relative_coordinates"].values()
            box = np.array([[x - width / 2, y - height / 2, x + width / 2, y + height / 2]], np.float32)
            box = boxes.clip(box * ((found.width, found.height) * 2), (found.width, found.height))
            overlap = boxes.iou(box, found.boxes)[0] * (found.class_ids == reference["class_id"])
            if overlap.max(initial=0) > 0.8:
                best = overlap.argmax()
                matched += 1
                pixels = max(pixels, np.abs(found.boxes[best] - box).max())
                score = max(score, abs(found.scores[best] - reference["confidence"]))
                found = found[np.arange(len(found)) != best]
    return wanted, matched, total - matched, pixels, score


def main(pictures, *folders):
    for folder in folders:
        if (folder / "darknet-detections.json").exists():
            (weights,) = folder.glob("*.weights")
            paths = {
                "Darknet's resize, float32": with_darknets_resize(weights),
                "our resize, float32": lookonce.load(weights, precision="float32"),
                "defaults": lookonce.load(weights),
            }
            for name, detect in paths.items():
                wanted, matched, extra, pixels, score = compare(detect, pictures, folder)
                print(f"{folder.name}, {name}: {matched} of {wanted}, {extra} extra, {pixels:.3f} px, {score:.5f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
