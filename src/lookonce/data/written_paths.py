"""Paths as an index file writes them, which is often on another computer."""

import re
from collections.abc import Sequence
from pathlib import Path

from lookonce.errors import FileError


def path_parts(written: str) -> list[str]:
    """The parts of a path as any system writes it."""
    return [part for part in re.split(r"[\\/]", written) if part not in ("", ".")]


def shared_tail(a: Sequence[str], b: Sequence[str]) -> int:
    """How many parts two paths share at their ends."""
    differences = (count for count, (x, y) in enumerate(zip(a[::-1], b[::-1], strict=False)) if x != y)
    return next(differences, min(len(a), len(b)))


class Claims:
    """Paths are found by their tails, so two different ones could land on one file. That is refused."""

    def __init__(self) -> None:
        self._written: dict[Path, str] = {}

    def claim(self, place: Path, written: str, index: Path, line: int | None = None) -> Path:
        earlier = self._written.setdefault(place, written)
        a, b = path_parts(earlier), path_parts(written)
        if shared_tail(a, b) < min(len(a), len(b)):
            raise FileError(index, f"{earlier} and {written} both lead only to {place}; one of them is missing", line)
        return place
