"""Collecting the warnings of a run, for its report."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())
        # Python prints a warning by itself only while there is no handler, and this one must not silence it.
        if logging.lastResort and logging.getLogger("lookonce").handlers[0] is self and not _has_other_handlers():
            logging.lastResort.handle(record)


def _has_other_handlers() -> bool:
    handlers = logging.getLogger("lookonce").handlers + logging.getLogger().handlers
    return not all(isinstance(each, _Collector) for each in handlers)


@contextmanager
def collecting_warnings() -> Iterator[list[str]]:
    """A list that grows with each warning that the package logs."""
    logger, collector = logging.getLogger("lookonce"), _Collector()
    logger.addHandler(collector)
    try:
        yield collector.messages
    finally:
        logger.removeHandler(collector)
