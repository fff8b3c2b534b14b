"""Boxes drawn on pictures."""

import colorsys
import io
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw

from lookonce.files import Drawings, replacing, unused
from lookonce.fonts import font_for
from lookonce.images import Pixels
from lookonce.spec import ModelSpec

Colour = tuple[int, int, int]

GREY: Colour = (150, 150, 150)
SCALE_COLOURS: dict[str, Colour] = {"red": (235, 30, 30), "green": (0, 190, 60), "blue": (30, 90, 255)}
_FINER: dict[str, Colour] = {"orange": (255, 150, 0), "purple": (170, 60, 220)}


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


def draw(pixels: Pixels, marks: Iterable[Mark], lines: Iterable[list[float]] = ()) -> Image.Image:
    """`lines` are thin guides from x1, y1 to x2, y2."""
    picture = Image.fromarray(pixels)
    canvas = ImageDraw.Draw(picture, "RGBA")
    width, text_size = max(2, round(max(picture.size) / 350)), max(10, round(max(picture.size) / 55))
    marks = list(marks)
    for line in lines:
        canvas.line(line, (255, 255, 255, 170), max(1, width // 2))
    for mark in marks:
        if mark.filled:
            canvas.rectangle(mark.box, (*mark.colour, 90))
        else:
            canvas.rectangle(mark.box, outline=mark.colour, width=width)
    for mark in (mark for mark in marks if mark.name):
        text, font = " ".join(mark.name.split())[:60] + mark.note, font_for(mark.name, text_size)
        length, height = font.getlength(text) + 4, round(text_size * 1.3)
        x, y = max(0, min(mark.box[0], picture.width - length)), max(0, mark.box[1] - height)
        red, green, blue = mark.colour
        ink = "black" if 0.3 * red + 0.59 * green + 0.11 * blue > 130 else "white"
        canvas.rectangle((x, y, x + length, y + height), (*mark.colour, 215))
        canvas.text((x + 2, y + height / 2), text, ink, font, anchor="lm")
    return picture


def save_picture(picture: Image.Image, source: Path, drawings: Drawings) -> Path:
    """Save under the source's name, numbered if that is taken, so that nothing is overwritten."""
    path = unused(drawings.folder / f"{source.stem}.jpg")
    with replacing(path) as draft:
        draft.write_bytes(jpeg_bytes(picture))
        drawings.add(draft)
    return path


def jpeg_bytes(picture: Image.Image, quality: int = 90) -> bytes:
    """When Pillow writes a JPEG to a file itself, it does not notice that a full disk took only a part."""
    picture.save(file := io.BytesIO(), "JPEG", quality=quality)
    return file.getvalue()
