"""Reading pictures. Whatever comes in, an upright 8-bit RGB array [H, W, 3] comes out."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from lookonce.boxes import Floats, Size
from lookonce.contrast import to_8_bits
from lookonce.decoding import SUFFIXES, decode, opened
from lookonce.errors import LookonceError
from lookonce.files import PathLike

Pixels = NDArray[np.uint8]
ImageLike = PathLike | bytes | bytearray | Image.Image | NDArray[Any]  # bytes are the contents of a picture file

AVERAGE_ABOVE = 1_000_000  # pixels
# What each EXIF orientation does to the stored pixels: swap the axes, then mirror x, then mirror y.
_TURNS = {
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}
_UPRIGHT = (False, False, False)


def is_image(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_header(file: Path | bytes) -> tuple[Size, int]:
    """The upright size and the EXIF orientation, without decoding."""
    with opened(file) as image:
        orientation = _orientation(image)
        swapped = _TURNS.get(orientation, _UPRIGHT)[0]
        size = (image.height, image.width) if swapped else image.size
        # The HEIF decoder turns the picture itself, and moves the EXIF orientation to this key.
        return size, image.info.get("original_orientation") or orientation


def swap_red_and_blue(image: ImageLike) -> ImageLike:
    """A BGR or BGRA array as a view of it in RGB. Any other image already says what its channels are."""
    is_colour_array = isinstance(image, np.ndarray) and image.ndim == 3 and image.shape[2] in (3, 4)
    return np.asarray(image)[..., 2::-1] if is_colour_array else image


def read_image(source: ImageLike) -> Pixels:
    return read_scaled(source, lambda size: size)[0]


def read_scaled(
    source: ImageLike, choose: Callable[[Size], Size], average_above: float = AVERAGE_ABOVE
) -> tuple[Pixels, Size]:
    """The upright picture at the size that `choose` gives for its own, and that own size.

    A picture with more pixels than `average_above` is first averaged down by 2, 4 or 8. A JPEG file is decoded at that
    size, in a part of the time. The last step is bilinear.
    """
    if not isinstance(source, str | os.PathLike | bytes | bytearray | Image.Image | np.ndarray):
        hint = "; cv2.imread gives None for a file that it cannot read" if source is None else ""
        raise LookonceError(
            f"an image is a path, a file's bytes, a PIL image or a NumPy array, not {type(source).__name__}{hint}"
        )
    if isinstance(source, np.ndarray):
        pixels = _from_array(source)
        size = pixels.shape[1], pixels.shape[0]
        return _scaled(pixels, size, choose(size), average_above), size
    with _as_pillow(source) as image:
        swap, mirror_x, mirror_y = _TURNS.get(_orientation(image), _UPRIGHT)
        stored = image.size
        size = stored[::-1] if swap else stored
        wanted = choose(size)[::-1] if swap else choose(size)
        # The caller's image must keep its size.
        factor = _reduction(stored, wanted, average_above) if image is not source else 1
        least = (stored[0] // factor, stored[1] // factor) if factor > 1 else None
        pixels = _scaled(_from_array(decode(image, least)), stored, wanted, average_above)
    if swap:
        pixels = np.asarray(cv2.transpose(pixels), np.uint8)
    if mirror_x or mirror_y:
        pixels = np.asarray(cv2.flip(pixels, -1 if mirror_x and mirror_y else int(mirror_x)), np.uint8)
    return pixels, size


def read_thumbnail(path: Path, side: int) -> Pixels:
    """The upright picture in grey, averaged down to [side, side]. A JPEG file is decoded at an eighth of its size."""
    with opened(path) as image:
        swap, mirror_x, mirror_y = _TURNS.get(_orientation(image), _UPRIGHT)
        grey = cv2.cvtColor(_from_array(decode(image, (2 * side, 2 * side))), cv2.COLOR_RGB2GRAY)
    small = np.asarray(cv2.resize(grey, (side, side), interpolation=cv2.INTER_AREA), np.uint8)
    return (small.T if swap else small)[:: -1 if mirror_y else 1, :: -1 if mirror_x else 1]


def verify_image(path: Path) -> None:
    """Raise FileError if the picture cannot be decoded to its end."""
    with opened(path) as image:
        _from_array(decode(image, (1, 1)))  # a JPEG at an eighth of its size still passes through all of its data


def turn_boxes(boxes: Floats, orientation: int, upright: Size) -> Floats:
    """Move boxes that were drawn on the stored pixels onto the upright picture."""
    swap, *mirrors = _TURNS.get(orientation, _UPRIGHT)
    turned = boxes[:, [1, 0, 3, 2]] if swap else boxes.copy()
    for axis in np.flatnonzero(mirrors):
        turned[:, [axis, axis + 2]] = upright[axis] - turned[:, [axis + 2, axis]]
    return turned


def _as_pillow(source: PathLike | bytes | bytearray | Image.Image) -> AbstractContextManager[Image.Image]:
    if isinstance(source, Image.Image):
        return nullcontext(source)
    return opened(bytes(source) if isinstance(source, bytes | bytearray) else Path(source))


def _orientation(image: Image.Image) -> int:
    if image.format == "TIFF":  # Pillow turns these itself
        return 1
    # The base method reads only the header. PNG's own version decodes every pixel first.
    return Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)


def _reduction(size: Size, wanted: Size, average_above: float) -> int:
    if size[0] * size[1] <= average_above:
        return 1
    return next(f for f in (8, 4, 2, 1) if f == 1 or (size[0] >= f * wanted[0] and size[1] >= f * wanted[1]))


def _scaled(pixels: Pixels, size: Size, wanted: Size, average_above: float) -> Pixels:
    """A picture of `size` at the size `wanted`. Its `pixels` may be reduced already, with their sides rounded up."""
    if pixels.strides[2] < 0:  # a view of BGR, which NumPy is slow to copy
        bgr = pixels[..., ::-1] if size == wanted else _scaled(pixels[..., ::-1], size, wanted, average_above)
        return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), np.uint8)
    if size == wanted:
        return np.array(pixels, order="C")
    scaled: Any = pixels
    factor = _reduction(size, wanted, average_above)
    while scaled.shape[1] > -(-size[0] // factor):
        if any(odd := (scaled.shape[0] % 2, scaled.shape[1] % 2)):
            scaled = cv2.copyMakeBorder(scaled, 0, odd[0], 0, odd[1], cv2.BORDER_REPLICATE)
        scaled = cv2.resize(scaled, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    # Scaling by factors leaves out the part of the last pixel that rounding up added.
    scaled = cv2.resize(scaled, None, fx=factor * wanted[0] / size[0], fy=factor * wanted[1] / size[1])
    return np.ascontiguousarray(scaled[: wanted[1], : wanted[0]])


def _from_array(array: NDArray[Any]) -> Pixels:
    pixels = array[..., None] if array.ndim == 2 else array
    if pixels.ndim != 3 or pixels.shape[2] > 4 or not pixels.size:
        raise LookonceError(f"an image array has shape [H, W], [H, W, 3] or [H, W, 4], not {list(array.shape)}")
    pixels = to_8_bits(pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., :1])
    return pixels if pixels.shape[2] == 3 else pixels[..., [0, 0, 0]]
