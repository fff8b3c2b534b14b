"""The command line. It parses and prints; each command imports what it needs only when it runs."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from lookonce.cli import data_commands, model_commands, output, predict_command
from lookonce.errors import LookonceError
from lookonce.interrupts import sigterm_as_interrupt
from lookonce.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    model_commands.demo,
    data_commands.check,
    data_commands.anchors,
    data_commands.show,
    model_commands.train,
    model_commands.val,
    predict_command.predict,
    model_commands.export,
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


def main(arguments: list[str] | None = None) -> None:
    # Importing PyTorch makes a million lasting objects, and searching them for cycles would take a third of the time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a redirected stream on Windows cannot encode every name
        sys.stdout.reconfigure(errors="backslashreplace")
    with output.logging_to_stderr(), sigterm_as_interrupt():
        try:
            app(arguments, prog_name="lookonce")
        except LookonceError as error:
            output.complain(str(error))
            sys.exit(2)
        except OSError as error:  # a full disk, a folder that cannot be written, and their like
            output.complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
            sys.exit(2)
