"""What a detector finds in one image."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

import numpy as np
from PIL import Image

from lookonce.boxes import Flags, Floats, Ints
from lookonce.drawing import GREY, Colour, Mark, class_colour, jpeg_bytes, paint, paint_counts
from lookonce.errors import LookonceError
from lookonce.images import ImageLike, Pixels, read_image, swap_red_and_blue

Counts = dict[str, dict[str, Counter[str]]]  # by region, measure and class, as in counts["line 1"]["up"]["car"]

_NOTEBOOK_SIDE = 960


class _ClassNames(list[str]):
    """A list that, compared with one name, gives a mask as an array would."""

    def __eq__(self, other: object) -> Any:
        if isinstance(other, str):
            return np.array([name == other for name in self], bool)
        return super().__eq__(other)

    def __ne__(self, other: object) -> Any:
        return ~(self == other) if isinstance(other, str) else super().__ne__(other)


@dataclass(frozen=True, eq=False)
class Detections:
    """Best score first. Index it as you would an array: `found[found.scores > 0.5]`."""

    boxes: Floats  # [N, 4] as x1, y1, x2, y2 in the upright original image's pixels
    scores: Floats  # [N]
    class_ids: Ints  # [N], into `classes`
    strides: Ints  # [N], the cell size of the grid that made each detection, or 0 where that is unknown
    classes: tuple[str, ...]
    width: int
    height: int
    source: str | None = None  # the file, camera or URL, if the image came from one
    frame: int | None = None  # in a video, from 0
    seconds: float | None = None  # from the start of the video
    frame_rate: float | None = None
    image: ImageLike | None = None  # what `draw` draws on: a picture's path, or the image itself if it was kept
    track_ids: Ints | None = None  # [N], each object's lasting number in a tracked video
    bgr: bool = False  # whether the arrays that `draw` and `crops` take and give are BGR; `image` itself is never BGR
    frame_stride: int = 1  # only every nth frame of the video was looked at
    live: bool = False  # from a camera, or a stream of no known length
    counts: Counts | None = None  # what has been counted in this video, up to and with this frame
    regions: dict[str, Floats] | None = None  # the corners [K, 2] of each line and polygon that `counts` names

    def __post_init__(self) -> None:
        for array in (self.boxes, self.scores, self.class_ids, self.strides, self.track_ids):
            if array is not None:
                array.flags.writeable = False

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, which: int | slice | Ints | Flags) -> Detections:
        rows = np.atleast_1d(np.arange(len(self))[which])
        if rows.ndim > 1:  # NumPy takes a single True or False as a new axis
            raise LookonceError(
                "detections take an index, a slice, or a mask with one value for each, "
                'such as found.names == "car" or np.isin(found.names, ["car", "bus"])'
            )
        return replace(
            self,
            boxes=self.boxes[rows],
            scores=self.scores[rows],
            class_ids=self.class_ids[rows],
            strides=self.strides[rows],
            track_ids=None if self.track_ids is None else self.track_ids[rows],
        )

    def __repr__(self) -> str:
        shown = [f"{name} {score:.2f}" for name, score in zip(self.names[:8], self.scores, strict=False)]
        more = [f"{len(self) - 8} more"] if len(self) > 8 else []
        return f"<Detections in {self.width}×{self.height}: {', '.join(shown + more) or 'none'}>"

    @property
    def names(self) -> list[str]:
        """The class name of each detection. `found[found.names == "car"]` keeps the cars."""
        return _ClassNames(self.classes[index] for index in self.class_ids)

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
        if self.track_ids is not None:
            for detection, track_id in zip(detections, self.track_ids.tolist(), strict=True):
                detection["track_id"] = track_id
        moment = {} if self.seconds is None else {"frame": self.frame, "seconds": round(self.seconds, 3)}
        record = {"source": self.source, **moment, "width": self.width, "height": self.height, "detections": detections}
        return record if self.counts is None else record | {"counts": self.counts}

    def to_rows(self) -> list[dict[str, Any]]:
        """The same record as one flat row for each detection, for `pandas.DataFrame` or `csv.DictWriter`."""
        record = self.to_dict()
        picture = {key: record[key] for key in ("source", "frame", "seconds") if key in record}
        rows = []
        for detection in record["detections"]:
            corners = dict(zip(("x1", "y1", "x2", "y2"), detection.pop("box"), strict=True))
            rows.append(picture | detection | corners)
        return rows

    def draw(self, image: ImageLike | None = None, colours: Sequence[Colour] | None = None) -> Image.Image:
        """The boxes on their picture, or on `image`, or on grey if neither is known. They are coloured by class."""
        return Image.fromarray(self.drawn_pixels(image, colours))

    def drawn_pixels(self, image: ImageLike | None = None, colours: Sequence[Colour] | None = None) -> Pixels:
        """What `draw` gives, as an RGB array. Tracked boxes show their ids in place of their scores."""
        image = self._picture(image)
        pixels = np.full((self.height, self.width, 3), GREY, np.uint8) if image is None else read_image(image)
        if self.track_ids is None:
            notes = [f" {score:.2f}" for score in self.scores]
        else:
            notes = [f" #{track_id}" for track_id in self.track_ids]
        colours = colours or list(map(class_colour, self.class_ids.tolist()))
        marks = list(map(Mark, self.boxes.tolist(), colours, self.names, notes, strict=False))
        paint(pixels, marks[::-1])  # the best on top
        if self.counts is not None:
            paint_counts(pixels, self.regions or {}, count_texts(self.counts))
        return pixels

    def crops(self, image: ImageLike | None = None) -> list[Pixels]:
        """A new array for each box, cut from its picture or from `image`. They are BGR if the detector's input was."""
        if (image := self._picture(image)) is None:
            raise LookonceError("these detections hold no picture; give it to crops(), or stream with keep_images=True")
        pixels = read_image(image)
        if (size := pixels.shape[1::-1]) != (self.width, self.height):
            raise LookonceError(f"the boxes are in {self.width}×{self.height} pixels, not {size[0]}×{size[1]}")
        pixels = pixels[..., ::-1] if self.bgr else pixels
        corners = np.hstack([np.floor(self.boxes[:, :2]), np.ceil(self.boxes[:, 2:])]).clip(0).astype(int)
        return [pixels[top:bottom, left:right].copy() for left, top, right, bottom in corners]

    def to_supervision(self) -> Any:
        """As the `Detections` of Roboflow's supervision package, for its annotators and zones."""
        if not find_spec("supervision"):
            raise LookonceError("this needs supervision; run: pip install supervision")
        import supervision

        return supervision.Detections(
            xyxy=self.boxes.copy(),
            confidence=self.scores.copy(),
            class_id=self.class_ids.copy(),
            tracker_id=None if self.track_ids is None else self.track_ids.copy(),
            data={"class_name": np.array(self.names, str)},
        )

    def _picture(self, image: ImageLike | None) -> ImageLike | None:
        """The caller's `image` in RGB, or else the one that these were found in."""
        if image is None:
            return self.image
        return swap_red_and_blue(image) if self.bgr else image

    def _repr_jpeg_(self) -> bytes:
        """What a notebook shows."""
        picture = self.draw()
        picture.thumbnail((_NOTEBOOK_SIDE, _NOTEBOOK_SIDE))
        return jpeg_bytes(picture)


def count_texts(counts: Counts) -> list[str]:
    """One text for each measure of each region, such as "line 1, up: 3 car, 1 bus"."""
    return [
        f"{region}, {measure}: {by_class_text(by_class) or 0}"
        for region, measures in counts.items()
        for measure, by_class in measures.items()
    ]


def by_class_text(by_class: Counter[str]) -> str:
    """The commonest class first, and equal counts by name."""
    ranked = sorted(by_class.items(), key=lambda item: (-item[1], item[0]))
    return ", ".join(f"{count} {name}" for name, count in ranked if count)
