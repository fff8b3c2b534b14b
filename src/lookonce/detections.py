"""What a detector finds in one image."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lookonce.boxes import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Detections:
    """Best score first. Index it as you would an array: `found[found.scores > 0.5]`."""

    boxes: Floats  # [N, 4] as x1, y1, x2, y2 in the upright original image's pixels
    scores: Floats  # [N]
    class_ids: Ints  # [N], into `classes`
    strides: Ints  # [N], the cell size of the grid that made each detection
    classes: tuple[str, ...]
    width: int
    height: int
    source: str | None = None  # the file, if the image came from one

    def __post_init__(self) -> None:
        for array in (self.boxes, self.scores, self.class_ids, self.strides):
            array.flags.writeable = False

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, which: int | slice | Ints | Flags) -> "Detections":
        rows = np.atleast_1d(np.arange(len(self))[which])
        return replace(
            self,
            boxes=self.boxes[rows],
            scores=self.scores[rows],
            class_ids=self.class_ids[rows],
            strides=self.strides[rows],
        )

    def __repr__(self) -> str:
        shown = [f"{name} {score:.2f}" for name, score in zip(self.names[:8], self.scores, strict=False)]
        more = [f"{len(self) - 8} more"] if len(self) > 8 else []
        return f"<Detections in {self.width}×{self.height}: {', '.join(shown + more) or 'none'}>"

    @property
    def names(self) -> list[str]:
        """The class name of each detection."""
        return [self.classes[index] for index in self.class_ids]

    def to_dict(self) -> dict[str, Any]:
        """The record that `lookonce predict --json` prints."""
        rows = zip(self.boxes.tolist(), self.scores.tolist(), self.class_ids.tolist(), strict=True)
        detections = [
            {
                "box": [round(x, 3) for x in box],
                "score": round(score, 6),
                "class_id": index,
                "name": self.classes[index],
            }
            for box, score, index in rows
        ]
        return {"source": self.source, "width": self.width, "height": self.height, "detections": detections}
