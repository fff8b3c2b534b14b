"""Which pictures give each other away: copies of one photo, and neighbouring frames of a video."""

import os
import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lookonce.boxes import Flags, Ints
from lookonce.data.copies import identities
from lookonce.data.dataset import Dataset, Sample, split_name
from lookonce.data.similarity import Similarity

FRAME_REACH = 2  # a frame's neighbours are this many of the set's frames on each side

_ROBOFLOW_HASH = re.compile(r"\.rf\.[0-9a-z]+$", re.IGNORECASE)
_LAST_NUMBER = re.compile(r"(.*?)(\d{1,18})(\D*)$", re.ASCII | re.DOTALL)
_VIDEO_NAME = re.compile(r"[_.](mp4|m4v|mov|avi|mkv|webm|wmv|mpe?g|mts|flv)[-_#.](\D*)$", re.IGNORECASE)
_FEW_COPIES, _MOST_COPIES = 10, 50  # that augmentation makes of one photo
_SAME_SCENE = 0.4  # the greatest distance between a frame and the next
_FRAME_RATIO = 0.4  # of the usual distance between far frames, under which two frames count as close
_NOISE = 0.0005  # the distance between two shots of an unchanged scene
_FRAME_SHARE = 0.6  # of the boxes, which must continue into the next frame
_MOVING_IOU, _STILL_IOU, _CHANCE = 0.3, 0.8, 0.25  # the higher IoU applies if that share of far frames pass the lower
_WINDOW = 4  # steps on each side, most of which must look like video


class Name(NamedTuple):
    """What a file's path says. `clip_mp4-12_jpg.rf.HASH.jpg` is number 12 of a series, and a Roboflow copy."""

    series: tuple[str, str, str]  # the folder without its split, and the text before and after the number
    number: int
    roboflow_stem: str | None


class Relations:
    """The links between pictures. Arrays index `samples`, which are sorted so that frames are in order."""

    def __init__(self, samples: Iterable[Sample]) -> None:
        by_path = {sample.image: sample for sample in samples}
        folders: dict[str, str] = {}
        names = {path: _parse(path, folders) for path in by_path}
        order = sorted(by_path, key=lambda path: (names[path].series, names[path].number, str(path)))
        self.samples = [by_path[path] for path in order]
        self._rows = {path: row for row, path in enumerate(order)}
        ordered, similarity = [names[path] for path in order], Similarity(self.samples)
        # Files of one photo have equal bytes or one Roboflow stem. Each gets the row of the first.
        same = np.concatenate([_pairs_with_one_key(keys) for keys in (identities(self.samples), _stems(ordered))])
        self.photos = components(len(order), same)
        self.links = np.concatenate([similarity.near_copies(), _frame_pairs(ordered, similarity)])
        self._same = same

    def groups(self) -> Ints:
        """For each picture, the first row of all that it is linked with, directly or through others."""
        return components(len(self.samples), np.concatenate([self._same, self.links]))

    def rows(self, samples: Iterable[Sample]) -> Ints:
        return np.array([self._rows[sample.image] for sample in samples], np.int64)

    def partners(self, among: Flags) -> Ints:
        """For each picture, the row of one `among` those that is itself, its copy or its neighbour, or else -1."""
        of_photo = np.full(len(among), -1)
        of_photo[self.photos[among]] = np.flatnonzero(among)
        found = np.full(len(among), -1)
        for ours, theirs in (self.photos[self.links].T, self.photos[self.links].T[::-1]):
            linked = of_photo[theirs] >= 0
            found[ours[linked]] = of_photo[theirs[linked]]
        return np.where(of_photo >= 0, of_photo, found)[self.photos]

    def shared(self, samples: Sequence[Sample], others: Collection[Sample]) -> dict[Sample, Sample]:
        """Those of `samples` that have a copy or a neighbour among `others`, each with one such."""
        rows = self.partners(np.isin(np.arange(len(self.samples)), self.rows(others)))[self.rows(samples)].tolist()
        return {sample: self.samples[row] for sample, row in zip(samples, rows, strict=True) if row >= 0}


