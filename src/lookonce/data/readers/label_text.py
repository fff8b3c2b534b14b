"""Looking inside XML and JSON label files: what kind one is, decoding JSON, and the line that each object is on."""

import codecs
import re
from pathlib import Path
from typing import TypeVar

import msgspec

from lookonce.errors import FileError

T = TypeVar("T")

MAX_JSON_BYTES = 2 << 30  # COCO's training labels take a fifth of this


def begins_with_any(path: Path, *marks: bytes) -> bool:
    """Whether a mark is near the file's start. UTF-16 counts too, so that it is refused by name and not passed over."""
    with path.open("rb") as file:
        head = file.read(4096).replace(b"\0", b"")
    return any(mark in head for mark in marks)


def read_json(path: Path) -> bytes:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise FileError(path, f"is larger than the limit of {MAX_JSON_BYTES >> 30} GB for a JSON file")
    return path.read_bytes().removeprefix(codecs.BOM_UTF8)


def decode_json(data: bytes, kind: type[T], path: Path, format: str) -> T:
    """Only the fields of `kind` take memory. Numbers may be written as strings."""
    try:
        return msgspec.json.decode(data, type=kind, strict=False)
    except msgspec.ValidationError as error:
        raise FileError(path, f"is not valid {format}: {str(error).replace('`', '').replace('$.', '')}") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise _malformed(data, path, str(error)) from None
    except RecursionError:
        raise FileError(path, "is nested too deeply") from None


def _malformed(data: bytes, path: Path, message: str) -> FileError:
    if b"\0" in data[:4] or data.decode(errors="ignore").encode() != data:
        return FileError(path, "is not UTF-8 text; save it again with the UTF-8 encoding")
    reason, _, offset = message.removeprefix("JSON is malformed: ").rstrip(")").partition(" (byte ")
    at = int(offset) if offset else len(data)
    near = " ".join(data[max(0, at - 20) : at + 20].decode(errors="replace").split())
    return FileError(path, f"is not valid JSON: {reason.lower()}, near {near!r}", data.count(b"\n", 0, at) + 1)


def lines_of(mark: bytes, data: bytes, count: int) -> list[int | None]:
    """The lines of `count` records that each hold the pattern `mark` once. The parsers do not keep positions."""
    lines: list[int | None] = []
    line, position = 1, 0
    for match in re.finditer(mark, data):
        line += data.count(b"\n", position, position := match.start())
        lines.append(line)
    return lines if len(lines) == count else [None] * count
