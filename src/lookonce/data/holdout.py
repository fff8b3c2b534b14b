"""Choosing validation pictures for data that has none, so that no training picture gives one of them away."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lookonce.boxes import Flags, Ints
from lookonce.data.copies import fingerprints
from lookonce.data.related import FRAME_REACH, Relations
from lookonce.errors import LookonceError

HELD_OUT_SHARE = 0.15
_LARGEST_SHARE = 0.4  # of the pictures; a larger group is cut into blocks
_LONG = 10  # photos; a shorter group is cut only if there is no other


@dataclass(frozen=True, eq=False)
class _Group:
    """Pictures that go to one side together."""

    rows: list[int]
    size: int  # its pictures that have boxes
    classes: frozenset[int]
    rank: str  # pseudo-random, and the same whatever else is in the data


def hold_out(relations: Relations, seen: Flags) -> Flags:
    """Which of `relations.samples` are kept from training. None of those `seen` is, unless no others have boxes."""
    pictures = _Pictures(relations)
    groups = pictures.groups()
    if sum(group.size > 0 for group in groups) < 2:
        raise LookonceError("too few labelled pictures to hold any out; --val-split train scores on the training ones")
    target = max(1, round(HELD_OUT_SHARE * sum(group.size for group in groups)))
    held = _choose(groups, groups, [], target)
    if seen.any():
        unseen = [group for group in groups if not seen[group.rows].any()]
        if not any(group.size for group in unseen):
            parts = ([row for row in group.rows if not seen[row]] for group in groups)
            unseen = [pictures.group(rows) for rows in parts if rows]
        if available := sum(group.size for group in unseen):
            # Keep the usual choice where it is unseen. Half of the new pictures stay, or nothing new would be learned.
            usual = list(set(held).intersection(unseen))
            held = _choose(groups, unseen, usual, min(target, max(1, available // 2)))
    flags = np.zeros(len(seen), bool)
    flags[[row for group in held for row in group.rows]] = True
    return flags


def fit_to_score(relations: Relations, trained: Flags) -> Flags:
    """The pictures that are neither `trained` on nor a copy or neighbour of one that is.

    If none of those has a box, all that are not trained on are scored, and the report says that this flatters.
    """
    apart = relations.partners(trained) < 0
    has_boxes = (not relations.samples[row].objects.ignored.all() for row in np.flatnonzero(apart))
    return apart if any(has_boxes) else ~trained


class _Pictures:
    def __init__(self, relations: Relations) -> None:
        self._relations, self._keys = relations, fingerprints(relations.samples)
        objects = (sample.objects for sample in relations.samples)
        self._classes = [frozenset(each.class_ids[~each.ignored].tolist()) for each in objects]

    def group(self, rows: list[int]) -> _Group:
        # The least of several digests starts with low digits, so a group reads it backwards.
        keys = {self._keys[row] for row in rows}
        rank = min(keys) if len(keys) == 1 else min(keys)[::-1]
        classes = [self._classes[row] for row in rows]
        return _Group(rows, sum(map(bool, classes)), frozenset().union(*classes), rank)

    def groups(self) -> list[_Group]:
        """Linked pictures. A video that is much of the data, or has all of a class, is cut into blocks of frames."""
        whole = [self.group(rows) for rows in _rows_by_value(self._relations.groups())]
        total, holders = sum(group.size for group in whole), _holders(whole)
        groups: list[_Group] = []
        for group in whole:
            needed = group.size > _LARGEST_SHARE * total or any(holders[index] == 1 for index in group.classes)
            photos = _rows_by_value(self._relations.photos[group.rows]) if needed else []
            if len(photos) >= (2 if group.size == total else _LONG):
                groups += (self.group([group.rows[index] for index in block]) for block in _blocks(photos))
            else:
                groups.append(group)
        return groups


def _blocks(photos: list[list[int]]) -> Iterator[list[int]]:
    """Runs of successive photos. Each is the held-out share, and the frames at its ends that will not be scored."""
    count = max(2, round(len(photos) / (HELD_OUT_SHARE * len(photos) + 2 * FRAME_REACH)))
    for block in np.array_split(np.arange(len(photos)), count):
        yield [index for photo in block for index in photos[photo]]


def _choose(groups: list[_Group], offered: list[_Group], start: list[_Group], target: int) -> list[_Group]:
    """`start`, and more of those `offered`: one for each class that can spare it, then up to `target` pictures."""
    holders, held_holders = _holders(groups), _holders(start)
    held, count = dict.fromkeys(start), sum(group.size for group in start)
    queue = sorted((group for group in offered if group.size), key=lambda group: (max(group.size, target), group.rank))

    def can_spare(group: _Group) -> bool:
        """Training keeps at least half of the groups of each class."""
        return group not in held and all(2 * (held_holders[index] + 1) <= holders[index] for index in group.classes)

    def take(group: _Group) -> int:
        held[group] = None
        held_holders.update(group.classes)
        return group.size

    by_class: dict[int, list[_Group]] = {}
    for group in queue:
        for index in group.classes:
            by_class.setdefault(index, []).append(group)
    for index in sorted(by_class, key=lambda index: (holders[index], index)):
        if not held_holders[index] and (first := next(filter(can_spare, by_class[index]), None)):
            count += take(first)
    for group in queue:
        if count + group.size / 2 <= target and can_spare(group):
            count += take(group)
    if not count:  # every group has a class that no other has
        count += take(queue[0])
    # Background pictures are held out at the same rate as the others.
    last = sorted(group.rank for group in queue)[max(0, round(len(queue) * count / sum(g.size for g in queue)) - 1)]
    most = max(1, round(HELD_OUT_SHARE * sum(len(group.rows) for group in groups)))
    return [*held, *(group for group in offered if not group.size and group.rank < last and len(group.rows) <= most)]


def _holders(groups: list[_Group]) -> Counter[int]:
    """For each class, the number of groups that have it."""
    return Counter(index for group in groups for index in group.classes)


def _rows_by_value(values: Ints) -> list[list[int]]:
    rows: dict[int, list[int]] = {}
    for row, value in enumerate(values.tolist()):
        rows.setdefault(value, []).append(row)
    return list(rows.values())
