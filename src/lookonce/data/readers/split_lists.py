"""Splits for formats with one label file for each picture: from lists such as `ImageSets/Main/val.txt`, or folders."""

import re
from pathlib import Path

from lookonce.data.dataset import Problem, split_name
from lookonce.data.readers.split_names import by_split
from lookonce.data.readers.written_paths import by_stem, nearness, path_parts, shared_tail, spellings
from lookonce.files import read_lines

Splits = dict[str, list[Path]]


def find_splits(
    root: Path, files: list[Path], images: list[Path], *, voc: bool = False
) -> tuple[Splits, list[Problem]]:
    """VOC's `ImageSets` always decide. Other lists do when they name several splits and the folders do not."""
    named = by_stem(images)
    lists = [file for file in files if file.suffix.lower() == ".txt" and file.stem not in named]
    lists = [file for file in lists if split_name(file.stem)]
    in_image_sets = [file for file in lists if "imagesets" in map(str.lower, file.parts[-3:-1])]
    main = [file for file in in_image_sets if file.parent.name.lower() in ("imagesets", "main")]
    if voc and (found := _listed(main, named, "ImageSets list"))[0]:
        return found
    by_folder = by_split(images, root)
    if len(by_folder) > 1:
        return by_folder, []
    lists = main or [file for file in lists if file not in in_image_sets]
    if len((found := _listed(lists, named, "split's list"))[0]) > 1:
        return found
    held_out = [file for file in lists if split_name(file.stem) in ("val", "test") and read_lines(file)]
    reason = "is not used: splits need a list for training and another, with one picture a line"
    return by_folder, [Problem(file, None, reason) for file in held_out if split_name(file.stem) not in by_folder]


def _listed(lists: list[Path], named: dict[str, list[Path]], kind: str) -> tuple[Splits, list[Problem]]:
    splits: Splits = {}
    problems = []
    for file in lists:
        lines = read_lines(file)
        # VOC's CLASS_SPLIT.txt marks each picture with 1, 0 or -1, and a class can be called "train".
        if "_" in file.stem and all(re.search(r"\s(-1|0|1)$", line) for _, line in lines):
            continue
        for number, line in lines:
            if image := _picture(line.strip('"'), file, named):
                splits.setdefault(split_name(file.stem) or "train", []).append(image)
            else:
                problems.append(Problem(file, number, "lists a picture that is not there; left out"))
    listed = {image for split in splits.values() for image in split}
    unlisted = (image for namesakes in named.values() for image in namesakes if image not in listed)
    return splits, problems + [Problem(image, None, f"is in no {kind}; left out") for image in unlisted]


def _picture(written: str, file: Path, named: dict[str, list[Path]]) -> Path | None:
    *folders, last = path_parts(written) or [written]
    candidates = named.get(last) or next(filter(None, map(named.get, spellings(last) + spellings(Path(last).stem))), [])
    if len(candidates) < 2:
        return candidates[0] if candidates else None
    return max(candidates, key=lambda p: (shared_tail(p.parent.parts, folders), p.name == last, nearness(p, file)))
