"""Which split a picture or an index file is in, by its name and the names of its folders."""

import re
from collections.abc import Iterable
from pathlib import Path

from lookonce.data.dataset import split_name, words_beside_split

_Parts = tuple[str, ...]


def splits_named(paths: Iterable[Path], root: Path, others: Iterable[Path] = ()) -> dict[Path, str | None]:
    """The split that each path below `root` names. The outermost name decides, so `test/train` is test data.

    A folder that only wraps the splits, as in `train_data/images/val`, is not one of them. The folders `others`
    can show that too.
    """
    top = root.absolute().name
    below = {path: _below(path, root) for path in set(paths)}
    wrappers = _wrappers(set(below.values())) | _wrappers({_below(folder, root) for folder in set(others)})

    def split(parts: _Parts) -> str | None:
        own = (parts[end - 1] for end in range(1, len(parts) + 1) if parts[:end] not in wrappers)
        inner = next(filter(None, (split_name(name, loosely=True) for name in own)), None)
        if () not in wrappers and re.fullmatch(r"[A-Za-z]+\d*", top):  # `valid`, but not `train_data`
            return split_name(top) or inner
        return inner or split_name(top)

    return {path: split(parts) for path, parts in below.items()}


def _below(path: Path, root: Path) -> _Parts:
    path, root = path.absolute(), root.absolute()
    return path.relative_to(root).parts if path.is_relative_to(root) else ()


def _wrappers(paths: set[_Parts]) -> set[_Parts]:
    siblings: dict[tuple[_Parts, _Parts], set[str]] = {}
    for parts in paths:
        for depth, name in enumerate(parts):
            if split := split_name(name, loosely=True):
                siblings.setdefault((parts[:depth], words_beside_split(name)), set()).add(split)
    # `train_imgs` beside `val_imgs` are splits. `train` beside `test_tubes` may be two classes.
    holders = {parent for (parent, _), splits in siblings.items() if len(splits) > 1}
    wrappers = {parent[:end] for parent in holders for end in range(len(parent) + 1)}
    # A name such as `test_project` is a wrapper too, when all the paths go through it and on to a plainly named split.
    first = min(paths, default=())
    for end in range(len(first)):
        is_vague = end == 0 or not split_name(first[end - 1])
        if is_vague and all(parts[:end] == first[:end] and any(map(split_name, parts[end:])) for parts in paths):
            wrappers.add(first[:end])
    return wrappers


def by_split(images: list[Path], root: Path) -> dict[str, list[Path]]:
    """Group pictures by the split that their folders name. The others are for training."""
    folders = [image.parent for image in images]
    names = splits_named(folders, root)
    splits: dict[str, list[Path]] = {}
    for image, folder in zip(images, folders, strict=True):
        splits.setdefault(names[folder] or "train", []).append(image)
    return splits


def splits_of_indexes(indexes: list[Path], root: Path, pictures: Iterable[Path] = ()) -> dict[Path, str | None]:
    """The split that each index file's folders or its own name give."""
    names = splits_named((index.with_name(index.stem) for index in indexes), root, (file.parent for file in pictures))
    return {index: names[index.with_name(index.stem)] for index in indexes}


def splits_of_rest(images: list[Path], root: Path) -> dict[Path, str]:
    """For pictures whose index names no split. Their folders decide, unless those would make just one split."""
    splits = by_split(images, root)
    return {image: name if len(splits) > 1 else "train" for name, split in splits.items() for image in split}
