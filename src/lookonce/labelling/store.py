"""Reading and writing the labels of single photos, without losing any."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from lookonce.boxes import Size
from lookonce.cache import cache_folder
from lookonce.data.dataset import Objects, Sample
from lookonce.data.drafts import forget_draft
from lookonce.data.readers import yolo
from lookonce.data.readers.assembly import Pair, assemble
from lookonce.data.readers.confirmed import MARK, separate_label
from lookonce.drawing import photo_bytes
from lookonce.errors import FileError, LookonceError
from lookonce.files import replacing, sha256
from lookonce.labelling.class_list import ClassList
from lookonce.labelling.layout import Layout
from lookonce.labelling.photos import Photo

ORIGINALS = ".lookonce-originals"
_MARK_TEXT = """\
Photos here that have no label are not confirmed in `lookonce label` yet.
While this file is here, lookonce leaves them out of training, and never takes them as background.
"""


class Conflict(LookonceError):
    """The label has changed since the caller read it."""


class Label(NamedTuple):
    objects: Objects | None  # None if the photo has no label
    version: str  # changes whenever its file does


class LabelStore:
    def __init__(self, root: Path, photos: list[Photo]) -> None:
        self._layout = layout = Layout(root, photos)
        self.root, self.classes = root, layout.classes
        self.confirmed = {
            path: sample
            for path, sample in layout.samples.items()
            if not (layout.drafts and layout.label_file(path) in layout.drafts)
        }
        self._written: set[Path] = set()

    def read(self, photo: Photo) -> Label:
        """The file is read afresh, because another program may have changed it."""
        file, known = self._layout.label_file(photo.path), self._layout.samples.get(photo.path)
        if not (version := _version(file)) or not photo.path.exists():
            return Label(known.objects if known else None, version)
        numbering = self._numbering(photo, file)
        listing = yolo.from_pairs({"": [Pair(photo.path, file)]}, list(numbering.names), self.root, "YOLO text")
        dataset = assemble(listing, file, include_unlabelled=False)
        if not dataset.splits:
            raise LookonceError(f"{dataset.problems[0].place}: {dataset.problems[0].message}")
        objects = dataset.splits[""][0].objects
        if numbering is not self.classes:
            objects = _renumbered(objects, numbering, self.classes)
        return Label(self._with_ignored(photo, objects), version)

    def write(self, photo: Photo, size: Size, objects: Objects, version: str) -> Label:
        """The label is on the disk when this returns. `version` is that of the label which the user saw."""
        file = self._layout.label_file(photo.path)
        if version != _version(file):
            raise Conflict("this photo was saved from another tab or program meanwhile")
        if not (self.root / MARK).exists():
            (self.root / MARK).write_text(_MARK_TEXT)
        numbering = self._numbering(photo, file)
        stored = objects if numbering is self.classes else _renumbered(objects, self.classes, numbering)
        numbering.ensure_written()
        self._keep_original(photo, file)
        if photo.file != photo.path:
            with replacing(photo.path, durable=True) as draft:
                draft.write_bytes(photo_bytes(photo.image()))
        with replacing(file, durable=True) as draft:
            yolo.write_boxes(draft, stored.boxes, stored.class_ids, size)
        forget_draft(file)
        self._written.add(file)
        self.confirmed[photo.path] = Sample(photo.path, size, self._with_ignored(photo, objects))
        return Label(self.confirmed[photo.path].objects, _version(file))

    def rename_class(self, class_id: int, name: str) -> None:
        old, separate = self.classes.names[class_id], self._layout.separate_classes
        if old in self._layout.fixed_names:
            raise LookonceError(f"{old} is named in label files of another format, which are never changed")
        self.classes.rename(class_id, name)
        if old in separate.names:
            separate.rename(separate.names.index(old), name)

    def _numbering(self, photo: Photo, file: Path) -> ClassList:
        """The list that a label file's class numbers refer to."""
        return self._layout.separate_classes if file == separate_label(self.root, photo.path) else self.classes

    def _with_ignored(self, photo: Photo, objects: Objects) -> Objects:
        known = self._layout.samples.get(photo.path)
        return objects.joined(known.objects[known.objects.ignored]) if known else objects

    def _keep_original(self, photo: Photo, file: Path) -> None:
        """A label from before this run is copied aside the first time that it is replaced."""
        copy = self.root / ORIGINALS / f"{photo.path.relative_to(self.root)}.txt"
        if file.exists() and file not in self._written and not copy.exists():
            with replacing(copy, durable=True) as draft:
                shutil.copyfile(file, draft)


@contextmanager
def only_labeller_of(root: Path) -> Iterator[None]:
    """The system frees the lock when the process ends, however it does."""
    lock = FileLock(cache_folder("locks") / hashlib.sha256(bytes(root)).hexdigest()[:32], blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise FileError(root, "is open in another `lookonce label`; use its page, or stop it first") from None
    try:
        yield
    finally:
        lock.release()


def _renumbered(objects: Objects, before: ClassList, after: ClassList) -> Objects:
    return Objects.of(objects.boxes, [after.add(before.names[class_id]) for class_id in objects.class_ids])


def _version(file: Path) -> str:
    return sha256(file)[:16] if file.exists() else ""
