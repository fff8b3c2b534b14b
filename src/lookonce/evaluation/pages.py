"""Writing a page from its template, with its figures beside it as JSON and CSV."""

import csv
import json
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import jinja2

from lookonce.evaluation import charts
from lookonce.evaluation.record import counted
from lookonce.files import PathLike, replacing, results_folder, spreadsheet_text, unused
from lookonce.version import __version__

REPORT_FILE, REPORT_PARTNERS = "report.html", (".json", ".csv")


def new_report_path(out: PathLike) -> Path:
    return unused(results_folder(out, "val") / REPORT_FILE, REPORT_PARTNERS)


def write_page(path: Path, template: str, figures: object, table: Iterable[Sequence[object]], **values: object) -> None:
    """`figures` go into the JSON, `table` into the CSV, and `values` into the template."""
    page = _environment().get_template(template).render(values)
    with replacing(path.with_suffix(".json")) as draft:
        draft.write_text(json.dumps(figures, indent=2))
    with replacing(path.with_suffix(".csv")) as draft, draft.open("w", -1, "utf-8-sig", "replace", "") as file:
        csv.writer(file).writerows(map(_cell, row) for row in table)
    with replacing(path) as draft:
        draft.write_text(page, "utf-8", "replace")


@cache
def _environment() -> jinja2.Environment:
    """Jinja's optimiser is off, because it takes longer than the one rendering that it would speed up."""
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    pages = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, optimized=False
    )
    pages.globals |= {"version": __version__, "plot": (charts.WIDTH, charts.HEIGHT), "counted": counted}
    pages.filters |= {"figure": "{:.3f}".format, "signed": "{:+.3f}".format, "percent": "{:.0%}".format}
    return pages


def _cell(value: object) -> object:
    if isinstance(value, str):
        return spreadsheet_text(value)
    return round(value, 4) if isinstance(value, float) else value
