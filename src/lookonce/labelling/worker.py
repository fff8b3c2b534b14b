"""The process that trains and drafts, and the server's end of the pipe to it."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue

import psutil

from lookonce.errors import LookonceError
from lookonce.labelling.messages import Activity, Drafts, Learn, Wanted


class Worker:
    """Nothing here waits for the process. `on_message` is called from a thread of its own."""

    def __init__(self, model: str | None, on_message: Callable[[Drafts | Activity], None]) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, other_end = context.Pipe()
        self._process = context.Process(target=_main, args=(other_end, model), daemon=True)
        self._process.start()
        other_end.close()
        self._sender, self._closing = ThreadPoolExecutor(1), False
        threading.Thread(target=self._listen, args=(on_message,), daemon=True).start()

    def send(self, message: Learn | Wanted) -> None:
        self._sender.submit(self._pipe.send, message)

    def close(self) -> None:
        """The process has nothing to save."""
        self._closing = True
        self._process.kill()
        self._process.join()
        self._sender.shutdown(cancel_futures=True)

    def _listen(self, on_message: Callable[[Drafts | Activity], None]) -> None:
        with suppress(EOFError, OSError):
            while True:
                on_message(message := self._pipe.recv())
                if isinstance(message, Activity) and message.state == "failed":
                    return
        if not self._closing:
            on_message(Activity("failed", "the process that trains has ended unexpectedly"))


def _main(pipe: Connection, model: str | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches both processes, and the server ends this one
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(10)
    inbox: SimpleQueue[Learn | Wanted] = SimpleQueue()

    def receive() -> None:
        with suppress(EOFError, OSError):
            while True:
                inbox.put(pipe.recv())
        os._exit(0)  # the server is gone, perhaps killed

    threading.Thread(target=receive, daemon=True).start()
    from lookonce.labelling.learning import learn

    try:
        learn(model, inbox, pipe.send)
    except LookonceError as error:
        pipe.send(Activity("failed", str(error)))
