"""What labels a folder has, and where each photo's confirmed label goes so that training finds it."""

from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

from lookonce.data.dataset import Sample
from lookonce.data.drafts import unchanged_drafts
from lookonce.data.readers import yolo
from lookonce.data.readers.assembly import Listing
from lookonce.data.readers.confirmed import SEPARATE_LABELS, RealPaths, marked_folders, separate_label
from lookonce.data.readers.recognition import recognise
from lookonce.data.readers.split_names import by_split
from lookonce.data.reading import raise_if_fatal, read_dataset
from lookonce.errors import FileError
from lookonce.files import quoted, walk
from lookonce.images import is_image
from lookonce.labelling.class_list import ClassList, agrees_with
from lookonce.labelling.photos import Photo
from lookonce.names import read_names, tidy

_EDITABLE_FORMATS = "YOLO text", "YOLO text with data.yaml"
_NAMES = "classes.txt"


class Layout:
    """YOLO boxes are edited where they are. Any other label is left alone, and its photo gets a separate one."""

    def __init__(self, root: Path, photos: list[Photo]) -> None:
        self.root, files = root, walk(root)
        pictures = list(filter(is_image, files))
        listing = recognise(root) if pictures else yolo.read_folder(root, files, None)
        for folder in marked_folders(listing, root):
            if folder != root and (folder / SEPARATE_LABELS).is_dir():
                raise FileError(root, f"has labels in {folder / SEPARATE_LABELS}; run: lookonce label {quoted(folder)}")
        real, missing, editable = RealPaths(), listing.missing(), listing.format in _EDITABLE_FORMATS
        self._labels = {real(pair.image): real(pair.label) for pair in listing.pairs if pair not in missing}
        self.samples, names = self._read(listing, photos)  # by their photos
        self.drafts = set(unchanged_drafts(list(self._labels.values())))  # label files that `predict` wrote

        # A new frame is read only if no index or list would have to name it.
        splits = {name: [pair.image for pair in split] for name, split in listing.splits.items()}
        takes_frames = listing.yaml is None and splits == by_split(pictures, root)
        listed = {real(pair.image) for pair in listing.pairs}
        covered = [photo.path for photo in photos if photo.path in listed or (photo.video and takes_frames)]
        self._in_place = self._places(covered) if editable else {}

        own = tuple(map(tidy, listing.classes))
        self.classes = ClassList(names, self._name_files(listing, names) if editable else [], saved=names == own)
        # The classes that files of another format name or number.
        self.fixed_names = set() if editable else {*own, *filter(str.isdecimal, names)}
        file = root / SEPARATE_LABELS / _NAMES
        separate = tuple(map(tidy, read_names(file))) if file.exists() else ()
        self.separate_classes = ClassList(separate, [file], saved=file.exists())

    def label_file(self, photo: Path) -> Path:
        separate, usual = separate_label(self.root, photo), self._in_place.get(photo)
        if usual is None or separate.exists() or (usual.exists() and not yolo.holds_only_boxes(usual)):
            return separate
        return usual

    def _read(self, listing: Listing, photos: list[Photo]) -> tuple[dict[Path, Sample], tuple[str, ...]]:
        labelled = [
            photo.path
            for photo in photos
            if photo.path in self._labels or separate_label(self.root, photo.path).exists()
        ]
        if not labelled and not self._labels:
            return {}, tuple(map(tidy, listing.classes))
        dataset, real = read_dataset(self.root), RealPaths()
        raise_if_fatal(dataset.problems)
        samples = {real(sample.image): sample for split in dataset.splits.values() for sample in split}
        return {path: replace(samples[path], image=path) for path in labelled if path in samples}, dataset.classes

    def _places(self, photos: list[Path]) -> dict[Path, Path]:
        """Each photo's YOLO label file. No two photos share one, also where the disk ignores capitals."""
        used = {label.parent for label in self._labels.values()}

        @cache
        def folder_for(pictures: Path) -> Path:
            """Where their neighbours' labels are, or else the first place that training looks in."""
            places = yolo.label_folders(pictures)
            inside = (each for each in places if each.is_relative_to(self.root))
            return next(filter(used.__contains__, places), None) or next(inside)

        places = {photo: self._labels.get(photo) or folder_for(photo.parent) / f"{photo.stem}.txt" for photo in photos}
        counts = Counter(str(place).casefold() for place in places.values())
        for photo, place in places.items():
            if counts[str(place).casefold()] > 1 or place.name.casefold() == _NAMES:
                places[photo] = place.with_name(f"{photo.name}.txt")
        counts = Counter(str(place).casefold() for place in places.values())
        return {photo: place for photo, place in places.items() if counts[str(place).casefold()] == 1}

    def _name_files(self, listing: Listing, names: tuple[str, ...]) -> list[Path]:
        lists = yolo.name_files(self.root, {pair.label.parent for pair in listing.pairs})
        yamls = [listing.yaml] if listing.yaml else unchanged_drafts([self.root / "data.yaml"])
        return [*(file for file in lists if agrees_with(file, names)), *yamls] or [self.root / _NAMES]
