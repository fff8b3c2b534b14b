"""Finding the files that an index names. It was often written on another computer, so paths match by their tails."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from lookonce.data.dataset import split_name
from lookonce.data.readers.split_names import splits_named
from lookonce.errors import FileError
from lookonce.files import read_lines, walk
from lookonce.images import is_image

IMAGE_FOLDERS = ("images", "jpegimages")
_MAX_DEPTH = 64  # of the tails that are tried


def path_parts(written: str) -> list[str]:
    """The parts of a path as any system writes it."""
    return [part for part in re.split(r"[\\/]", written) if part not in ("", ".")]


def spellings(name: str) -> list[str]:
    """macOS splits accents and Korean syllables in file names, so an index and the disk can spell one name two ways.

    Text that was pasted from a web page can have no-break spaces, too.
    """
    return [name] if name.isascii() else [name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD", "NFKC"))]


def shared_tail(a: Sequence[str], b: Sequence[str]) -> int:
    """How many parts two paths share at their ends."""
    differences = (count for count, (x, y) in enumerate(zip(a[::-1], b[::-1], strict=False)) if x != y)
    return next(differences, min(len(a), len(b)))


def nearness(a: Path, b: Path) -> int:
    """How many folder names two files have in common."""
    return len(set(a.parts[:-1]) & set(b.parts[:-1]))


def by_stem(images: Iterable[Path]) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for image in images:
        found.setdefault(image.stem, []).append(image)
    return found


def unlisted(pictures: list[Path], listed: set[Path]) -> list[Path]:
    """The pictures that an index passes over, in the folders that it takes others from."""
    folders = {image.parent for image in listed}
    return [picture for picture in pictures if picture not in listed and picture.parent in folders]


class _Claims:
    """Paths are found by their tails, so two different ones could land on one file. That is refused."""

    def __init__(self) -> None:
        self._written: dict[Path, str] = {}

    def claim(self, place: Path, written: str, index: Path, line: int | None = None) -> Path:
        if (earlier := self._written.setdefault(place, written)) != written:
            a, b = (path_parts(spellings(each)[-1]) for each in (earlier, written))
            if shared_tail(a, b) < min(len(a), len(b)):
                reason = f"{earlier} and {written} both lead only to {place}; one of them is missing"
                raise FileError(index, reason, line)
        return place


class Finder:
    """For an index that names files one by one, often without their folder."""

    def __init__(self, files: Iterable[Path], root: Path) -> None:
        self._by_name: dict[str, list[Path]] = {}
        for file in files:
            self._by_name.setdefault(file.name, []).append(file)
        folders = {file.parent for namesakes in self._by_name.values() for file in namesakes}
        self._split_of = splits_named(folders, root)
        self._splits = set(self._split_of.values())
        self._claims = _Claims()

    def find(self, written: str, split: str, index: Path, line: int | None) -> Path:
        """The file whose path ends most like `written`. One that is nowhere is reported when it is opened."""
        written = written.strip()
        place, parts = index.parent / written.replace("\\", "/"), path_parts(written)
        namesakes = next(filter(None, map(self._by_name.get, spellings("".join(parts[-1:])))), None)
        if namesakes and not place.is_file():
            ranks = {}
            for file in namesakes:
                tail, lies_in = shared_tail(file.parts[:-1], parts[:-1]), self._split_of[folder := file.parent]
                # When a split has a folder of its own, a namesake in another split's folder is another picture.
                if tail or lies_in in (split, None) or split not in self._splits:
                    hints = folder.name in index.stem, nearness(file, index), folder.name.lower() in IMAGE_FOLDERS
                    ranks[file] = tail, lies_in == split, *hints
            best = sorted(ranks, key=ranks.__getitem__, reverse=True)
            if len(best) > 1 and ranks[best[0]] == ranks[best[1]]:
                raise FileError(index, f"{written} could be {best[0]} or {best[1]}; give its folder too", line)
            place = best[0] if best else place
        return self._claims.claim(place, written, index, line)


class Resolver:
    """For an index that names folders and list files. Its paths start at `base`, or else at its own folder."""

    def __init__(self, index: Path, base: str = "") -> None:
        self._index, self._base, self._claims = index, base, _Claims()

    def resolve(self, written: str, line: int | None = None) -> Path:
        places = _places(written, self._base, self._index.parent)
        for place in places:
            if place.exists():
                return place
        raise FileError(self._index, f"{written} was not found; tried {', '.join(map(str, places))}", line)

    def pictures(self, written: str, line: int | None = None) -> list[Path]:
        """The pictures in a folder, or those that a list file names."""
        place = self._claims.claim(self.resolve(written, line), written, self._index, line)
        if place.is_dir():
            return [file for file in walk(place) if is_image(file)]
        return [place] if is_image(place) else self._listed(place)

    def _listed(self, listing: Path) -> list[Path]:
        @cache
        def folders(written: str) -> list[Path]:
            starts = ("", listing.parent), ("", self._index.parent), (self._base, self._index.parent)
            places = (place for base, anchor in starts for place in _places(f"{written}_", base, anchor))
            return [folder for folder in dict.fromkeys(place.parent for place in places) if folder.is_dir()]

        pictures = []
        for number, line in read_lines(listing):
            written = line.strip('"')  # as Windows' "Copy as path" and spreadsheets add them
            folder, slash, name = written.replace("\\", "/").rpartition("/")
            found = filter(Path.exists, (start / each for start in folders(folder + slash) for each in spellings(name)))
            # A picture that is nowhere keeps its place, and is reported when it is opened.
            pictures.append(self._claims.claim(next(found, None) or listing.parent / written, written, listing, number))
        return pictures


def _places(written: str, base: str, anchor: Path) -> list[Path]:
    """The path as it is written, then ever shorter tails of it inside `anchor`."""
    parts = path_parts(written)
    whole = (parts if Path(written).is_absolute() else path_parts(base) + parts)[-_MAX_DEPTH:]
    # A tail keeps the name of its split. A bare "images" from "valid/images" could be another split's folder.
    named = [start for start, part in enumerate(whole) if start >= len(whole) - 3 and split_name(part)]
    tails = [anchor.joinpath(*whole[start:]) for start in range(named[-1] + 1 if named else len(whole))]
    return list(dict.fromkeys([anchor / base.replace("\\", "/") / written.replace("\\", "/"), *tails]))
