"""Visualizing a data set's labels, targets and box shapes: `lookonce.show` and `lookonce.anchors`."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from lookonce.boxes import Floats
from lookonce.catalogue import ModelChoice, open_model
from lookonce.data.anchors import cluster, label_shapes
from lookonce.data.dataset import Dataset
from lookonce.data.reading import load_dataset
from lookonce.data.splits import training_samples
from lookonce.drawing import draw, save_picture, scale_colours
from lookonce.errors import FileError, LookonceError
from lookonce.evaluation.marks import label_marks
from lookonce.files import Drawings, PathLike, results_folder
from lookonce.images import read_image
from lookonce.layer_specs import Anchors
from lookonce.spec import ModelSpec

log = logging.getLogger(__name__)


class Shown(NamedTuple):
    folder: Path
    files: list[Path]
    notes: list[str]  # on a model's targets: how many labels get none, and what the colours mean


class Clusters(NamedTuple):
    anchors: Anchors  # widths and heights in input pixels, smallest first
    shapes: Floats  # the same of every label
    spec: ModelSpec


def show(
    data: Dataset | PathLike,
    model: PathLike | None = None,
    *,
    split: str | None = None,
    limit: int = 16,
    size: int | str | tuple[int, int] | None = None,
    resize: str | None = None,
    settings: Mapping[str, object] | None = None,
    out: PathLike | None = None,
) -> Shown:
    """Draw the labels, or the targets that `model` would train on. The options are those of `lookonce show`."""
    dataset, notes = load_dataset(data), []
    samples = training_samples(dataset, split) if split or dataset.trainable else next(iter(dataset.splits.values()))
    if model is not None:
        from lookonce.training.plan import with_chosen_input
        from lookonce.training.start import starting_spec
        from lookonce.training.targets import describe_lost_labels, draw_targets

        choice = ModelChoice(model, size=size, resize=resize, settings=settings or {})
        spec = with_chosen_input(starting_spec(open_model(choice), dataset.classes, samples), choice, samples)
        if spec.tiling:
            log.info("%s works in tiles. The targets are those of its finest scale.", spec.name)
        legend = [f"{name}: stride {stride}" for stride, (name, _) in scale_colours(spec).items()]
        notes = [
            describe_lost_labels(samples, spec) or "Every label gets a target.",
            ", ".join([*legend, "grey: no target"]),
        ]
    drawings, files = Drawings(results_folder(out, "show")), []
    for sample in samples[:limit]:
        try:
            if model is None:
                picture = draw(read_image(sample.image), label_marks(sample.objects, dataset.classes))
            else:
                picture = draw_targets(sample, spec)
        except FileError as error:
            log.warning("%s; left out", error)
        else:
            files.append(save_picture(picture, sample.image, drawings))
    return Shown(drawings.folder, files, notes)


def anchors(
    data: Dataset | PathLike,
    model: PathLike = "yolov3",
    *,
    count: int | None = None,
    size: int | str | tuple[int, int] | None = None,
    resize: str | None = None,
    distance: str = "iou",
    split: str | None = None,
    seed: int = 0,
) -> Clusters:
    """Cluster the labels' shapes into anchors for `model`. The options are those of `lookonce anchors`."""
    spec = open_model(ModelChoice(model, size=size, resize=resize)).spec
    if not spec.anchors:
        raise LookonceError(f"{spec.name} has no anchors")
    shapes = label_shapes(training_samples(load_dataset(data), split), spec)
    return Clusters(cluster(shapes, len(spec.anchors) if count is None else count, distance, seed), shapes, spec)
