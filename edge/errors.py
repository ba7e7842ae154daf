"""Faults that the user can mend, and how a command reports them."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger("hearscene")


class HearsceneError(Exception):
    """Bad input or a missing resource. The message names the thing and the cause."""


def describe(error: Exception) -> str:
    """One line for the user."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


@contextmanager
def command_line() -> Iterator[None]:
    """Log to stderr, and end with one message and a non-zero status instead of a traceback."""
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    except BrokenPipeError:
        # The reader (`| head`) has left; this stops Python's last flush from complaining.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (HearsceneError, OSError) as error:
        log.error("error: %s", describe(error))
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
