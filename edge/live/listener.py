"""The loop: events from a source, through the model, to the outputs."""

import math
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from edge.errors import log
from edge.live.events import Audio, Gap, Output, Status
from edge.live.tap import Tap
from edge.prediction import Prediction

if TYPE_CHECKING:
    from edge.classifier import Classifier
    from edge.stream import Stream


class Listener:
    def __init__(self, model: "Classifier", adapt: bool = False, city: str | None = None) -> None:
        self.model = model
        self.tap = Tap()
        self.predictions = 0
        self._adapt, self._city = adapt, city
        self._stream: Stream | None = None
        self._rate = 0
        self._heard_seconds = 0.0  # since the last gap
        self._dropped_seconds = 0.0
        self._problem: str | None = None

    @property
    def frames(self) -> np.ndarray:
        """The log-mel frames of the current window, shaped (frames, bands)."""
        return stream.frames if (stream := self._stream) else np.empty((0, 0))

    def run(
        self, source: Iterable[Audio | Gap], outputs: Sequence[Output], seconds: float = math.inf
    ) -> None:
        """Listen until the source ends, or until its audio and gaps add up to `seconds`."""
        try:
            self._listen(source, outputs, seconds)
        finally:
            # The page's threads keep this object to the end, and soxr complains of a live stream.
            self._stream = None

    def _listen(
        self, source: Iterable[Audio | Gap], outputs: Sequence[Output], seconds: float
    ) -> None:
        utc = time.time()
        for event in source:
            self.tap.feed(event)
            if isinstance(event, Gap):
                _publish([self._on_gap(event)], outputs)
            else:
                audio = event.first(seconds)
                utc = audio.utc
                _publish(self._on_audio(audio), outputs)
            seconds -= event.seconds
            if seconds <= 0:
                break
        if self._stream and not self._problem:
            _publish(self._stamp(self._stream.flush(), utc), outputs)

    def _on_audio(self, audio: Audio) -> list[Status]:
        if self._problem:
            log.info("listening again; %.1f s dropped so far", self._dropped_seconds)
            self._problem = None
        if not self._stream or audio.rate != self._rate:
            self._stream = self.model.stream(audio.rate, adapt=self._adapt, city=self._city)
            self._rate, self._heard_seconds = audio.rate, 0.0
        self._heard_seconds += audio.seconds
        return self._stamp(self._stream.push(audio.samples), audio.utc)

    def _on_gap(self, gap: Gap) -> Status:
        if gap.reason != self._problem:
            log.warning("waiting for audio: %s", gap.reason)
            self._problem = gap.reason
        if self._stream:
            self._stream.reset()
            self._heard_seconds = 0.0
            self._dropped_seconds += gap.seconds
        return Status(time.time(), problem=gap.reason, dropped_seconds=self._dropped_seconds)

    def _stamp(self, predictions: list[Prediction], utc: float) -> list[Status]:
        self.predictions += len(predictions)
        origin = utc - self._heard_seconds
        return [
            Status(origin + prediction.seconds, prediction, dropped_seconds=self._dropped_seconds)
            for prediction in predictions
        ]


def _publish(statuses: list[Status], outputs: Sequence[Output]) -> None:
    for status in statuses:
        for output in outputs:
            output.update(status)
