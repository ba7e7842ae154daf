"""Lets other threads hear what the listener hears. It holds audio only while one asks."""

import queue
from dataclasses import dataclass, field

from edge.live.events import Audio, Gap, Source

PATIENCE_SECONDS = 10.0


@dataclass(eq=False)
class _Request:
    seconds_left: float
    events: queue.SimpleQueue[Audio | Gap] = field(default_factory=queue.SimpleQueue)


class Tap:
    def __init__(self) -> None:
        self._requests: set[_Request] = set()

    def feed(self, event: Audio | Gap) -> None:
        for request in self._requests.copy():
            request.events.put(event)
            request.seconds_left -= event.seconds
            if request.seconds_left <= 0:  # so a reader that has stalled cannot pile audio up
                self._requests.discard(request)

    def source(self, seconds: float) -> Source:
        """The next `seconds` of events."""
        request = _Request(seconds)
        self._requests.add(request)
        try:
            while seconds > 0:
                event = request.events.get(timeout=PATIENCE_SECONDS)
                seconds -= event.seconds
                yield event
        except queue.Empty:
            yield Gap(PATIENCE_SECONDS, "the listener is receiving no audio")
        finally:
            self._requests.discard(request)
