"""Telling users of the light install, `pip install ./runtime`, what to install for the things that it cannot do."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lookonce.errors import LookonceError

IS_LIGHT = not Path(__file__).with_name("shipped").is_dir()  # only the full install has the trained models


def needs_full_install(reason: str) -> LookonceError:
    return LookonceError(
        f"{reason}. This is the light install, which predicts, tracks and serves with the files that `lookonce export` "
        "writes. For everything else, run this in a clone: pip uninstall -y lookonce-runtime && pip install ."
    )


@contextmanager
def explaining_missing_packages() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if not IS_LIGHT:
            raise
        raise needs_full_install(f"this needs {error.name}, which is not installed") from error
