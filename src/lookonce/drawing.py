"""Boxes, labels and counts drawn on pictures."""

import colorsys
import io
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw

from lookonce.boxes import Floats
from lookonce.files import Drawings, replacing, unused
from lookonce.fonts import font_for
from lookonce.images import ImageLike, Pixels, read_image
from lookonce.spec import ModelSpec

Colour = tuple[int, int, int]

GREY: Colour = (150, 150, 150)
SCALE_COLOURS: dict[str, Colour] = {"red": (235, 30, 30), "green": (0, 190, 60), "blue": (30, 90, 255)}
_FINER: dict[str, Colour] = {"orange": (255, 150, 0), "purple": (170, 60, 220)}
PICTURE_FORMATS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG", ".webp": "WEBP", ".bmp": "BMP"}
_QUALITY, _PHOTO_QUALITY = 90, 95
_BLACK: Colour = (0, 0, 0)
_WHITE: Colour = (255, 255, 255)
_LABEL_OPACITY, _GUIDE_OPACITY, _TINT_OPACITY = 0.85, 0.67, 0.35


class Mark(NamedTuple):
    box: list[float]
    colour: Colour
    name: str = ""
    note: str = ""
    filled: bool = False  # a tint instead of an outline


def class_colour(class_id: int) -> Colour:
    # Steps of the golden ratio keep the hues of neighbouring classes far apart.
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb((0.08 + class_id * 0.618) % 1, 0.85, 1))
    return red, green, blue


def scale_colours(spec: ModelSpec) -> dict[int, tuple[str, Colour]]:
    """A named colour for each cell size: red for the coarsest, then green, then blue."""
    palette = list((SCALE_COLOURS | _FINER).items())
    sizes = sorted({scale.cell_size for scale in spec.scales}, reverse=True)
    return {size: palette[rank % len(palette)] for rank, size in enumerate(sizes)}


def draw(pixels: Pixels, marks: Iterable[Mark], lines: Sequence[list[float]] = ()) -> Image.Image:
    """`lines` are thin guides from x1, y1 to x2, y2."""
    canvas = np.array(pixels, order="C")
    for x1, y1, x2, y2 in (map(int, line) for line in lines):
        cv2.line(canvas, (x1, y1), (x2, y2), _WHITE, max(1, _line_width(canvas) // 2))
    if lines:
        canvas[:] = cv2.addWeighted(canvas, _GUIDE_OPACITY, pixels, 1 - _GUIDE_OPACITY, 0)
    paint(canvas, list(marks))
    return Image.fromarray(canvas)


def paint(canvas: Pixels, marks: Sequence[Mark]) -> None:
    """Draw in place. Only the pixels under a mark are touched, so a large frame costs no more than a small one."""
    width, text_size = _line_width(canvas), _text_size(canvas)
    for mark in marks:
        left, top, right, bottom = map(int, mark.box)
        if mark.filled:
            inside = canvas[max(0, top) : max(0, bottom + 1), max(0, left) : max(0, right + 1)]
            inside[:] = inside * (1 - _TINT_OPACITY) + np.multiply(mark.colour, _TINT_OPACITY)
            continue
        for x1, y1, x2, y2 in (
            (left, top, right, min(bottom, top + width - 1)),
            (left, max(top, bottom - width + 1), right, bottom),
            (left, top, min(right, left + width - 1), bottom),
            (max(left, right - width + 1), top, right, bottom),
        ):
            cv2.rectangle(canvas, (x1, y1), (x2, y2), mark.colour, cv2.FILLED)
    for mark in marks:
        if mark.name:
            label = _label(mark.name[:60] + mark.note, text_size, mark.colour)
            _paste(canvas, label, int(mark.box[0]), int(mark.box[1]) - len(label))


def paint_counts(canvas: Pixels, regions: Mapping[str, Floats], texts: Iterable[str]) -> None:
    """Draw lines and polygons in place, with their names, and list `texts` in the top left corner."""
    width, text_size = _line_width(canvas), _text_size(canvas)
    for name, points in regions.items():
        corners = points.round().astype(np.int32)
        for colour, thickness in (_BLACK, width + 2), (_WHITE, width):
            cv2.polylines(canvas, [corners], len(corners) > 2, colour, thickness, cv2.LINE_AA)
        _paste(canvas, _label(name, text_size, _WHITE), *corners[0].tolist())
    top = 0
    for text in texts:
        label = _label(text[:200], text_size, _BLACK)
        if top + len(label) > len(canvas):
            break
        _paste(canvas, label, 0, top)
        top += len(label)


def _line_width(canvas: Pixels) -> int:
    return max(2, round(max(canvas.shape[:2]) / 350))


def _text_size(canvas: Pixels) -> int:
    return max(10, round(max(canvas.shape[:2]) / 55))


def _label(text: str, size: int, colour: Colour) -> Pixels:
    """Rendering text is slow, and the frames of a video repeat the same few words, so each word is rendered once."""
    return np.hstack([_word(word, size, colour) for word in text.split() or [""]])


@lru_cache(maxsize=512)
def _word(word: str, size: int, colour: Colour) -> Pixels:
    font, margin = font_for(word, size), round(size / 7)
    patch = Image.new("RGB", (round(font.getlength(word)) + 2 * margin, round(size * 1.3)), colour)
    red, green, blue = colour
    ink = _BLACK if 0.3 * red + 0.59 * green + 0.11 * blue > 130 else _WHITE
    ImageDraw.Draw(patch).text((margin, patch.height / 2), word, ink, font, anchor="lm")
    return np.asarray(patch)


def _paste(canvas: Pixels, label: Pixels, left: int, top: int) -> None:
    """A label that would reach outside the picture is moved in."""
    label = label[: canvas.shape[0], : canvas.shape[1]]
    height, width = label.shape[:2]
    left, top = max(0, min(left, canvas.shape[1] - width)), max(0, min(top, canvas.shape[0] - height))
    behind = canvas[top : top + height, left : left + width]
    behind[:] = cv2.addWeighted(label, _LABEL_OPACITY, behind, 1 - _LABEL_OPACITY, 0)


def save_picture(picture: Image.Image, source: Path, drawings: Drawings) -> Path:
    """Save under the source's name, numbered if that is taken, so that nothing is overwritten."""
    path = unused(drawings.folder / f"{source.stem}.jpg")
    write_picture(picture, path, drawings)
    return path


def write_picture(picture: Image.Image, path: Path, drawings: Drawings) -> None:
    """In the format that the path's suffix names."""
    with replacing(path) as draft:
        draft.write_bytes(_encoded(picture, PICTURE_FORMATS[path.suffix.lower()]))
        drawings.add(draft)


def jpeg_bytes(picture: Image.Image, quality: int = _QUALITY) -> bytes:
    return _encoded(picture, "JPEG", quality)


def photo_bytes(frame: ImageLike) -> bytes:
    """A frame or an array as a JPEG file that is good enough to train on."""
    return jpeg_bytes(Image.fromarray(read_image(frame)), _PHOTO_QUALITY)


def _encoded(picture: Image.Image, format_name: str, quality: int = _QUALITY) -> bytes:
    """When Pillow writes to a file itself, it does not notice that a full disk took only a part."""
    picture.save(file := io.BytesIO(), format_name, quality=quality)
    return file.getvalue()
