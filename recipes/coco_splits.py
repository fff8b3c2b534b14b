"""The photos that both COCO models train on, and those that choose their checkpoints."""

from dataclasses import replace

import numpy as np
from detr_labels import read_labels
from voc_splits import load_voc

import lookonce
from lookonce import boxes, names
from lookonce.data.copies import fingerprints
from lookonce.data.dataset import Objects

HELD_OUT = 300
VISIBLE_SIDE = 10  # in a squeezed photo, at its restored size; a smaller object is neither a target nor background
SURE, POSSIBLE = 0.9, 0.5  # the teacher's scores for a label, and for a box that is at least not background
RARE_SHARE = 0.03  # of the photos
SAME_OBJECT = 0.7  # IoU


def load_coco(folder, with_voc=False):
    """`folder` holds `val2017` and `train2017` as their recipes write them, and `coco128`.

    `with_voc` also needs `VOC2007` there, and the teacher's labels for it as `voc-detr.jsonl`.
    """
    coco = lookonce.load_dataset(folder / "val2017")
    more = [without_specks(sample) for sample in lookonce.load_dataset(folder / "train2017").split("train")]
    val, train = coco.split("train")[:HELD_OUT], coco.split("train")[HELD_OUT:] + more
    voc = model_labelled_voc(folder, coco.classes) if with_voc else []
    return replace(coco, splits={"train": train + voc, "val": val})


def photo_fingerprints(folder, samples=()):
    """Of `samples` and of `coco128`, which are trained on as other files that scoring would not recognise."""
    return fingerprints([*samples, *lookonce.load_dataset(folder / "coco128").split("train")])


def rarest_first(samples, counted):
    """By how few boxes of their classes there are in `counted`."""
    counts = np.bincount(np.concatenate([sample.objects.class_ids for sample in counted]))
    return sorted(samples, key=lambda s: -(1 / counts[np.unique(s.objects.class_ids[~s.objects.ignored])]).sum())


def with_rare_repeated(samples):
    """Repeat factor sampling (Gupta et al., 2019): a photo with a rare class is listed several times."""
    found = [np.unique(sample.objects.class_ids[~sample.objects.ignored]) for sample in samples]
    shares = np.bincount(np.concatenate(found)) / len(samples)
    repeats = (round((RARE_SHARE / shares[ids].min(initial=RARE_SHARE)) ** 0.5) for ids in found)
    return [sample for sample, count in zip(samples, repeats, strict=True) for _ in range(count)]


def is_squeezed(sample):
    return sample.image.stem.endswith("-small")


def without_specks(sample):
    if not is_squeezed(sample):
        return sample
    return replace(sample, objects=replace(sample.objects, ignored=boxes.areas(sample.objects.boxes) < VISIBLE_SIDE**2))


def model_labelled_voc(folder, classes):
    """VOC's own boxes for its 20 classes, and the teacher's for the other 60."""
    voc, taught = load_voc(folder / "VOC2007"), read_labels(folder / "voc-detr.jsonl")
    matches = names.match(voc.classes, classes)
    to_coco = np.array([matches[index] for index in range(len(voc.classes))])
    scored = set(voc.split("val"))
    samples = []
    for sample in (sample for sample in voc.split("train") if sample not in scored):
        own, rows = sample.objects, taught[sample.image.name]
        rows = rows[(rows[:, 4] > POSSIBLE) & (boxes.areas(rows[:, :4]) > 0)]
        rows = rows[boxes.iou(rows[:, :4], own.boxes).max(1) < SAME_OBJECT]
        # VOC leaves many small objects of its own classes out. Those are not background either.
        ignored = (rows[:, 4] < SURE) | np.isin(rows[:, 5], to_coco)
        objects = Objects.of(
            np.vstack([own.boxes, rows[:, :4]]),
            np.concatenate([to_coco[own.class_ids], rows[:, 5]]),
            np.concatenate([np.zeros(len(own), bool), ignored]),  # COCO has no "difficult" objects
        )
        samples.append(replace(sample, objects=objects))
    return samples
