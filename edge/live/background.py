"""Moves work that may block, such as writing to a pipe or a disk, off the listener's thread."""

import queue
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Generic, TypeVar

from edge.errors import log

Item = TypeVar("Item")
BACKLOG = 256


class Background(Generic[Item]):
    """Calls `handle` with each item in turn, and `finish` after the last.

    When the backlog is full, the oldest item is skipped; if `lossless`, `update` waits instead.
    An exception from `handle` is raised by the next `update`, or by `check`.
    """

    def __init__(
        self,
        name: str,
        handle: Callable[[Item], object],
        finish: Callable[[], object] = lambda: None,
        lossless: bool = False,
    ) -> None:
        self.skipped = 0
        self._name, self._handle, self._finish, self._lossless = name, handle, finish, lossless
        self._items: queue.Queue[Item | None] = queue.Queue(BACKLOG)
        self._closed = False
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._work, name=name, daemon=True)
        self._thread.start()

    def update(self, item: Item) -> None:
        self.check()
        if not self._lossless and self._items.full():
            with suppress(queue.Empty):
                self._items.get_nowait()
            self.skipped += 1
            if self.skipped == 1:
                log.warning("%s is not keeping up, so it will miss some results", self._name)
        self._items.put(item)

    def check(self) -> None:
        if self._error:
            raise self._error

    def close(self) -> None:
        """Finish after the backlog. It does not wait for that."""
        self._closed = True
        with suppress(queue.Full):
            self._items.put_nowait(None)  # wakes an idle thread

    def wait(self, seconds: float | None) -> None:
        self._thread.join(seconds)

    def _work(self) -> None:
        while not (self._closed and self._items.empty()):
            if (item := self._items.get()) is not None:
                self._attempt(self._handle, item)
        self._attempt(self._finish)

    def _attempt(self, work: Callable[..., object], *arguments: Item) -> None:
        try:
            work(*arguments)
        except Exception as error:
            self._error = error


def finish_all(workers: Sequence[Background], seconds: float | None) -> None:
    """Close the workers and give them `seconds` together, or with None as long as they need."""
    started = time.monotonic()
    for worker in workers:
        worker.close()
    for worker in workers:
        worker.wait(seconds and max(started + seconds - time.monotonic(), 0.0))
