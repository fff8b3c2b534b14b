"""The peer of time_to_accuracy.py: Ultralytics' trainer from a COCO-trained trunk. Runs in the peer's environment.

python peer_ultralytics.py train DATA_YAML TRUNK EPOCHS SEED OUT
python peer_ultralytics.py predict OUT PICTURES RESULT_JSON
"""

import json
import os
import sys
from pathlib import Path

import torch
from safetensors.torch import load_file
from ultralytics import YOLO
from ultralytics.utils import torch_utils

torch_utils.NUM_THREADS = os.cpu_count()  # it leaves a core idle otherwise
torch.set_num_threads(os.cpu_count())


def train(data, trunk, epochs, seed, out):
    model, start = YOLO("yolov5n.yaml"), Path(out).with_suffix(".pt")
    weights = load_file(trunk)
    assert not model.model.load_state_dict(weights, strict=False).unexpected_keys
    torch.save({"model": model.model, "train_args": {}}, start)
    schedule = {"epochs": int(epochs), "batch": 8, "nbs": 8, "warmup_epochs": 1, "close_mosaic": 3, "seed": int(seed)}
    place = {"project": str(Path(out).parent), "name": Path(out).name, "exist_ok": True}
    YOLO(start).train(data=data, imgsz=416, cache="ram", val=False, plots=False, **schedule, **place)


def predict(out, pictures, result):
    """Through its own validator, which keeps several classes for a box and so scores higher than its predictor."""
    metrics = YOLO(Path(out, "weights", "last.pt")).val(
        data=str(Path(pictures).parents[1] / "data.yaml"),
        split=Path(pictures).name,
        imgsz=416,
        save_json=True,
        plots=False,
        project=out,
    )
    rows = json.loads(Path(metrics.save_dir, "predictions.json").read_text())
    Path(result).write_text(json.dumps([row | {"category_id": row["category_id"] - 1} for row in rows]))


if __name__ == "__main__":
    {"train": train, "predict": predict}[sys.argv[1]](*sys.argv[2:])
