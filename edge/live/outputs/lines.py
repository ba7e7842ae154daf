"""Predictions as lines of text or JSON."""

import json
from typing import TextIO

from edge.live.console import printable, write
from edge.live.events import Status, iso_time


class Lines:
    def __init__(self, file: TextIO, as_json: bool, only_changes: bool) -> None:
        self._file, self._as_json, self._only_changes = file, as_json, only_changes
        self._scene: tuple[str, float] | None = None

    def update(self, status: Status) -> None:
        prediction = status.prediction
        segment = prediction and prediction.segment
        before, self._scene = self._scene, (segment.label, segment.start) if segment else None
        shown = segment if self._only_changes else prediction
        if not shown or (self._only_changes and self._scene == before):
            return
        if self._as_json:
            line = json.dumps(
                status.as_json() | {"label": shown.label, "confidence": shown.confidence}
            )
        else:
            line = f"{iso_time(status.utc)}  {shown.confidence:4.0%}  {printable(shown.label)}"
        write(self._file, line + "\n")

    def close(self) -> None:
        pass
