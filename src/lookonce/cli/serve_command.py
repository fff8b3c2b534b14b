"""The command that puts a model behind HTTP."""

import logging
import re
import warnings
from typing import Annotated, Unpack

from typer import Argument, Option

from lookonce.cli import options, output
from lookonce.errors import LookonceError
from lookonce.serving.limits import Limits


@options.with_model_options
def serve(
    model: Annotated[str, Argument(help=options.MODEL_HELP)],
    host: Annotated[str, Option(help="The address to listen on. Any but loopback needs a key.")] = "127.0.0.1",
    port: Annotated[int, Option(help="0 takes any free port.")] = 8000,
    key: Annotated[
        str | None,
        Option(help="What clients must send.", envvar="LOOKONCE_KEY", show_envvar=False, show_default="$LOOKONCE_KEY"),
    ] = None,
    conf: Annotated[
        float | None, Option(help="Lowest score to report, unless a request says.", show_default="the model's, or 0.25")
    ] = None,
    max_upload: Annotated[float, Option(min=0.001, max=2000, help="The largest request, in MB.")] = Limits.upload_mb,
    max_megapixels: Annotated[float, Option(min=0.001, max=150, help="The largest picture.")] = Limits.megapixels,
    max_queue: Annotated[int, Option(min=1, help="Pictures to hold at once. More get status 503.")] = Limits.queue,
    tile: options.Tile = None,
    engine: options.Engine = None,
    device: options.Device = None,
    precision: options.Precision = None,
    **model_options: Unpack[options.ModelOptions],
) -> None:
    """Answer HTTP requests with the objects in their pictures."""
    from lookonce import webserver
    from lookonce.inference.loading import load
    from lookonce.serving.app import create_app

    if key is not None and not re.fullmatch("[!-~]+", key := key.strip()):
        raise LookonceError("the key should be ASCII letters, digits and punctuation, with no spaces")
    if key is None and not webserver.is_loopback(host):
        raise LookonceError(
            f"--host {host} lets other computers in, so it needs a key: set LOOKONCE_KEY to a long random secret, "
            'which clients then send in the header "Authorization: Bearer KEY"'
        )
    # Pillow warns of each odd tag in an upload, and Python would remember every warning that it has shown.
    warnings.filterwarnings("ignore", module="PIL")
    logging.getLogger("python_multipart").setLevel(logging.ERROR)  # the client is told of a broken form
    with webserver.listen(host, port) as listener:
        detector = load(model, tile=tile, engine=engine, device=device, precision=precision, **model_options)
        app = create_app(detector, Limits(max_upload, max_megapixels, max_queue), conf=conf, key=key)
        output.say(f"Serving on {webserver.url_of(listener)} (the API is described at /docs). Ctrl-C stops it.")
        webserver.run(app, listener)
