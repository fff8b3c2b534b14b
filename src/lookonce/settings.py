"""Turning what a user typed into typed settings."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec

from lookonce.errors import LookonceError


def parse_size(size: int | str | tuple[int, int]) -> tuple[int, int]:
    """Width and height from 416, "416", "640x352" or (640, 352)."""
    text = "x".join(map(str, size)) if isinstance(size, tuple | list) else str(size)
    match = re.fullmatch(r"([1-9]\d{0,8})(?:[x×]([1-9]\d{0,8}))?", text.strip().lower())
    if not match:
        raise LookonceError(f"size {size!r} should be a number of pixels such as 416, or width by height: 640x352")
    return int(match[1]), int(match[2] or match[1])


def parse_seconds(time: float | str) -> float:
    """Seconds from 90, "90s", "5m", "1.5h" or "1h30m"."""
    text = str(time).replace(" ", "").lower()
    number = r"(\d+(?:\.\d+)?)"
    match = re.fullmatch(rf"(?:{number}h)?(?:{number}m(?:in)?)?(?:{number}s?)?", text)
    seconds = (
        sum(float(part or 0) * unit for part, unit in zip(match.groups(), (3600, 60, 1), strict=True)) if match else 0
    )
    if seconds <= 0:
        raise LookonceError(f"time {time!r} should be a duration such as 90s, 5m or 1h30m")
    return seconds


def parse_conf(conf: float | str) -> float:
    with suppress(ValueError):
        if 0 <= float(conf) <= 1:
            return float(conf)
    raise LookonceError(f"conf {conf} should be from 0 to 1")


def check_precision(precision: str | None) -> None:
    if precision == "int8":
        raise LookonceError("precision int8 is only for prediction on a CPU, through the openvino engine")
    if precision not in (None, "float32", "bfloat16", "float16"):
        raise LookonceError(f"precision {precision} should be float32, bfloat16 or float16")


def names_of(kind: Any) -> list[str]:
    """The settings that a dataclass holds."""
    return list(kind.__dataclass_fields__)


def convert[T](values: Mapping[str, object], kind: type[T]) -> T:
    """Build a settings dataclass from the values that it knows, checking types and ranges."""
    # msgspec reads numbers as JSON writes them, and people and cfgs write a half as ".5".
    plain = {
        name: re.sub(r"^\.(?=\d)", "0.", value) if isinstance(value, str) else value for name, value in values.items()
    }
    try:
        return msgspec.convert(plain, kind, strict=False)
    except msgspec.ValidationError as error:
        reason, _, where = str(error).partition(" - at `$.")
        name = where.rstrip("`")
        setting = f"{name}={values[name]}" if name in values else "settings"
        raise LookonceError(f"invalid {setting}: {reason.replace('`', '')}") from None
