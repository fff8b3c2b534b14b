"""Printing. Results go to stdout and everything else to stderr, and users' text never controls the terminal."""

import json
import logging
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING

from lookonce.team import is_follower

if TYPE_CHECKING:
    from lookonce.evaluation.scores import Scores

# Control characters, and the surrogates that stand for a file name's undecodable bytes.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def say(text: str) -> None:
    print(printable(text), flush=True)


def say_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def complain(text: str) -> None:
    print(f"error: {printable(text)}", file=sys.stderr)


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """The first column is text, and the others are aligned as numbers."""
    from rich.cells import cell_len

    cells = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for first, *rest in cells:
        numbers = (cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True))
        print(first + " " * (widths[0] - cell_len(first)), *numbers, sep="  ")


def scores_table(scores: Scores) -> None:
    rows = [(name, each.boxes, each.ap, each.ap50) for name, each in scores.per_class.items()]
    rows.append((f"all ({scores.images_text} pictures)", sum(row[1] for row in rows), scores.ap, scores.ap50))
    header = "class", "boxes", "AP", scores.ap50_name
    table(header, [(name, boxes, f"{ap:.3f}", f"{ap50:.3f}") for name, boxes, ap, ap50 in rows])


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        # sys.stderr is looked up each time, because a live progress bar replaces it.
        print(prefix + printable(record.getMessage()), file=sys.stderr)


@contextmanager
def logging_to_stderr() -> Iterator[None]:
    """Under torchrun, only the main process prints results and warnings. The others print only errors."""
    logger, handler = logging.getLogger("lookonce"), _Handler()
    logger.setLevel(logging.ERROR if is_follower() else logging.INFO)
    logger.addHandler(handler)
    try:
        with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere if is_follower() else sys.stdout):  # noqa: PTH123
            yield
    finally:
        logger.removeHandler(handler)
