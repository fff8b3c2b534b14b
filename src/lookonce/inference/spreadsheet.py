"""Detections and counts as CSV text that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence

from lookonce.detections import Detections
from lookonce.files import spreadsheet_text
from lookonce.inference.tracking.summary import Summary

_DETECTION_COLUMNS = "source", "frame", "seconds", "track_id", "name", "class_id", "score", "x1", "y1", "x2", "y2"
# Excel reads a CSV file as UTF-8 only if it starts with a byte order mark.
DETECTIONS_HEADER = "\ufeff" + ",".join(_DETECTION_COLUMNS) + "\r\n"
COUNTS_HEADER = "\ufeffsource,region,measure,name,count\r\n"


def detection_lines(found: Detections) -> str:
    return _as_csv([row.get(column) for column in _DETECTION_COLUMNS] for row in found.to_rows())


def count_lines(summary: Summary) -> str:
    """Every measure lists the same classes, so that a count of zero has its row."""
    tallies = [(region, *each) for region, measures in summary.counts.items() for each in measures.items()]
    names = sorted({name for _, _, tally in tallies for name in tally}) or [""]
    return _as_csv(
        (summary.source, region, kind, name, tally[name]) for region, kind, tally in tallies for name in names
    )


def _as_csv(rows: Iterable[Sequence[object]]) -> str:
    # Text is always quoted, because some spreadsheets would also split it at a semicolon or a tab.
    writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue()
