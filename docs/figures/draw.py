"""Draws the manual's figures with the library's own parts: python docs/figures/draw.py"""

import tempfile
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image, ImageDraw

from lookonce.catalogue import ModelChoice, open_model
from lookonce.data.anchors import cluster
from lookonce.data.dataset import Objects, Sample
from lookonce.evaluation.anchor_plot import plot_anchors
from lookonce.models.heads.anchor import Predictors
from lookonce.training.targets import draw_targets

HERE = Path(__file__).parent
THINGS = [
    ("house", (30, 150, 270, 400), (200, 170, 130)),
    ("tree", (320, 250, 385, 400), (110, 150, 100)),
    ("cloud", (70, 50, 150, 95), (240, 240, 245)),
    ("bird", (322, 84, 346, 100), (70, 70, 80)),
    ("bird", (352, 112, 382, 132), (70, 70, 80)),
]


def targets():
    picture = Image.new("RGB", (448, 448), (150, 175, 205))
    canvas = ImageDraw.Draw(picture)
    canvas.rectangle((0, 400, 448, 448), (120, 125, 105))
    for name, (x1, y1, x2, y2), colour in THINGS:
        if name == "house":
            canvas.polygon([(x1, y2), (x1, y1 + 90), ((x1 + x2) / 2, y1), (x2, y1 + 90), (x2, y2)], colour)
        else:
            canvas.ellipse((x1, y1, x2, y2), colour)
    classes = sorted({name for name, _, _ in THINGS})
    objects = Objects.of([box for _, box, _ in THINGS], [classes.index(name) for name, _, _ in THINGS])
    with tempfile.TemporaryDirectory() as folder:
        sample = Sample(Path(folder, "scene.png"), (896, 896), objects.moved(objects.boxes * 2))
        picture.resize(sample.size).save(sample.image)
        for model in ("yolov1", "yolov3"):
            spec = open_model(ModelChoice(model)).spec.with_classes(classes)
            draw_targets(sample, spec).resize((600, 600)).save(HERE / f"{model}-targets.jpg", quality=88)


def anchors():
    """Made-up shapes with a wide spread of sizes, as photos have."""
    rng = np.random.default_rng(0)
    side, aspect = np.exp(rng.normal(3.8, 0.9, 1500)), np.exp(rng.normal(0, 0.35, 1500))
    shapes = np.column_stack([side * aspect, side / aspect]).astype(np.float32)
    shapes = shapes[shapes.max(1) < 416]
    plot_anchors(shapes, cluster(shapes, 9), HERE / "anchors.png")


def decode():
    predictor = Predictors(torch.tensor([2.0, 2.0]), torch.tensor([32.0, 32.0]), torch.tensor([116.0, 90.0]))
    xy, wh = torch.tensor([0.9, -0.6]), torch.tensor([-0.3, 0.35])
    figure = Figure(figsize=(4.2, 4.2))
    axes = figure.subplots()
    axes.add_patch(Rectangle((64, 64), 32, 32, color="gold", alpha=0.5, label="the cell (2, 2) at stride 32"))
    for scale, style, label in (
        (0, {"linestyle": "--", "color": "grey"}, "its anchor, 116×90 (all four numbers zero)"),
        (1, {"color": "crimson"}, "the box for tx, ty, tw, th = 0.9, −0.6, −0.3, 0.35"),
    ):
        x1, y1, x2, y2 = predictor.boxes((scale * xy).sigmoid(), scale * wh).tolist()
        axes.add_patch(Rectangle((x1, y1), x2 - x1, y2 - y1, fill=False, linewidth=2, label=label, **style))
        axes.plot((x1 + x2) / 2, (y1 + y2) / 2, "o", color=style["color"])
    ticks = range(0, 161, 32)
    axes.set(xlim=(0, 160), ylim=(160, 0), xticks=ticks, yticks=ticks, aspect="equal", xlabel="input pixels")
    axes.grid()
    axes.legend(loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False)
    formulas = "centre = (cell + σ(tx, ty)) · stride\n\nsize = anchor · exp(tw, th)"
    axes.text(1.06, 0.35, formulas, transform=axes.transAxes, fontsize=12)
    figure.savefig(HERE / "yolov3-decode.png", dpi=100, bbox_inches="tight")


def cell():
    layer = open_model(ModelChoice("yolov1")).spec.scales[0].layer
    parts = [(f"{layer.classes} class probabilities", [""] * layer.classes, "lightsteelblue")]
    parts.append(("confidences", [f"c{box + 1}" for box in range(layer.num)], "gold"))
    parts += [(f"box {box + 1}", ["x", "y", "√w", "√h"], "lightsalmon") for box in range(layer.num)]
    figure = Figure(figsize=(10, 1.1), layout="constrained")
    axes, left = figure.subplots(), 0
    for title, values, colour in parts:
        axes.text(left + len(values) / 2, 1.3, title, ha="center")
        for index, value in enumerate(values):
            axes.add_patch(Rectangle((left + index, 0), 1, 1, facecolor=colour, edgecolor="white"))
            axes.text(left + index + 0.5, 0.5, value, ha="center", va="center", fontsize=9)
        left += len(values) + 0.4
    axes.set(xlim=(0, left), ylim=(0, 2), aspect="equal")
    axes.axis("off")
    figure.savefig(HERE / "yolov1-cell.png", dpi=100)


if __name__ == "__main__":
    for drawing in (targets, anchors, decode, cell):
        drawing()
