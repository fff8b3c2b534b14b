"""Folders in which `lookonce label` has saved labels.

There, a picture with no label is one that nobody has confirmed yet, so it is not background. And where the folder's own
labels cannot be edited, the confirmed ones are YOLO text in a folder of their own, and take their place.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from lookonce import names
from lookonce.data.dataset import Dataset, Objects, Problem, Sample, extended_category_ids
from lookonce.data.readers import yolo
from lookonce.data.readers.assembly import Listing, Pair, assemble
from lookonce.data.readers.split_names import splits_of_rest
from lookonce.errors import FileError
from lookonce.files import walk

MARK = "lookonce-label.md"  # a file at the top of the folder; a hidden one would be left out of copies and zips
SEPARATE_LABELS = "lookonce-labels"  # it mirrors the folder, with `a.jpg.txt` for `a.jpg`, and has a classes.txt


class RealPaths:
    """One spelling for each picture's path. A picture that is itself a link keeps its own name."""

    def __init__(self) -> None:
        self._folder = cache(Path.resolve)

    def __call__(self, picture: Path) -> Path:
        return self._folder(picture.parent) / picture.name


def separate_label(folder: Path, picture: Path) -> Path:
    """Where the separate label of a picture below `folder` is, or would be."""
    return folder / SEPARATE_LABELS / f"{picture.relative_to(folder)}.txt"


def marked_folders(listing: Listing, top: Path) -> list[Path]:
    """Those that hold `top` or any of the pictures, outermost first."""
    folders = {folder.resolve() for folder in {top, *(pair.image.parent for pair in listing.pairs)}}
    above = {each for folder in folders for each in (folder, *folder.parents)}
    return sorted(folder for folder in above if (folder / MARK).is_file() or (folder / SEPARATE_LABELS).is_dir())


def assemble_with_confirmed(listing: Listing, top: Path, path: Path, include_unlabelled: bool) -> Dataset:
    """Like `assemble`. `top` is the folder that was read, or the one that its index file is in."""
    if not (marked := marked_folders(listing, top)):
        return assemble(listing, path, include_unlabelled)
    real, missing = RealPaths(), listing.missing()
    listed = {real(pair.image): pair for pair in listing.pairs}
    separate = [each for folder in marked if (each := _read_separate(folder, listed, top.resolve()))]
    confirmed = {sample.image for each in separate for sample in each.splits.get("train", [])}
    if len(missing) == len(listed) and not confirmed:
        return assemble(listing, path, include_unlabelled)  # which says that there are no labels

    unconfirmed = {pair for pair in missing if not include_unlabelled and set(real(pair.image).parents) & set(marked)}
    splits = {name: [pair for pair in split if pair not in unconfirmed] for name, split in listing.splits.items()}
    reason = "is not confirmed in `lookonce label` yet; left out"
    problems = listing.problems + [Problem(pair.image, None, reason) for pair in listing.pairs if pair in unconfirmed]
    problems = [each for each in problems if each.fatal or real(each.file) not in confirmed]
    if missing.issuperset(listing.pairs):
        dataset = Dataset(listing.format, tuple(map(names.tidy, listing.classes)), {}, problems, None, path)
    else:
        dataset = assemble(replace(listing, splits=splits, problems=problems), path, include_unlabelled)
    for each in separate:
        dataset = _merged(dataset, each, _splits_of(each, listing, top.resolve()), listed)
    return dataset


def _read_separate(folder: Path, listed: dict[Path, Pair], top: Path) -> Dataset | None:
    """The separate labels of the pictures that are listed or lie in `top`, as one split."""
    labels = folder / SEPARATE_LABELS
    files = walk(labels) if labels.is_dir() else []
    pairs = [Pair(folder / file.relative_to(labels).with_suffix(""), file) for file in files if file.suffix == ".txt"]
    pairs = [pair for pair in pairs if pair.image in listed or (top in pair.image.parents and pair.image.is_file())]
    if not pairs:
        return None
    classes = list(names.read_names(labels / "classes.txt"))
    separate = assemble(yolo.from_pairs({"train": pairs}, classes, labels, "YOLO text"), labels, False)
    if not classes and any(len(sample.objects) for sample in separate.splits.get("train", [])):
        raise FileError(labels / "classes.txt", "is empty, so the classes of the labels beside it are unknown")
    return separate


def _splits_of(separate: Dataset, listing: Listing, top: Path) -> dict[Path, list[str]]:
    """A picture stays in the splits that list it. Any other goes by its folders."""
    real = RealPaths()
    splits: dict[Path, list[str]] = {}
    for name, split in listing.splits.items():
        for pair in split:
            splits.setdefault(real(pair.image), []).append(name)
    others = [sample.image for sample in separate.splits.get("train", []) if sample.image not in splits]
    by_folder = splits_of_rest([*splits, *others], top)
    training: list[str] = [name for name in ("train", "trainval") if name in listing.splits] or ["train"]
    return splits | {image: training if by_folder[image] == "train" else [by_folder[image]] for image in others}


def _merged(dataset: Dataset, separate: Dataset, splits_of: dict[Path, list[str]], listed: dict[Path, Pair]) -> Dataset:
    """Classes are matched by name. YOLO text cannot mark a crowd or a difficult object, so those are carried over."""
    classes = (*dataset.classes, *(name for name in separate.classes if name not in dataset.classes))
    class_ids, real = np.array([classes.index(name) for name in separate.classes], np.int64), RealPaths()
    splits = {name: {real(sample.image): sample for sample in split} for name, split in dataset.splits.items()}
    earlier = {image: sample.objects for split in splits.values() for image, sample in split.items()}
    for sample in separate.splits.get("train", []):
        old, new = earlier.get(sample.image, Objects.of()), sample.objects
        objects = replace(new, class_ids=class_ids[new.class_ids]).joined(old[old.ignored])
        pair = listed.get(sample.image)
        merged = Sample(pair.image if pair else sample.image, sample.size, objects, pair.image_id if pair else None)
        for name in splits_of[sample.image]:
            splits.setdefault(name, {})[sample.image] = merged
    return replace(
        dataset,
        format=f"{dataset.format}, and {SEPARATE_LABELS}",
        classes=classes,
        splits={name: list(split.values()) for name, split in splits.items()},
        problems=dataset.problems + separate.problems,
        category_ids=extended_category_ids(dataset.category_ids, len(classes)),
    )
