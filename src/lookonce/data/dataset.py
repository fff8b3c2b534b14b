"""What every reader produces. Readers differ; nothing after them does."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from lookonce.boxes import Flags, Floats, Ints, Size
from lookonce.data.archive import shown
from lookonce.errors import LookonceError

if TYPE_CHECKING:
    from lookonce.spec import ModelSpec


@dataclass(frozen=True, eq=False)
class Objects:
    """The labels of one image."""

    boxes: Floats  # [N, 4] as x1, y1, x2, y2 in pixels
    class_ids: Ints  # [N]
    ignored: Flags  # [N]; a crowd or a difficult object is neither a target nor background
    areas: Floats | None = None  # [N]; COCO states the area of each outline, and sorts objects into sizes by it

    @classmethod
    def of(
        cls,
        boxes: ArrayLike = (),
        class_ids: ArrayLike = (),
        ignored: ArrayLike = False,
        areas: ArrayLike | None = None,
    ) -> Self:
        ids = np.array(class_ids, np.int64)
        stated = None if areas is None else np.array(areas, np.float32)
        return cls(np.array(boxes, np.float32).reshape(-1, 4), ids, np.full(ids.shape, ignored, bool), stated)

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, rows: Flags | Ints) -> Objects:
        areas = None if self.areas is None else self.areas[rows]
        return Objects(self.boxes[rows], self.class_ids[rows], self.ignored[rows], areas)

    def joined(self, others: Objects) -> Objects:
        columns = zip(*((each.boxes, each.class_ids, each.ignored) for each in (self, others)), strict=True)
        return Objects(*map(np.concatenate, columns))

    def moved(self, boxes: Floats) -> Objects:
        """The same objects in other pixels, where their stated areas no longer hold."""
        return Objects(boxes, self.class_ids, self.ignored)


def counted_class_ids(labels: Iterable[Objects]) -> Ints:
    """The class of every box that is not ignored, over many pictures."""
    pictures = [Objects.of(), *labels]
    class_ids = np.concatenate([each.class_ids for each in pictures])
    return class_ids[~np.concatenate([each.ignored for each in pictures])]


@dataclass(frozen=True, eq=False)
class Sample:
    image: Path
    size: Size  # of the upright picture, which is what the boxes refer to
    objects: Objects
    image_id: int | str | None = None  # in a COCO file

    def objects_for(self, spec: ModelSpec) -> Objects:
        """The labels in the input pixels of that model."""
        from lookonce.resize import place  # it loads OpenCV, which `check` should not wait for

        return self.objects.moved(place(self.size, spec).to_input(self.objects.boxes))


@dataclass(frozen=True)
class Problem:
    file: Path
    line: int | None
    message: str
    fatal: bool = False  # otherwise it was repaired, as the message says
    lost_from: str | None = None  # the split that lost this picture because it cannot be read
    item: str | None = None  # says more than the line does, as "annotation 17"

    @property
    def place(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else str(self.file)
        return shown(f"{place} ({self.item})" if self.item else place)


@dataclass(frozen=True)
class Dataset:
    format: str
    classes: tuple[str, ...]
    splits: dict[str, list[Sample]]
    problems: list[Problem]
    category_ids: tuple[int, ...] | None = None  # each class's id in a COCO file
    path: Path = Path()  # the folder, zip or index file that was read

    @property
    def trainable(self) -> bool:
        return "train" in self.splits or "trainval" in self.splits

    def class_counts(self, split: str) -> Ints:
        """Boxes of each class."""
        class_ids = np.concatenate([sample.objects.class_ids for sample in self.split(split)])
        return np.bincount(class_ids, minlength=len(self.classes))

    def split(self, name: str) -> list[Sample]:
        return self.splits[self.split_called(name)]

    def split_called(self, name: str) -> str:
        for candidate in (name, split_name(name, loosely=True)):
            if candidate in self.splits:
                return candidate
        raise LookonceError(f"the data has no split called {name}; it has {', '.join(self.splits)}")


def extended_category_ids(ids: tuple[int, ...] | None, classes: int) -> tuple[int, ...] | None:
    """A COCO file's category ids, and unused ones for the classes that were added since, up to `classes` in all."""
    return ids and (*ids, *range(max(ids) + 1, max(ids) + 1 + classes - len(ids)))


_SPLIT_WORDS = {
    "train": "train", "training": "train", "trainval": "trainval",
    "val": "val", "valid": "val", "validation": "val", "eval": "val",
    "test": "test", "testing": "test",
}  # fmt: skip
_FILLER_WORDS = ("obj", "data", "set", "images", "labels", "voc")


@lru_cache(4096)
def split_name(word: str, *, loosely: bool = False) -> str | None:
    """The split that a folder or file name such as `valid`, `train2017` or `obj_train_data` stands for.

    `loosely` allows any other words, as in `val_imgs`. Without it, VOC's `cat_train` is no split.
    """
    names = {_SPLIT_WORDS[each] for each in _words(word) if each in _SPLIT_WORDS}
    return names.pop() if len(names) == 1 and (loosely or not words_beside_split(word)) else None


def words_beside_split(name: str) -> tuple[str, ...]:
    """What a name says beside its split: `imgs` in `val_imgs`, and nothing in `val2017` or `val_data`."""
    return tuple(word for word in _words(name) if word not in _SPLIT_WORDS and word not in _FILLER_WORDS)


def _words(name: str) -> list[str]:
    return "".join(letter if letter.isalpha() else " " for letter in name.lower()).split()
