"""The command line. It parses and prints; each command imports what it needs only when it runs."""

import atexit
import gc
import io
import os
import sys
import warnings
from typing import Annotated

import typer

from lookonce.cli import (
    data_commands,
    label_command,
    model_commands,
    output,
    predict_command,
    serve_command,
    val_command,
)
from lookonce.errors import LookonceError
from lookonce.interrupts import sigterm_as_interrupt
from lookonce.light_install import explaining_missing_packages
from lookonce.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    model_commands.demo,
    label_command.label,
    data_commands.check,
    data_commands.anchors,
    data_commands.show,
    model_commands.train,
    val_command.val,
    predict_command.predict,
    model_commands.export,
    serve_command.serve,
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"lookonce {__version__}")
        raise typer.Exit


@app.callback()
def _lookonce(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Train, score, run and export YOLO object detectors."""


def _own_arguments() -> list[str]:
    """Left to read them on Windows, Typer would expand `$` and `%`, even in a password, and match `[` as a wildcard.

    Only the home folder's `~`, which the shells there leave as it is, is expanded.
    """
    return [os.path.expanduser(word) if word[:2] in ("~/", "~\\") else word for word in sys.argv[1:]]  # noqa: PTH111


def _skip_the_last_collection() -> None:
    """Exit without searching for cycles, unless Triton, which PyTorch may import, would print its objects as leaks."""
    if "triton" not in sys.modules:
        gc.freeze()


def main(arguments: list[str] | None = None) -> None:
    # Importing PyTorch makes a million lasting objects, and searching them for cycles would take a third of the time.
    gc.set_threshold(100_000)
    atexit.register(_skip_the_last_collection)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a redirected stream on Windows cannot encode every name
        sys.stdout.reconfigure(errors="backslashreplace")
    # Pillow warns of pictures that are well within our own limit on pixels.
    warnings.filterwarnings("ignore", ".*could be decompression bomb")
    with output.logging_to_stderr(), sigterm_as_interrupt():
        try:
            with explaining_missing_packages():
                app(_own_arguments() if arguments is None else arguments, prog_name="lookonce")
        except LookonceError as error:
            output.complain(str(error))
            sys.exit(2)
        except OSError as error:  # such as a full disk, or a folder that cannot be written
            output.complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
            sys.exit(2)
