"""One unbroken recording from any source."""

from collections.abc import Callable
from contextlib import closing

import numpy as np

from edge.conditioning import as_float
from edge.errors import HearsceneError
from edge.live.events import Gap, Source

ENROL_SECONDS = 30.0


def record(
    source: Source, seconds: float, on_progress: Callable[[float], object] = lambda seconds: None
) -> tuple[np.ndarray, int]:
    """Float samples shaped (samples, channels), and their rate. Closes the source."""
    blocks = []
    with closing(source):
        for event in source:
            if isinstance(event, Gap):
                raise HearsceneError(f"the recording was interrupted: {event.reason}")
            audio = event.first(seconds)
            blocks.append(as_float(audio.samples))
            on_progress(audio.seconds)
            seconds -= event.seconds
            if seconds < 1 / audio.rate:
                return np.concatenate(blocks), audio.rate
    raise HearsceneError("the recording was interrupted: the audio ended")
