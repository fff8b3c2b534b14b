"""The training targets of a data set, decoded back into boxes: to count the labels that get none, and to draw them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from lookonce import boxes
from lookonce.boxes import Floats, Ints
from lookonce.data.dataset import Sample, counted_class_ids
from lookonce.drawing import GREY, Mark, draw, scale_colours
from lookonce.evaluation.marks import label_marks
from lookonce.images import read_image
from lookonce.models.heads import Head, Labels, head_for
from lookonce.resize import place
from lookonce.spec import ModelSpec

_CHUNK = 256


class SampleTargets(NamedTuple):
    sample: Sample
    labels: Ints  # [T], the object that each target teaches
    boxes: Floats  # [T, 4] in input pixels, or for a tiled model in those of its finest level
    cells: Floats  # [T, 4] in the same pixels

    @property
    def lost(self) -> Ints:
        """The objects that got no target, because another took their predictor."""
        return np.setdiff1d(np.flatnonzero(~self.sample.objects.ignored), self.labels)


def targets_of(samples: list[Sample], spec: ModelSpec) -> Iterator[SampleTargets]:
    head = head_for(spec)
    if spec.tiling:
        yield from (_targets_in_tiles(sample, spec, head) for sample in samples)
        return
    for start in range(0, len(samples), _CHUNK):
        chunk = samples[start : start + _CHUNK]
        placed = [sample.objects_for(spec) for sample in chunk]
        image, *columns = (tensor.numpy() for tensor in head.taught(Labels.of(placed)))
        for index, sample in enumerate(chunk):
            yield SampleTargets(sample, *(column[image == index] for column in columns))


def _targets_in_tiles(sample: Sample, spec: ModelSpec, head: Head[Any, Any]) -> SampleTargets:
    """At the finest level, cut into tiles that do not overlap. A label belongs to the tile that holds its centre."""
    objects, size = sample.objects_for(spec), np.array(spec.size, np.float32)
    corners = np.tile(boxes.centres(objects.boxes) // size * size, 2)  # [N, 4], which moves a box out of its tile
    distinct, tile_of = np.unique(corners, axis=0, return_inverse=True)
    objects = objects.moved(objects.boxes - corners)
    rows = [np.flatnonzero(tile_of.ravel() == tile) for tile in range(max(1, len(distinct)))]
    tiles, within, found, cells = (each.numpy() for each in head.taught(Labels.of([objects[each] for each in rows])))
    labels = np.array([rows[tile][row] for tile, row in zip(tiles, within, strict=True)], np.int64)
    return SampleTargets(sample, labels, found + corners[labels], cells + corners[labels])


def describe_lost_labels(samples: list[Sample], spec: ModelSpec) -> str:
    """Empty if every label gets a target."""
    samples = [replace(s, objects=s.objects[~np.isin(s.objects.class_ids, spec.kept_classes)]) for s in samples]
    lost = sum(len(targets.lost) for targets in targets_of(samples, spec))
    total = len(counted_class_ids(sample.objects for sample in samples))
    shared = "cell and anchor" if spec.anchors else "cell"
    return f"{lost:,} of {total:,} labels get no target, because another box has their {shared}." if lost else ""


def draw_targets(sample: Sample, spec: ModelSpec) -> Image.Image:
    """Each target in its scale's colour. Labels with no target are grey."""
    (targets,) = targets_of([sample], spec)
    placement = place(sample.size, spec)
    legend = scale_colours(spec)
    widths = boxes.sizes(targets.cells)[:, 0]
    colours = [legend[min(legend, key=lambda size: abs(size - width))][1] for width in widths]
    names = [spec.classes[index] for index in sample.objects.class_ids[targets.labels]]

    marks = label_marks(sample.objects[sample.objects.ignored], spec.classes)
    marks += [
        mark._replace(colour=GREY, note=" (no target)")
        for mark in label_marks(sample.objects[targets.lost], spec.classes)
    ]
    marks += map(Mark, placement.to_source(targets.boxes).tolist(), colours, names, strict=True)
    lines = []
    if head_for(spec).grid_is_coarse and not spec.tiling:
        cells = placement.to_source(targets.cells).tolist()
        marks = [Mark(cell, colour, filled=True) for cell, colour in zip(cells, colours, strict=True)] + marks
        (width, height), scale = spec.size, spec.scales[0]
        grid = [[x, 0, x, height] for x in np.linspace(0, width, scale.columns + 1)]
        grid += [[0, y, width, y] for y in np.linspace(0, height, scale.rows + 1)]
        lines = placement.to_source(np.array(grid, np.float32)).tolist()
    return draw(read_image(sample.image), marks, lines)
