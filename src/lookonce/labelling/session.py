"""One run of `lookonce label`: what each request of the page does."""

import logging
import threading
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from lookonce import boxes as geometry
from lookonce.boxes import Size
from lookonce.data.dataset import Objects
from lookonce.errors import LookonceError
from lookonce.labelling.messages import Activity, Drafts, Learn, Wanted
from lookonce.labelling.order import Order, appearance, doubt
from lookonce.labelling.photos import Photo
from lookonce.labelling.previews import Previews
from lookonce.labelling.quality import Quality
from lookonce.labelling.store import LabelStore
from lookonce.labelling.worker import Worker

log = logging.getLogger(__name__)

Record = dict[str, Any]
Box = tuple[tuple[float, float, float, float], int | str]  # its corners, and its class's number or a new class's name

_VARIED_FIRST = 5  # photos
_ALL_MODEL_CLASSES = 5  # until this many photos are confirmed, `--model` also drafts classes that the folder lacks


class Session:
    """Any thread may call it. A photo's id is its place in `photos`."""

    def __init__(self, root: Path, photos: list[Photo], model: str | None, command: str) -> None:
        """`command` is the one that trains on the folder."""
        self.photos, self.store, self.previews = photos, LabelStore(root, photos), Previews(root)
        self._ids, self._command = {photo: index for index, photo in enumerate(photos)}, command
        done = [index for index, photo in enumerate(photos) if photo.path in self.store.confirmed]
        self._order = Order(sorted(set(range(len(photos))) - set(done)), done)
        self._quality, self._activity, self._confirmations = Quality(), Activity("starting"), 0
        self._drafts: dict[int, Drafts] = {}
        self._offered: dict[int, tuple[Drafts, float]] = {}  # those that the page was given, with their threshold
        self._shown: deque[int] = deque(maxlen=1)
        self._unreadable: set[int] = set()
        self._lock, self._background = threading.RLock(), ThreadPoolExecutor(1)
        self._worker = Worker(model, self._hear)
        self._worker.send(Learn(list(self.store.confirmed.values()), self.store.classes.names, 0))
        self._look_ahead()

    def close(self) -> None:
        self._worker.close()
        self._background.shutdown(cancel_futures=True)
        self.previews.close()

    def state(self) -> Record:
        with self._lock:
            names, confirmed = self.store.classes.names, self.store.confirmed.values()
            class_ids = np.concatenate([np.zeros(0, np.int64), *(sample.objects.class_ids for sample in confirmed)])
            counts = np.bincount(class_ids, minlength=len(names)).tolist()
            upcoming = self._order.upcoming
            return {
                "folder": self.store.root.name,
                "total": len(self.photos) - len(self._unreadable),
                "confirmed": len(confirmed),
                "classes": [{"name": name, "boxes": count} for name, count in zip(names, counts, strict=True)],
                "upcoming": list(upcoming),
                "activity": self._activity._asdict(),
                "confirmations": self._confirmations,
                # How many of those the next photo's drafts have learned from.
                "learned": self._drafts[upcoming[0]].learned if upcoming and upcoming[0] in self._drafts else None,
                "quality": self._quality.summary(),
                "command": self._command,
            }

    def listing(self) -> list[Record]:
        """Every photo, with its number of boxes if it is confirmed."""
        with self._lock:
            samples = ((index, self.store.confirmed.get(photo.path)) for index, photo in enumerate(self.photos))
            return [
                {"id": index, "name": self._name(index), "boxes": len(sample.objects) if sample else None}
                for index, sample in samples
                if index not in self._unreadable
            ]

    def next(self, leaving: int | None) -> Record | None:
        """None if no other photo is left to confirm."""
        while True:
            with self._lock:
                index = self._order.take(len(self.store.confirmed) >= _VARIED_FIRST, leaving)
            if index is None:
                return None
            try:
                return self.open(index)
            except LookonceError as error:
                log.warning("%s; left out", error)
                with self._lock:
                    self._order.remove(index)
                    self._unreadable.add(index)

    def open(self, index: int) -> Record:
        """A photo with its label or, if it has none, with any drafts that are ready."""
        photo = self.photos[index]
        width, height = self.previews.get(photo).size
        with self._lock:
            objects, version = self.store.read(photo)
            record = {"id": index, "name": self._name(index), "width": width, "height": height, "version": version}
            record |= {"confirmed": photo.path in self.store.confirmed, "boxes": _box_records(objects), "drafts": None}
            if objects is None and index in self._drafts:
                record["drafts"] = self._offer(index)
            if objects is None:
                self._shown.append(index)
            self._look_ahead()
            return record

    def confirm(self, index: int, boxes: list[Box], version: str) -> Record:
        photo = self.photos[index]
        size = self.previews.get(photo).size
        with self._lock:
            objects = self._objects(boxes, size)
            self.store.write(photo, size, objects, version)
            if offered := self._offered.pop(index, None):
                drafts, threshold = offered
                class_ids = np.array([each if isinstance(each, int) else -1 for each in self._classes_of(drafts)])
                self._quality.record(drafts.boxes, drafts.scores, class_ids, threshold, objects)
            self._order.remove(index)
            self._shown.clear()
            self._confirmations += 1
            self._worker.send(Learn([self.store.confirmed[photo.path]], self.store.classes.names, self._confirmations))
            return self.open(index)

    def add_class(self, name: str) -> int:
        with self._lock:
            return self.store.classes.add(name)

    def rename_class(self, class_id: int, name: str) -> None:
        with self._lock:
            self._check_class(class_id)
            self.store.rename_class(class_id, name)

    def _objects(self, boxes: list[Box], size: Size) -> Objects:
        corners = geometry.clip(np.array([box for box, _ in boxes]).clip(0, max(size)).reshape(-1, 4), size)
        if not (geometry.sizes(corners) > 0).all():
            raise LookonceError("a box has no area inside the photo")
        classes = [self.add_class(each) if isinstance(each, str) else self._check_class(each) for _, each in boxes]
        return Objects.of(corners, classes)

    def _check_class(self, class_id: int) -> int:
        if not 0 <= class_id < len(self.store.classes.names):
            raise LookonceError(f"there is no class {class_id}")
        return class_id

    def _classes_of(self, drafts: Drafts) -> list[int | str]:
        """The folder may have got one of the model's classes since these were drafted."""
        numbers: dict[int | str, int] = {name: class_id for class_id, name in enumerate(self.store.classes.names)}
        return [numbers.get(each, each) for each in drafts.classes]

    def _offer(self, index: int) -> Record:
        drafts, threshold = self._drafts[index], self._quality.threshold
        classes, any_class = self._classes_of(drafts), len(self.store.confirmed) < _ALL_MODEL_CLASSES
        rows = [row for row, each in enumerate(classes) if any_class or isinstance(each, int)]
        drafts = drafts._replace(
            boxes=drafts.boxes[rows], scores=drafts.scores[rows], classes=[classes[r] for r in rows]
        )
        self._offered[index] = drafts, threshold
        columns = zip(drafts.boxes.tolist(), drafts.classes, drafts.scores.tolist(), strict=True)
        boxes = [{"box": box, "class": each, "score": score} for box, each, score in columns]
        return {"boxes": boxes, "threshold": threshold, "learned": drafts.learned}

    def _look_ahead(self) -> None:
        order = self._order
        wanted = Wanted(*([self.photos[i] for i in each] for each in (self._shown, order.upcoming, order.shortlist)))
        self._worker.send(wanted)
        for photo in wanted.upcoming:
            self.previews.prepare(photo)
        for index in order.without_appearance:
            self._background.submit(self._describe, index)

    def _describe(self, index: int) -> None:
        if index not in self._order.appearances:
            self._order.appearances[index] = appearance(self.photos[index])

    def _hear(self, message: Drafts | Activity) -> None:
        with self._lock:
            if isinstance(message, Drafts):
                self._drafts[index := self._ids[message.photo]] = message
                self._order.doubts[index] = doubt(message.scores)
                return
            self._activity = message
        if message.state == "failed":
            log.warning("There will be no more drafts, but labels are still saved: %s", message.reason)

    def _name(self, index: int) -> str:
        return self.photos[index].path.relative_to(self.store.root).as_posix()


def _box_records(objects: Objects | None) -> list[Record]:
    if objects is None:
        return []
    columns = zip(objects.boxes.tolist(), objects.class_ids.tolist(), objects.ignored.tolist(), strict=True)
    return [{"box": box, "class": class_id, "ignored": ignored} for box, class_id, ignored in columns]
