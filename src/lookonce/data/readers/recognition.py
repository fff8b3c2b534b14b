"""Which format a folder or an index file is in."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from lookonce.data.dataset import Problem
from lookonce.data.drafts import unchanged_drafts
from lookonce.data.readers import (
    box_csv,
    coco,
    csv_index,
    cvat,
    darknet_data,
    data_yaml,
    label_studio,
    labelme,
    tables,
    voc,
    yolo,
)
from lookonce.data.readers.assembly import Listing
from lookonce.data.readers.named_index import Search
from lookonce.data.readers.split_names import by_split, splits_of_indexes
from lookonce.errors import FileError
from lookonce.files import walk
from lookonce.images import is_image

_DATA_YAMLS = ("data.yaml", "data.yml")
_Reader = Callable[[list[Path], Search], Listing]
# The formats that hold many pictures' boxes in one file. If a folder has several, the first is read.
_MANY_PICTURES: tuple[tuple[tuple[str, ...], Callable[[Path], bool], _Reader], ...] = (
    ((".json",), coco.is_index, coco.read),
    ((".xml",), cvat.is_index, cvat.read),
    ((".json",), label_studio.is_index, label_studio.read),
    (tables.SUFFIXES, box_csv.is_index, box_csv.read),
)


def recognise(path: Path) -> Listing:
    if not path.exists():
        raise FileError(path, "no such file or folder")
    return (_from_top(path, path) or _from_contents(path)) if path.is_dir() else _from_index(path)


def holds_annotations(folder: Path) -> bool:
    """Whether the top of the folder has a file of many pictures' labels, or a folder of annotations."""
    top = list(folder.iterdir())
    files = list(filter(Path.is_file, top))
    return any(entry.name.lower() in ("annotations", "labels") for entry in top) or any(
        is_index(file) for kinds, is_index, _ in _MANY_PICTURES for file in _with_suffix(files, kinds)
    )


def _is_spare(yaml: Path) -> bool:
    """Drafted labels have a data.yaml for other programs. Until it is edited, the classes.txt beside it decides.

    Labelling tools add and rename classes only there.
    """
    return bool(unchanged_drafts([yaml])) and yaml.with_name("classes.txt").is_file()


def _from_index(path: Path) -> Listing:
    suffix = path.suffix.lower()
    if suffix in data_yaml.SUFFIXES:
        return _from_contents(path.parent) if _is_spare(path) else data_yaml.read(path)
    if suffix == darknet_data.SUFFIX:
        return darknet_data.read(path)
    if suffix in tables.SUFFIXES and (csv_index.is_index(path) or csv_index.lists_splits(path)):
        return csv_index.read([path], _around(path).root)
    if suffix in tables.SUFFIXES:
        return box_csv.read([path], _around(path))
    if suffix == ".json":
        return (label_studio.read if label_studio.is_index(path) else coco.read)([path], _around(path))
    if suffix == ".xml" and (cvat.is_index(path) or not voc.is_annotation(path)):
        return cvat.read([path], _around(path))
    kinds = "data.yaml, Darknet .data, CSV, COCO or Label Studio .json, or CVAT .xml"
    raise FileError(path, f"is not a data set: give its folder or .zip, or its {kinds}")


def _around(index: Path) -> Search:
    """The pictures beside an index, or beside its folder if that is one such as `annotations` that has none."""
    root = index.parent
    pictures = [file for file in walk(root) if is_image(file)]
    if not pictures and re.search("ann|label|json|csv|split|^data$", root.absolute().name, re.IGNORECASE):
        root = root.parent if root.name else root.absolute().parent
        pictures = [file for file in walk(root) if is_image(file)]
    return Search(root, pictures, whole_folder=False)


def _from_top(folder: Path, root: Path) -> Listing | None:
    """An index of YOLO text at the top of the folder decides."""
    top = sorted(file for file in folder.iterdir() if not file.name.startswith(".") and file.is_file())
    yamls = [file for file in _with_suffix(top, data_yaml.SUFFIXES) if not _is_spare(file)]
    yamls = [file for file in yamls if file.stem == "data"] or list(filter(data_yaml.describes_data, yamls))
    darknet = list(filter(darknet_data.describes_data, _with_suffix(top, (darknet_data.SUFFIX,))))
    csvs = list(filter(csv_index.is_index, _with_suffix(top, tables.SUFFIXES)))
    if yamls or darknet:
        index = _only(yamls or darknet)
        return _noting(_from_index(index), csvs, index.name)
    return _from_csv_indexes(csvs, root) if csvs else None


def _from_csv_indexes(indexes: list[Path], root: Path) -> Listing:
    used = [file for file, split in splits_of_indexes(indexes, root).items() if split] or [_only(indexes)]
    listing = csv_index.read(used, root)
    listing.problems += [Problem(file, None, "names no split; not used") for file in indexes if file not in used]
    return listing