def relations_in(dataset: Dataset) -> Relations:
    return Relations(sample for split in dataset.splits.values() for sample in split)


def components(count: int, pairs: Ints) -> Ints:
    """For each of `count` nodes, the lowest node that `pairs` connect it with."""
    roots = np.arange(count)
    while len(apart := (ends := roots[pairs])[ends[:, 0] != ends[:, 1]]):
        np.minimum.at(roots, apart.max(1), apart.min(1))
        while (roots != roots[roots]).any():
            roots = roots[roots]
    return roots


def _parse(path: Path, folders: dict[str, str]) -> Name:
    """`folders` remembers each folder without its split, so that a video that spans two splits is one series."""
    if (folder := os.path.dirname(path)) not in folders:  # noqa: PTH120
        folders[folder] = "/".join(part for part in path.parent.parts if not split_name(part, loosely=True))
    stem, hashes = _ROBOFLOW_HASH.subn("", path.stem)
    before, number, after = match.groups() if (match := _LAST_NUMBER.match(stem)) else (stem, "-1", "")
    return Name((folders[folder], before, after), int(number), stem if hashes else None)


def _stems(names: list[Name]) -> list[Hashable]:
    """Roboflow's stems, less those such as `image_jpg` that too many files have to be of one photo."""
    stems = [name.roboflow_stem and (name.series[0], name.roboflow_stem) for name in names]
    counts, limit = Counter(stems), min(_MOST_COPIES, max(_FEW_COPIES, len(names) // 4))
    return [stem if counts[stem] <= limit else None for stem in stems]


def _pairs_with_one_key(keys: Sequence[Hashable]) -> Ints:
    first: dict[Hashable, int] = {}
    pairs = [(first.setdefault(key, row), row) for row, key in enumerate(keys) if key is not None]
    return np.array(pairs, np.int64).reshape(-1, 2)


def _frame_pairs(names: list[Name], similarity: Similarity) -> Ints:
    """Pairs of neighbouring frames. A numbered series is video where its name or its pictures say so."""
    pairs = [np.zeros((0, 2), np.int64)]
    for (_, before, _), members in groupby(range(len(names)), lambda row: names[row].series):
        # Augmented copies of a frame have its number, and the first of them stands for the rest.
        firsts = {names[row].number: row for row in reversed(list(members))}
        if len(rows := np.array(sorted(firsts.values()))) < 2:
            continue
        steps = np.ones(len(rows) - 1, bool) if _VIDEO_NAME.search(before) else _video_steps(rows, similarity)
        shots = np.cumsum(np.append(False, ~steps))
        for reach in range(1, FRAME_REACH + 1):
            pairs.append(np.column_stack([rows[:-reach], rows[reach:]])[shots[:-reach] == shots[reach:]])
    return np.concatenate(pairs)


def _video_steps(rows: Ints, similarity: Similarity) -> Flags:
    """For each step from one numbered picture to the next, whether they are successive frames of one shot."""
    steps = np.column_stack([rows[:-1], rows[1:]])
    distance = similarity.distance(steps)
    if not (same_scene := distance < _SAME_SCENE).any():
        return same_scene
    # In video the next picture is much more alike than a far one, or has the same objects in nearly the same places.
    far = np.column_stack([rows, np.roll(rows, len(rows) // 2)])
    closer = distance + _NOISE < _FRAME_RATIO * np.median(similarity.distance(far))
    by_chance = (similarity.shared_boxes(far, _MOVING_IOU) >= _FRAME_SHARE).mean() > _CHANCE
    continues = similarity.shared_boxes(steps, _STILL_IOU if by_chance else _MOVING_IOU) >= _FRAME_SHARE
    evidence = same_scene & (closer | continues)
    votes = np.convolve(np.where(evidence, 1, -1), np.ones(2 * _WINDOW + 1))[_WINDOW:-_WINDOW]
    return same_scene & (votes > 0)
