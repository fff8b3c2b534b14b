"""Which format a folder or an index file is in."""

import re
from collections.abc import Callable
from pathlib import Path

from lookonce.data.dataset import Problem, split_name
from lookonce.data.readers import coco, csv_index, darknet_data, data_yaml, labelme, voc, yolo
from lookonce.data.readers.assembly import Listing
from lookonce.errors import FileError
from lookonce.files import walk
from lookonce.images import is_image

_DATA_YAMLS = ("data.yaml", "data.yml")


def recognise(path: Path) -> Listing:
    if not path.exists():
        raise FileError(path, "no such file or folder")
    return (_from_top(path) or _from_contents(path)) if path.is_dir() else _from_index(path)


def _from_index(path: Path) -> Listing:
    suffix = path.suffix.lower()
    if suffix in data_yaml.SUFFIXES:
        return data_yaml.read(path)
    if suffix == darknet_data.SUFFIX:
        return darknet_data.read(path)
    if suffix == ".csv":
        return csv_index.read([path])
    if suffix == ".json":
        root = path.parent
        if (index := coco.load(path, root)) is None:
            raise FileError(path, "is not COCO JSON, which lists images and annotations; for labelme, give the folder")
        if re.search("ann|label|json", root.absolute().name, re.IGNORECASE) and not any(map(is_image, walk(root))):
            root = root.parent if root.name else root.absolute().parent
        return coco.read([index], [file for file in walk(root) if is_image(file)], report_unlisted=False)
    raise FileError(
        path, "is not a data set: give its folder, or its data.yaml, COCO .json, Darknet .data or CSV index"
    )


def _from_top(folder: Path) -> Listing | None:
    """An index at the top of the folder decides."""
    top = sorted(file for file in folder.iterdir() if not file.name.startswith(".") and file.is_file())
    yamls = [file for file in top if file.suffix.lower() in data_yaml.SUFFIXES]
    if yamls := [file for file in yamls if file.stem == "data"] or _those(data_yaml.describes_data, yamls):
        return data_yaml.read(_only(yamls))
    if found := _those(darknet_data.describes_data, [f for f in top if f.suffix.lower() == darknet_data.SUFFIX]):
        return darknet_data.read(_only(found))
    if indexes := _those(csv_index.is_index, [file for file in top if file.suffix.lower() == ".csv"]):
        used = [file for file in indexes if split_name(file.stem, loosely=True)] or [_only(indexes)]
        listing = csv_index.read(used)
        listing.problems += [Problem(file, None, "names no split; not used") for file in indexes if file not in used]
        return listing
    return None


def _from_contents(folder: Path) -> Listing:
    """The kind of label that most pictures have decides. COCO files count when that is under half of them."""
    files = walk(folder)
    by_suffix: dict[str, list[Path]] = {}
    for file in files:
        by_suffix.setdefault(file.suffix.lower(), []).append(file)
    pictures = [file for file in files if is_image(file)]
    if not pictures:
        raise FileError(folder, "holds no pictures")
    nested = [file for suffix in data_yaml.SUFFIXES for file in by_suffix.get(suffix, []) if file.name in _DATA_YAMLS]
    nested = nested or _those(darknet_data.describes_data, by_suffix.get(darknet_data.SUFFIX, []))
    if len(nested) == 1:  # an archive that unpacked into a folder of its own, or Darknet's own tree
        home = nested[0].parent.parent if nested[0].parent.name == "cfg" else nested[0].parent
        if all(picture.is_relative_to(home) for picture in pictures):
            return _from_index(nested[0])

    stems = {picture.stem for picture in pictures}
    texts = sum(file.stem in stems for file in by_suffix.get(".txt", []))
    xmls, jsons = by_suffix.get(".xml", []), by_suffix.get(".json", [])
    counts = {
        "voc": len(xmls) * any(map(voc.is_annotation, xmls)),
        "labelme": len(jsons) * any(map(labelme.is_annotation, jsons)),
        "yolo": texts,
    }
    most = max(counts, key=counts.__getitem__)
    if 2 * counts[most] < len(stems):
        candidates = [file for file in jsons if file.stem not in stems]
        if indexes := coco.find_indexes(folder, candidates):
            return coco.read(indexes, pictures, report_unlisted=True)
    if most == "voc" and counts[most]:
        return voc.read(folder, files, xmls)
    if most == "labelme":
        return labelme.read(folder, files, jsons)
    above = [file for name in _DATA_YAMLS if (file := yolo.enclosing_set(folder) / name).is_file()]
    return yolo.read_folder(folder, pictures, data_yaml.names_in(above[0]) if above else None)


def _those(is_index: Callable[[Path], bool], files: list[Path]) -> list[Path]:
    """A file that cannot be read is only our business if its name says that it is an index."""
    found = []
    for file in files:
        try:
            found += [file] * is_index(file)
        except FileError:
            if split_name(file.stem) or file.name == "obj.data":
                raise
    return found


def _only(indexes: list[Path]) -> Path:
    if len(indexes) > 1:
        raise FileError(indexes[0].parent, f"holds {' and '.join(file.name for file in indexes)}; name the one to use")
    return indexes[0]
