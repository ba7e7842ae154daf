"""Waits that end as soon as they can, and fail only after far longer than they should take."""

import time
from collections.abc import Callable
from typing import TypeVar

PATIENCE_SECONDS = 60
Result = TypeVar("Result")


def until(condition: Callable[[], Result | None]) -> Result:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result
