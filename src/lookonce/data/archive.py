"""A data set in a .zip. It is unpacked in the cache, once, and messages name its files as `export.zip/labels/a.txt`."""

import hashlib
import os
import re
import shutil
import time
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from lookonce.cache import KEEP_FREE, cache_folder
from lookonce.errors import FileError

MAX_FILES = 1_000_000
MAX_BYTES = 100 << 30  # unpacked
MAX_EXPANSION = 100  # times the zip's own size, for one that unpacks to more than _SMALL_BYTES
_SMALL_BYTES = 1 << 30
_KEPT_DAYS = 14
_KEY_DIGITS = 16
_UNPACK_IT = "unpack it yourself and give the folder"


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def shown(text: str) -> str:
    """`text` with the cache left out of its paths, so that they start at the zip's name."""
    if ".zip" not in text.lower():
        return text
    return re.sub(rf"{re.escape(str(_home()))}[\\/][0-9a-f]{{{_KEY_DIGITS}}}[\\/]", "", text)


def unpacked(path: Path) -> Path:
    """The folder with the zip's files. Those that are missing, after a kill or a cleaned cache, are unpacked again."""
    try:
        with _opened(path) as archive:
            members = _members(archive, path)
            contents = repr([(parts, member.CRC, member.file_size) for parts, member in members.items()])
            folder = _home() / hashlib.sha256(contents.encode()).hexdigest()[:_KEY_DIGITS] / path.name
            targets = {folder.joinpath(*parts): member for parts, member in members.items()}
            missing = {file: member for file, member in targets.items() if _size(file) != member.file_size}
            folder.mkdir(parents=True, exist_ok=True)
            os.utime(folder.parent)
            if missing:
                _make_room(sum(member.file_size for member in missing.values()), path)
            for file, member in missing.items():
                _unpack(archive, member, file)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        raise FileError(path, f"is not a zip file, or is damaged or incomplete: {str(error)[:200]}") from None
    except OSError as error:
        reason = (
            f"cannot be unpacked in {_home()}: {error.strerror}; set LOOKONCE_CACHE to another folder, or {_UNPACK_IT}"
        )
        raise FileError(path, reason) from None
    return folder


def _home() -> Path:
    return cache_folder("zips").absolute()


def _opened(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path, metadata_encoding="utf-8")  # macOS writes UTF-8 names, and does not say so
    except UnicodeDecodeError:
        return zipfile.ZipFile(path)
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror}") from None


def _members(archive: zipfile.ZipFile, path: Path) -> dict[tuple[str, ...], zipfile.ZipInfo]:
    """The files to unpack, by the parts of their paths. Everything that is refused is refused before any is written."""
    if len(archive.infolist()) > MAX_FILES:
        raise FileError(path, f"holds more than the limit of {MAX_FILES:,} files; {_UNPACK_IT}")
    members = {}
    spellings: dict[str, tuple[str, ...]] = {}
    for member in archive.infolist():
        name = member.filename.replace("\\", "/")  # PowerShell writes backslashes
        parts = tuple(part for part in name.split("/") if part not in ("", "."))
        if any(not part.strip(". ") or PureWindowsPath(part).drive for part in parts):
            raise FileError(path, f"holds {name[:200]}, which would lie outside its folder")
        if not parts or name.endswith("/") or any(part[0] == "." or part == "__MACOSX" for part in parts):
            continue
        if member.flag_bits & 1:
            raise FileError(path, f"has a password; {_UNPACK_IT}")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise FileError(path, f"is compressed by another method than Deflate; {_UNPACK_IT}")
        if spellings.setdefault("/".join(parts).lower(), parts) != parts:  # Windows and macOS would keep only one
            raise FileError(path, f"holds {name[:200]} twice, with different capitals; {_UNPACK_IT}")
        members[parts] = member
    size = sum(member.file_size for member in members.values())  # zipfile never reads more than a member states
    if size > min(MAX_BYTES, max(_SMALL_BYTES, MAX_EXPANSION * path.stat().st_size)):
        limits = f"{MAX_BYTES >> 30} GB, or {MAX_EXPANSION} times its own size"
        raise FileError(path, f"unpacks to {size / 2**30:,.1f} GB, past the limit of {limits}; {_UNPACK_IT}")
    return members


def _size(file: Path) -> int | None:
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return None


def _make_room(size: int, path: Path) -> None:
    for folder in _home().iterdir():
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _KEPT_DAYS * 86_400:
                shutil.rmtree(folder)
    # A small zip is unpacked on a nearly full disk too.
    if size + min(size, KEEP_FREE) > shutil.disk_usage(_home()).free:
        reason = f"needs {size / 2**30:,.1f} GB in {_home()}; make room there, or set LOOKONCE_CACHE to another folder"
        raise FileError(path, reason)


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo, file: Path) -> None:
    """Always as a plain file, never as a link. It appears whole, because other processes may be unpacking too."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".draft-{os.urandom(8).hex()}")
    try:
        with archive.open(member) as packed, draft.open("wb") as plain:
            shutil.copyfileobj(packed, plain)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