def _from_contents(folder: Path) -> Listing:
    """The kind of label file that most pictures have decides. If under half have one, a file for many pictures does."""
    files = walk(folder)
    pictures = [file for file in files if is_image(file)]
    if not pictures:
        raise FileError(folder, "holds no pictures")
    stems = {picture.stem for picture in pictures}
    others = [file for file in files if file.stem not in stems or file.suffix in tables.SUFFIXES]
    listing, yolo_indexes = _from_nested(folder, others, pictures)
    if listing:
        return listing
    found = [(read, list(filter(is_index, _with_suffix(others, kinds)))) for kinds, is_index, read in _MANY_PICTURES]
    indexes = [file for _, files_of_format in found for file in files_of_format]
    xmls, jsons = ([file for file in _with_suffix(files, (end,)) if file not in indexes] for end in (".xml", ".json"))
    counts = {
        "VOC": len(xmls) if any(map(voc.is_annotation, xmls)) else 0,
        "labelme": len(jsons) if any(map(labelme.is_annotation, jsons)) else 0,
        "YOLO": sum(file.stem in stems for file in _with_suffix(files, (".txt",))),
    }
    most = max(counts, key=counts.__getitem__)
    csvs = [file for file in _with_suffix(others, tables.SUFFIXES) if file not in indexes]
    csvs = [file for file in csvs if csv_index.is_index(file) or csv_index.lists_splits(file)]
    used: list[Path] = []
    if counts[most]:  # a model's predictions never take the place of labels, however few those are
        found = [(read, [file for file in each if not box_csv.holds_predictions(file)]) for read, each in found]
    if any(each for _, each in found) and 2 * counts[most] < len(stems):
        read, used = next(pair for pair in found if pair[1])
        listing = read(used, Search(folder, pictures, whole_folder=True))
        if counts[most]:
            reason = f"also has {most} label files, for under half of its pictures; they are not used"
            listing.problems.append(Problem(folder, None, reason))
    elif most == "VOC" and counts[most]:
        listing = voc.read(folder, files, xmls)
    elif most == "labelme":
        listing = labelme.read(folder, files, jsons)
    elif listing := _splits_from_csvs(csvs, folder, pictures):
        used = csvs
    else:
        above = [file for name in _DATA_YAMLS if (file := yolo.enclosing_set(folder) / name).is_file()]
        above = [file for file in above if not _is_spare(file)]
        listing = yolo.read_folder(folder, files, data_yaml.names_in(above[0]) if above else None)
        listing.yaml = above[0] if above else None
        listing.unrecognised = _with_suffix(others, (*tables.SUFFIXES, ".json", ".xml"))
    return _noting(listing, [file for file in (*yolo_indexes, *indexes, *csvs) if file not in used], listing.format)


def _splits_from_csvs(csvs: list[Path], root: Path, pictures: list[Path]) -> Listing | None:
    """A list of pictures in a subfolder can be anything. It is an index if it gives splits that the folders do not."""
    named = any(splits_of_indexes(csvs, root).values())
    if (named or len(csvs) == 1) and len(by_split(pictures, root)) == 1:
        listing = _from_csv_indexes(csvs, root)
        if len(listing.splits) > 1:
            return listing
    return None


def _from_nested(folder: Path, files: list[Path], pictures: list[Path]) -> tuple[Listing | None, list[Path]]:
    """What an index further down gives, if it covers all the pictures. Otherwise the indexes that are passed over."""
    common = Path(os.path.commonpath([picture.parent for picture in pictures]))
    for inner in reversed([common, *common.parents]):
        if folder in inner.parents and (listing := _from_top(inner, folder)):
            return listing, []
    nested = [file for file in files if file.name in _DATA_YAMLS and not _is_spare(file)]
    nested = nested or list(filter(darknet_data.describes_data, _with_suffix(files, (darknet_data.SUFFIX,))))
    if len(nested) == 1 and nested[0].parent.name == "cfg" and common.is_relative_to(nested[0].parent.parent):
        return _from_index(nested[0]), []  # Darknet's own tree
    return None, nested


def _noting(listing: Listing, unused: list[Path], instead: str) -> Listing:
    reason = f"is not used, because {instead} is read instead; give this file to read it"
    listing.problems += [Problem(file, None, reason) for file in unused]
    return listing


def _with_suffix(files: list[Path], suffixes: tuple[str, ...]) -> list[Path]:
    return [file for file in files if file.name.lower().endswith(suffixes)]


def _only(indexes: list[Path]) -> Path:
    if len(indexes) > 1:
        raise FileError(indexes[0].parent, f"holds {' and '.join(file.name for file in indexes)}; name the one to use")
    return indexes[0]
