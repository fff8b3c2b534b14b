"""Stopping cleanly on Ctrl-C, and on the SIGTERM that `kill`, `docker stop` and job schedulers send.

Both end in KeyboardInterrupt. A signal that the calling program ignores or handles itself is left alone, and so are
all signals outside the main thread, where Python cannot set a handler.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def sigterm_as_interrupt() -> Iterator[None]:
    """SIGTERM raises KeyboardInterrupt, so that files are closed, where it would end the process at once."""
    with _handling(signal.SIGTERM, _interrupt_once):
        yield


@contextmanager
def deferring_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C and SIGTERM only set the event, so that the caller can choose where to stop. A second Ctrl-C raises."""
    interrupted = threading.Event()

    def on_ctrl_c(*_: object) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        interrupted.set()

    def on_sigterm(*_: object) -> None:
        if not interrupted.is_set():
            interrupted.set()

    with _handling(signal.SIGINT, on_ctrl_c), _handling(signal.SIGTERM, on_sigterm):
        yield interrupted


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ctrl-C and SIGTERM take effect when the block ends."""
    with deferring_interrupt() as interrupted:
        yield
    if interrupted.is_set():
        raise KeyboardInterrupt


def _interrupt_once(*_: object) -> None:
    # `timeout` sends SIGTERM to the process and again to its group. The repeat must not cut the cleanup short.
    signal.signal(signal.SIGTERM, lambda *_: None)
    raise KeyboardInterrupt


@contextmanager
def _handling(number: signal.Signals, handler: Callable[..., None]) -> Iterator[None]:
    before = signal.getsignal(number)
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or before not in (signal.SIG_DFL, signal.default_int_handler, _interrupt_once):
        yield
        return
    try:
        signal.signal(number, handler)
        yield
    finally:
        signal.signal(number, before)
