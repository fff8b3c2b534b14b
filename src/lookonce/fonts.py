"""A font that can draw a class name."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache

from PIL import ImageFont

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

# Fonts of wide coverage that come with Linux, macOS and Windows. Pillow looks for them in the system's font folders.
_SYSTEM_FONTS = (
    "DejaVuSans.ttf", "NotoSansCJK-Regular.ttc", "NotoSansCJK-VF.ttc", "wqy-microhei.ttc", "DroidSansFallbackFull.ttf",
    "Arial Unicode.ttf", "Hiragino Sans GB.ttc", "AppleSDGothicNeo.ttc",
    "arial.ttf", "msgothic.ttc", "msyh.ttc", "malgun.ttf",
)  # fmt: skip


@lru_cache(maxsize=1024)
def font_for(text: str, size: int) -> Font:
    """The first font that has every letter of `text`, or else Pillow's own."""
    default = _default_font(size)
    if text.isascii():
        return default
    return next((font for font in _system_fonts(size) if _covers(font, text)), default)


@cache
def _default_font(size: int) -> Font:
    return ImageFont.load_default(size)


def _system_fonts(size: int) -> Iterator[Font]:
    for name in _SYSTEM_FONTS:
        with suppress(OSError):
            yield ImageFont.truetype(name, size)


def _covers(font: Font, text: str) -> bool:
    missing = bytes(font.getmask("\U0010ffff"))
    return all(bytes(font.getmask(letter)) != missing for letter in text if not letter.isspace())
