"""A whole run on drawn shapes, which needs no data and no network."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from lookonce.boxes import iou
from lookonce.drawing import jpeg_bytes, save_picture
from lookonce.errors import FileError
from lookonce.evaluation.scores import Scores
from lookonce.evaluation.scoring import evaluate
from lookonce.files import Drawings, PathLike, results_folder
from lookonce.inference.loading import load
from lookonce.training.run import check_free
from lookonce.training.train import train

CLASSES = ("circle", "square", "triangle")
SIDE = 256


class Demo(NamedTuple):
    model: Path
    scores: Scores  # on pictures that neither trained nor chose the model
    pictures: Path


def run_demo(out: PathLike | None, time: float | str) -> Demo:
    folder = results_folder(out, "demo")
    check_free(folder)
    data = draw_shapes(folder / "data", {"train": 600, "val": 60, "test": 60})
    run = train(data, "yolov3-tiny", time=time, size=160, out=folder)
    detector = load(run.model)
    drawings = Drawings(results_folder(folder / "pictures", "demo"))
    for image in sorted((data / "images" / "test").iterdir())[:12]:
        save_picture(detector(image).draw(), image, drawings)
    return Demo(run.model, evaluate(detector, data, split="test"), drawings.folder)


def draw_shapes(folder: Path, counts: dict[str, int], seed: int = 0) -> Path:
    """Write a data set in YOLO's layout, with `counts` pictures in each split."""
    if folder.exists():
        raise FileError(folder, "exists already; choose another --out")
    rng = np.random.default_rng(seed)
    for split, count in counts.items():
        for kind in ("images", "labels"):
            (folder / kind / split).mkdir(parents=True)
        for index in range(count):
            picture, rows = _scene(rng)
            (folder / "images" / split / f"{index:04}.jpg").write_bytes(jpeg_bytes(picture, 92))
            (folder / "labels" / split / f"{index:04}.txt").write_text("".join(rows))
    splits = "".join(f"{split}: images/{split}\n" for split in counts)
    (folder / "data.yaml").write_text(f"{splits}names: [{', '.join(CLASSES)}]\n")
    return folder


def _scene(rng: np.random.Generator) -> tuple[Image.Image, list[str]]:
    picture = Image.fromarray(rng.integers(10, 110, (6, 6, 3), np.uint8)).resize(
        (SIDE, SIDE), Image.Resampling.BILINEAR
    )
    canvas = ImageDraw.Draw(picture)
    placed, rows = np.zeros((0, 4), np.float32), []
    for _ in range(rng.integers(2, 7)):
        side = int(rng.integers(SIDE // 9, SIDE // 2))
        x, y = rng.integers(0, SIDE - side, 2).tolist()
        box = np.array([[x, y, x + side, y + side]], np.float32)
        if iou(box, placed).any():
            continue
        placed = np.vstack([placed, box])
        class_id, colour = int(rng.integers(len(CLASSES))), tuple(rng.integers(110, 256, 3).tolist())
        right, bottom = x + side - 1, y + side - 1
        if CLASSES[class_id] == "triangle":
            canvas.polygon([((x + right) / 2, y), (right, bottom), (x, bottom)], colour)
        else:
            (canvas.ellipse if CLASSES[class_id] == "circle" else canvas.rectangle)((x, y, right, bottom), colour)
        rows.append(f"{class_id} {(x + side / 2) / SIDE} {(y + side / 2) / SIDE} {side / SIDE} {side / SIDE}\n")
    return picture, rows
