"""Detections as a YOLO data set, for the user to correct and train on."""

import json
import logging
import shutil
from pathlib import Path

import numpy as np

from lookonce.data.drafts import record_draft
from lookonce.detections import Detections
from lookonce.drawing import photo_bytes
from lookonce.files import replacing, unused
from lookonce.inference.nms import suppress
from lookonce.names import read_names, write_names
from lookonce.spec import Nms

log = logging.getLogger(__name__)

_DATA_YAML = """\
# Labels drafted by lookonce. Other trainers score on `val`, so give it pictures of its own before you use one.
train: .
val: .
nc: {count}
names: {names}
"""


def one_box_per_object(found: Detections, iou: float = 0.7) -> Detections:
    """A model may report one object under two classes. This keeps the one that scores higher."""
    return found[suppress(found.boxes, found.scores, np.zeros_like(found.class_ids), Nms(iou=iou))]


class DraftLabels:
    """Writes labels beside copies of their pictures, which pair by name even where two sources share one."""

    def __init__(self, folder: Path) -> None:
        from lookonce.data.labelled import LabelledPictures  # the other formats need not wait for the label readers

        self._folder = folder
        self._root: Path | None = None  # made for the first picture that needs labels
        self._labelled, self._left_out = LabelledPictures(), 0

    def write(self, found: Detections, name: str) -> None:
        from lookonce.data.readers.yolo import write_boxes

        assert found.image is not None
        original = Path(found.source) if found.source is not None and found.frame is None else None
        if original and original in self._labelled:
            self._left_out += 1
            return
        self._root = self._root or _new_data_set(self._folder, found.classes)
        label, kept = unused(self._root / f"{name}.txt"), one_box_per_object(found)
        # Neither file appears unless both were written: a picture without its label would count as background.
        with replacing(label.with_suffix(original.suffix if original else ".jpg")) as picture:
            if original:
                shutil.copyfile(original, picture)
            else:
                picture.write_bytes(photo_bytes(found.image))
            with replacing(label) as draft:
                write_boxes(draft, kept.boxes, kept.class_ids, (found.width, found.height))
        record_draft(label)

    def close(self) -> None:
        if self._left_out:
            log.warning("No labels are drafted for the pictures that have labels already: %d.", self._left_out)


def _new_data_set(folder: Path, classes: tuple[str, ...]) -> Path:
    root = unused(folder / "labelled")
    root.mkdir()
    with replacing(root / "classes.txt") as draft:
        write_names(classes, draft)
    names = json.dumps(read_names(root / "classes.txt"), ensure_ascii=False)  # a JSON list is a YAML list
    with replacing(root / "data.yaml") as draft:
        draft.write_text(_DATA_YAML.format(count=len(classes), names=names), "utf-8")
    record_draft(root / "data.yaml")
    return root
