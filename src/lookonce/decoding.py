"""Opening picture files, and getting their pixels as they are stored: at any depth, and not yet upright."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from lookonce.boxes import Size
from lookonce.errors import FileError, LookonceError

MAX_PIXELS = 150_000_000
TOO_LARGE = f"has more than the limit of {MAX_PIXELS // 10**6} million pixels"
_IN_MEMORY = Path("<bytes>")  # stands for the file's name in messages

# Pillow's names, with the commonest first. A file's contents decide which it is, so a wrong suffix does no harm.
# Pillow's other formats are icons, game textures and drawings, and it runs Ghostscript on some of them.
_FORMATS = {
    "JPEG": ".jpg .jpeg .jfif .jpe .mpo",
    "PNG": ".png .apng",
    "WEBP": ".webp",
    "BMP": ".bmp",
    "TIFF": ".tif .tiff",
    "AVIF": ".avif",
    "GIF": ".gif",
    "JPEG2000": ".jp2 .j2k .j2c .jpc .jpf .jpx",
    "PPM": ".ppm .pgm .pbm .pnm .pfm",
    "DDS": ".dds",
    "DIB": ".dib",
    "FITS": ".fits",
    "PCX": ".pcx",
    "PSD": ".psd",
    "QOI": ".qoi",
    "SGI": ".sgi",
    "SUN": ".ras",
    "TGA": ".tga",
}
_HEIF_SUFFIXES = ".heic", ".heif", ".hif"
# These count as pictures so that each is reported. Many camera RAW files would open as a TIFF of their thumbnail.
_UNSUPPORTED = (
    *(".arw", ".cr2", ".cr3", ".dng", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".srw"),
    *(".dcm", ".exr", ".jxl", ".jxr"),
)
SUFFIXES = frozenset([*" ".join(_FORMATS.values()).split(), *_HEIF_SUFFIXES, *_UNSUPPORTED])

# What the decoders raise on a damaged file.
_DAMAGE = OSError, ValueError, SyntaxError, RuntimeError, EOFError, IndexError, struct.error, cv2.error

END_OF_JPEG = b"\xff\xd9"
# Bytes that pass for compressed data, also after whichever of the eight restart markers is due.
_JPEG_FILLER = b"".join(bytes(range(170, 0, -5)) + bytes([0xFF, 0xD0 + number % 8]) for number in range(9))


def check_size(name: Path | str, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise FileError(name, TOO_LARGE)


@contextmanager
def opened(file: Path | bytes) -> Iterator[Image.Image]:
    """A file or its contents. Whatever goes wrong with the picture inside the block becomes a FileError."""
    path = file if isinstance(file, Path) else _IN_MEMORY
    if path.suffix.lower() in _UNSUPPORTED:
        raise FileError(path, f"is a {path.suffix[1:].upper()} picture, which cannot be read; save it as PNG or JPEG")
    try:
        with _open(file if isinstance(file, Path) else io.BytesIO(file), path) as image:
            check_size(path, *image.size)
            yield image
    except Image.DecompressionBombError:
        raise FileError(path, TOO_LARGE) from None
    except FileError:
        raise
    except LookonceError as error:
        raise FileError(path, str(error)) from None
    except _DAMAGE as error:
        raise FileError(path, f"cannot be read: {getattr(error, 'strerror', None) or str(error).strip()}") from None


def decode(image: Image.Image, least: Size | None = None) -> NDArray[Any]:
    """[H, W] or [H, W, channels]. A JPEG may come at a half, a quarter or an eighth of its size, down to `least`."""
    if _has_16_bit_colour(image):  # Pillow would keep only the high byte of each value
        bgr = cv2.imdecode(np.frombuffer(_file_bytes(image), np.uint8), cv2.IMREAD_UNCHANGED)
        if bgr is not None and bgr.ndim == 3:
            return bgr[..., 2::-1]
    try:
        return _pixels(image, least)
    except OSError as error:
        if image.format != "JPEG" or "truncated" not in str(error):
            raise
        # If only the end marker is missing, the decoder has no use for bytes that are put before a new one.
        content = _file_bytes(image).removesuffix(END_OF_JPEG[:1])
        ended, padded = (Image.open(io.BytesIO(content + filler + END_OF_JPEG)) for filler in (b"", _JPEG_FILLER))
        if not np.array_equal(_pixels(ended, None), _pixels(padded, None)):
            raise
        return _pixels(Image.open(io.BytesIO(content + END_OF_JPEG)), least)


def _open(file: Path | io.BytesIO, path: Path) -> Image.Image:
    try:
        return Image.open(file, formats=list(_FORMATS))
    except UnidentifiedImageError:
        if not find_spec("pi_heif"):
            hint = " without pi-heif; run: pip install pi-heif" if path.suffix.lower() in _HEIF_SUFFIXES else ""
            raise FileError(path, f"is not a readable picture{hint}") from None
        import pi_heif

        if isinstance(file, io.BytesIO):
            file.seek(0)
        if not pi_heif.is_supported(file):
            raise FileError(path, "is not a readable picture") from None
        return pi_heif.HeifImageFile(file)


def _pixels(image: Image.Image, least: Size | None) -> NDArray[Any]:
    if least is not None:
        image.draft(None, least)
    if image.mode == "I" and image.format == "TIFF" and _tiff_tag(image, ExifTags.Base.SampleFormat) == 1:
        return np.asarray(image).view(np.uint32)  # Pillow takes unsigned 32-bit values for signed ones
    if image.mode in ("RGB", "RGBA", "F") or image.mode.startswith("I"):
        return np.asarray(image)
    return np.asarray(image.convert("RGBA" if image.mode == "P" else "RGB"))


def _has_16_bit_colour(image: Image.Image) -> bool:
    """Only an image that Pillow has not loaded yet has tiles, and can still be read from its file."""
    tiles = getattr(image, "tile", None)
    if not tiles or image.mode not in ("RGB", "RGBA"):
        return False
    if image.format == "TIFF":
        return _tiff_tag(image, ExifTags.Base.BitsPerSample) == 16 and image.tell() == 0
    if image.format == "PPM":
        return tiles[0].args[-1] == 65535
    return image.format == "PNG" and ";16" in tiles[0].args


def _tiff_tag(image: Image.Image, tag: int) -> int:
    """Its value for the first channel. Both of the tags that are read here are 1 by default."""
    return int(np.ravel(image.getexif().get(tag, 1))[0])


def _file_bytes(image: Any) -> bytes:
    if image.fp is None:  # the caller has closed it
        return Path(image.filename).read_bytes()
    image.fp.seek(0)
    return image.fp.read()
