"""Keeps stdout, stderr and signals from getting in a listener's way."""

import logging
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from pathlib import Path
from typing import TextIO

from edge.errors import log
from edge.live.background import Background, finish_all

ERASE_BELOW = "\x1b[J"
LAST_WORDS_SECONDS = 0.3
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Stopped(BaseException):
    """Ctrl-C or SIGTERM: the usual way to end a listener, and no error."""


def write(file: TextIO, text: str) -> None:
    """Write past Python's buffer, whose lock a blocked thread would still hold at exit."""
    data = text.encode(file.encoding, errors="replace")
    while data:
        data = data[os.write(file.fileno(), data) :]


@contextmanager
def until_stopped() -> Iterator[None]:
    def stop(*_: object) -> None:
        for number in STOP_SIGNALS:  # a second signal must not break the clean-up
            signal.signal(number, signal.SIG_IGN)
        raise Stopped

    before = {number: signal.signal(number, stop) for number in STOP_SIGNALS}
    with suppress(Stopped):
        try:
            yield
        finally:
            for number, handler in before.items():
                if signal.getsignal(number) is stop:
                    signal.signal(number, handler)


@contextmanager
def private_stderr() -> Iterator[None]:
    """Give Python its own copy of stderr, and log to that without ever waiting for it.

    ALSA chatters on descriptor 2 at every retry, and sounddevice points it at the null device
    while PortAudio starts, which lasts as long as a device is frozen.
    """
    stderr = os.fdopen(os.dup(2), "w", buffering=1, errors="replace")
    prefix = ERASE_BELOW if stderr.isatty() else ""  # the terminal view is drawn below the cursor

    def write_line(line: str) -> None:
        with suppress(OSError):
            write(stderr, f"{prefix}{line}\n")

    lines = Background("the log", write_line)

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            lines.update(self.format(record))

    handlers, log.handlers = log.handlers, [Handler()]
    with Path(os.devnull).open("w") as null:
        os.dup2(null.fileno(), 2)
    try:
        with redirect_stderr(stderr):
            yield
    finally:
        log.handlers = handlers
        finish_all([lines], LAST_WORDS_SECONDS)
        os.dup2(stderr.fileno(), 2)


def printable(text: str) -> str:
    """A label or a device's name must not be able to steer the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)
