"""Turns steady scenes into rows of the history, and saves them sparingly."""

import threading
import time
from collections import deque
from dataclasses import replace
from pathlib import Path

from edge.errors import HearsceneError, log
from edge.live import history
from edge.live.events import Status
from edge.live.history import Row

SAVE_SECONDS = 60.0  # an SD card wears with every write
CLOCK_JUMP_SECONDS = 5.0
MAX_UNSAVED = 10_000


class Timeline:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._unsaved: deque[Row] = deque(maxlen=MAX_UNSAVED)
        self._current: Row | None = None
        self._segment_start = 0.0
        self._origin = 0.0  # the UTC time of the stream's first sample
        self._saved_at = time.monotonic()
        self._fault: str | None = None
        self._lock = threading.Lock()

    def update(self, status: Status) -> None:
        with self._lock:
            self._extend(status)
            if time.monotonic() - self._saved_at >= SAVE_SECONDS:
                self._save()

    def close(self) -> None:
        with self._lock:
            self._save()

    def since(self, utc: float) -> list[Row]:
        """The history, including what is not saved yet."""
        with self._lock:
            unsaved = [replace(row) for row in self._unsaved if row.end > utc]
            saved = history.load(self._path, utc)
        superseded = {row.id for row in unsaved}
        return [row for row in saved if row.id not in superseded] + unsaved

    def _extend(self, status: Status) -> None:
        if not status.prediction or not (segment := status.prediction.segment):
            self._current = None
            return
        origin = status.utc - status.prediction.seconds
        start, end = origin + segment.start, origin + segment.end
        row = self._current
        if row and abs(origin - self._origin) > CLOCK_JUMP_SECONDS:
            # No row may span the jump, or it would claim hours that were never heard.
            row, start = None, end
        elif row and segment.start != self._segment_start:
            row.end = start = max(start, row.start)
            self._mark_unsaved(row)
            row = None
        self._current = row = row or Row(segment.label, start, end, segment.confidence)
        row.label, row.confidence = segment.label, segment.confidence
        row.end = max(end, row.start)
        self._mark_unsaved(row)
        self._origin, self._segment_start = origin, segment.start

    def _mark_unsaved(self, row: Row) -> None:
        if not self._unsaved or self._unsaved[-1] is not row:
            self._unsaved.append(row)

    def _save(self) -> None:
        self._saved_at = time.monotonic()
        if not self._unsaved:
            return
        try:
            history.save(self._path, self._unsaved)
        except HearsceneError as error:  # a full disk is no reason to stop listening
            if str(error) != self._fault:
                log.warning("the history is not being saved: %s", error)
            self._fault = str(error)
        else:
            self._unsaved.clear()
            self._fault = None
