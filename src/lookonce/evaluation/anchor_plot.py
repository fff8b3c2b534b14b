"""A picture of box shapes and the anchors that stand for them."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import NullFormatter

from lookonce.boxes import Floats
from lookonce.data.anchors import AnchorFit
from lookonce.files import Drawings, replacing
from lookonce.layer_specs import Anchors


def plot_anchors(shapes: Floats, anchors: Anchors, path: Path) -> None:
    fit = AnchorFit.of(shapes, anchors)
    colours = colormaps["tab10"](np.arange(len(anchors)) % 10)
    figure = Figure(figsize=(10, 5), layout="constrained")
    figure.suptitle(f"{len(anchors)} anchors for {len(shapes):,} boxes: mean best IoU {fit.mean_iou:.3f}")
    clusters, outlines = figure.subplots(1, 2)

    clusters.scatter(*shapes.T, s=6, c=colours[fit.nearest], alpha=0.45, linewidths=0)
    clusters.scatter(*np.transpose(anchors), s=110, c=colours, marker="X", edgecolors="black")
    clusters.set(xlabel="width (input pixels)", ylabel="height (input pixels)", title="Boxes by best anchor")
    clusters.loglog(base=2)
    for axis in (clusters.xaxis, clusters.yaxis):
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())

    for (width, height), colour in zip(anchors, colours, strict=True):
        outlines.add_patch(Rectangle((-width / 2, -height / 2), width, height, fill=False, color=colour, linewidth=2))
    reach = 0.55 * np.max(anchors)
    outlines.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal", title="The anchors", xlabel="input pixels")
    with replacing(path) as draft:
        figure.savefig(draft, dpi=100)
        Drawings(path.parent).add(draft)
