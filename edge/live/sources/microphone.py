"""A microphone as a source that outlives unplugging and freezing."""

import queue
import time

from edge.errors import HearsceneError
from edge.live.events import Gap, Source
from edge.live.sources.capture import BLOCK_SECONDS, Capture
from edge.live.sources.portaudio import PortAudioMissing

OPEN_SECONDS = 10.0
TICK_SECONDS = 1.0


def microphone(
    name: str | None = None,
    rate: int | None = None,
    channels: int | None = None,
    wait: bool = False,
) -> Source:
    """Audio for ever, and a gap at least every second while there is none.

    A microphone that is lost is waited for; one that never worked is an error unless `wait`.
    """
    capture = Capture(name, rate, channels)
    problem: str | None = None
    accounted = time.monotonic()  # the events so far cover the time up to here
    try:
        while True:
            try:
                item = capture.inbox.get(timeout=TICK_SECONDS if problem else OPEN_SECONDS)
            except queue.Empty:
                item = HearsceneError(problem or "the sound system does not answer")
            now = time.monotonic()
            elapsed, accounted = now - accounted, now
            if isinstance(item, HearsceneError):
                if not wait or isinstance(item, PortAudioMissing):
                    raise item
                problem = str(item)
                yield Gap(elapsed, problem)
                continue
            gap, audio = item
            if problem:
                yield Gap(max(elapsed - BLOCK_SECONDS, 0.0), problem)
            elif gap:
                yield gap
            problem, wait = None, True
            yield audio
    finally:
        capture.stop()
