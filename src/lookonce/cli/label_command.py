"""The command that opens the labelling page."""

import logging
import os
from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lookonce.cli import output
from lookonce.errors import FileError

log = logging.getLogger(__name__)


def label(
    folder: Annotated[Path, Argument(help="A folder of photos and videos, or one video.")],
    model: Annotated[
        str | None,
        Option(help="A trained model to draft boxes from the first photo on.", show_default="learn from the first few"),
    ] = None,
    port: Annotated[int, Option(help="The page's port on this computer.", show_default="any free one")] = 0,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
) -> None:
    """Draw boxes in a browser, while a model learns to draft them."""
    import secrets
    import threading
    import webbrowser

    from lookonce import webserver
    from lookonce.catalogue import ModelChoice, open_model
    from lookonce.errors import LookonceError
    from lookonce.files import quoted
    from lookonce.labelling.app import create_app
    from lookonce.labelling.photos import FRAMES_FOLDER, find_photos
    from lookonce.labelling.session import Session
    from lookonce.labelling.store import only_labeller_of

    if model is not None and not open_model(ModelChoice(model)).complete:
        raise LookonceError(f"{model} has no trained weights, so it cannot draft; leave out --model")
    root, photos = find_photos(folder)
    if not os.access(root, os.W_OK):
        raise FileError(folder, "cannot be written to, so labels could not be saved; label a copy of it")
    command = f"lookonce train {quoted(folder if folder.is_dir() else folder.parent / FRAMES_FOLDER)}"
    token = secrets.token_urlsafe(16)
    with (
        only_labeller_of(root),
        webserver.listen("127.0.0.1", port) as listener,
        closing(Session(root, photos, model, command)) as session,
    ):
        url = f"{webserver.url_of(listener)}/{token}/"
        log.info("%d of %d photos are confirmed. Press Ctrl-C to stop.", len(session.store.confirmed), len(photos))
        output.say(url)
        if browser:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        webserver.run(create_app(session, token), listener)
    if confirmed := len(session.store.confirmed):
        output.say(f"{confirmed} of {len(photos)} photos are confirmed. To train on them:\n{command}")
