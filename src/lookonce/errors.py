"""Errors that a user can act on. The command line prints them as one message, without a traceback."""

from pathlib import Path


class LookonceError(Exception):
    """Something is wrong with the data, the model or the settings."""


class Cancelled(LookonceError):
    """The caller asked for the work to stop."""


class FileError(LookonceError):
    """Something is wrong in one file, at `line` when that is known."""

    def __init__(self, file: Path | str, reason: str, line: int | None = None) -> None:
        super().__init__(file, reason, line)
        self.file, self.reason, self.line = Path(file), reason, line

    def __str__(self) -> str:
        name = self.args[0]  # as it was given, because a path would spoil a URL
        return f"{name}:{self.line}: {self.reason}" if self.line else f"{name}: {self.reason}"


def last_line(error: Exception) -> str:
    """A runtime's error lists the source files that it passed through, and ends with the reason."""
    return str(error).strip().rpartition("\n")[2]
