"""Looking inside label files: what kind one is, decoding JSON and XML, and the line that each object is on."""

import codecs
import math
import re
from pathlib import Path
from xml.etree import ElementTree

import msgspec

from lookonce.errors import FileError
from lookonce.files import read_text

MAX_JSON_BYTES = 2 << 30  # COCO's training labels take a fifth of this


def head_of(path: Path, size: int = 1 << 16) -> str:
    """What is legible of a file's start, to tell its kind, so that one that is not UTF-8 is not passed over."""
    with path.open("rb") as file:
        return file.read(size).replace(b"\0", b"").decode("utf-8-sig", errors="ignore")


def begins_with_any(path: Path, *marks: str) -> bool:
    head = head_of(path, 4096)
    return any(mark in head for mark in marks)


def read_xml(path: Path, tag: str, format: str) -> tuple[ElementTree.Element, bytes]:
    """The root element, which must be a `tag`, and the file's text. An empty file is an empty element."""
    text = read_text(path)
    try:
        root = ElementTree.fromstring(text.lstrip() or f"<{tag}/>")
    except ElementTree.ParseError as error:
        raise FileError(path, f"is not valid XML: {error}", error.position[0]) from None
    if root.tag != tag:
        raise FileError(path, f"is not {format}: it starts with <{root.tag}>, not <{tag}>")
    return root, text.encode()


def number(text: str | None) -> float:
    """NaN for what is missing or is no number. Some tools write decimal commas."""
    try:
        return float((text or "").replace(",", "."))
    except ValueError:
        return math.nan


def read_json(path: Path) -> bytes:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise FileError(path, f"is larger than the limit of {MAX_JSON_BYTES >> 30} GB for a JSON file")
    return path.read_bytes().removeprefix(codecs.BOM_UTF8)


def decode_json[T](data: bytes, kind: type[T], path: Path, format: str) -> T:
    """Only the fields of `kind` take memory. Numbers may be written as strings."""
    try:
        return msgspec.json.decode(data, type=kind, strict=False)
    except msgspec.ValidationError as error:
        raise FileError(path, f"is not valid {format}: {_plain(error)}") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise _malformed(data, path, str(error)) from None
    except RecursionError:
        raise FileError(path, "is nested too deeply") from None


def convert_json[T](value: object, kind: type[T], path: Path, format: str, item: str) -> T:
    """Like `decode_json`, for the part of a decoded file that is called `item`."""
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise FileError(path, f"is not valid {format}: in {item}, {_plain(error)}") from None


def _plain(error: msgspec.ValidationError) -> str:
    return str(error).replace("`", "").replace("$.", "")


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
