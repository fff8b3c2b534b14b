"""Which pictures have labels already, in any format that can be read."""

from collections import defaultdict
from functools import cache
from pathlib import Path

from lookonce.data.readers.confirmed import separate_label
from lookonce.data.readers.recognition import holds_annotations, recognise
from lookonce.errors import LookonceError
from lookonce.files import sha256

_FOLDERS_ABOVE = 3  # in which a picture's labels are looked for, as in `annotations/` above `images/train/day1/`


class LabelledPictures:
    """`picture in labelled` if it has labels, or an identical copy of it has. Each folder is read once."""

    def __init__(self) -> None:
        self._folders: set[Path] = set()
        self._by_size: dict[int, set[Path]] = defaultdict(set)
        self._digest = cache(sha256)

    def __contains__(self, picture: Path) -> bool:
        picture = picture.absolute()
        if any(separate_label(folder, picture).is_file() for folder in picture.parents):
            return True
        for level, folder in enumerate(picture.parents[: 1 + _FOLDERS_ABOVE]):
            if folder not in self._folders:
                self._folders.add(folder)
                self._read(folder, is_above=level > 0)
        same_size = self._by_size[picture.stat().st_size]
        return picture in same_size or any(self._digest(other) == self._digest(picture) for other in same_size)

    def _read(self, folder: Path, is_above: bool) -> None:
        try:
            if is_above and not holds_annotations(folder):
                return
            listing = recognise(folder)
        except LookonceError, OSError:  # the folder is no data set
            return
        for pair in set(listing.pairs) - listing.missing():
            if pair.image.is_file():
                self._by_size[pair.image.stat().st_size].add(pair.image)
