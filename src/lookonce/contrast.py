"""From pixels of any depth to 8 bits, so that 12-bit, thermal and float pictures keep their contrast."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lookonce.errors import LookonceError

_NARROW = 0.25  # of the full range, which is all that 14 bits stored in 16 can fill
_TAIL_PERCENT = 0.1
_SAMPLED_ROWS = 256


def to_8_bits(pixels: NDArray[Any]) -> NDArray[np.uint8]:
    """`pixels` is [H, W, 1] or [H, W, 3]. The result depends only on their values, and channels are scaled alike.

    An ordinary picture fills much of its type's range, 0 to 65535 or 0 to 1, and that range becomes 0 to 255. Any
    other is a sensor's raw readings, and is stretched from its own darkest value to its brightest.
    """
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype.kind not in "uif":
        raise LookonceError(f"pixels are integers or floats, not {pixels.dtype}")
    values = _finite(pixels)
    white = 1 if pixels.dtype.kind == "f" else 65535
    in_range = values.min() >= 0 and values.max() <= white
    is_16_bit = pixels.dtype.kind == "u" and pixels.itemsize == 2
    if pixels.shape[2] > 1 and not (is_16_bit or (pixels.dtype.kind == "f" and in_range)):
        # These may have been normalised for some other model, in a way that cannot be undone.
        raise LookonceError(f"colours are uint8, uint16, or floats from 0 to 1; these {pixels.dtype} values are not")
    if in_range and _widened_from_8_bits(values, white):
        return _stretched(values, 0, white)
    low, high = _limits(values)
    if in_range and not 0 < high - low < _NARROW * white:
        return _stretched(values, 0, white) if white == 1 else (pixels >> 8).astype(np.uint8)
    return _stretched(values, low, high if high > low else low + 1)


def _finite(pixels: NDArray[Any]) -> NDArray[np.float32]:
    """As float32. NaN and infinity stand for missing readings, and take the darkest value."""
    values = pixels.astype(np.float32, order="C")
    if pixels.dtype.kind == "f" and not (known := np.isfinite(values)).all():
        if not known.any():
            raise LookonceError("every pixel is NaN or infinite")
        values[~known] = values[known].min()
    return values


def _widened_from_8_bits(values: NDArray[np.float32], white: int) -> bool:
    """Such a picture may be dark or faint, and must still give what its 8-bit form gives."""
    for part in (values[:1], values):  # the first row is usually enough to say no
        levels = part * np.float32(255 / white)
        if np.abs(levels - np.rint(levels)).max() > 1e-3:
            return False
    return True


def _limits(values: NDArray[np.float32]) -> tuple[float, float]:
    """The darkest and brightest values that matter. Percentiles alone would sink a small warm object in the noise."""
    # Two median filters remove hot and dead pixels and lines, and keep a spot of 3×3. They fail at the very edge.
    smooth: Any = values
    if min(values.shape[:2]) > 4:
        for _ in range(2):
            smooth = cv2.medianBlur(smooth, 3)[1:-1, 1:-1]
    # A cluster of them, or a glint, may widen the range of the rest by no more than that range on each side.
    sample = values[:: max(1, len(values) // _SAMPLED_ROWS)]
    dark, bright = np.percentile(sample, [_TAIL_PERCENT, 100 - _TAIL_PERCENT]).tolist()
    low, high = float(smooth.min()), float(smooth.max())
    if bright > dark:
        low, high = max(low, 2 * dark - bright), min(high, 2 * bright - dark)
    return (low, high) if high > low else (float(values.min()), float(values.max()))


def _stretched(values: NDArray[np.float32], low: float, high: float) -> NDArray[np.uint8]:
    return np.rint((values.clip(low, high) - low) * (255 / (high - low))).astype(np.uint8)
