"""Detections as a YOLO data set, for the user to correct and train on."""

import shutil
from pathlib import Path

import numpy as np
from PIL import Image

from lookonce import boxes
from lookonce.detections import Detections
from lookonce.drawing import jpeg_bytes
from lookonce.files import replacing, unused
from lookonce.images import read_image
from lookonce.names import write_names


class DraftLabels:
    """Writes labels beside copies of their pictures, which pair by name even where two sources share one."""

    def __init__(self, folder: Path) -> None:
        self._root = unused(folder / "labelled")
        self._root.mkdir()

    def write(self, found: Detections, name: str) -> None:
        assert found.image is not None
        if not (self._root / "classes.txt").exists():
            with replacing(self._root / "classes.txt") as draft:
                write_names(found.classes, draft)
        label = unused(self._root / f"{name}.txt")
        original = Path(found.source) if found.source is not None and found.frame is None else None
        shares = np.hstack([boxes.centres(found.boxes), boxes.sizes(found.boxes)]) / ((found.width, found.height) * 2)
        # Neither file appears unless both were written: a picture without its label would count as background.
        with replacing(label.with_suffix(original.suffix if original else ".jpg")) as picture:
            if original:
                shutil.copyfile(original, picture)
            else:
                picture.write_bytes(jpeg_bytes(Image.fromarray(read_image(found.image)), 95))
            with replacing(label) as draft:
                np.savetxt(draft, np.column_stack([found.class_ids, shares]), "%d %.6f %.6f %.6f %.6f")
