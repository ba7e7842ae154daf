"""Raw PCM from a pipe. The writer sets the pace, so nothing is ever dropped."""

import time
from typing import BinaryIO

import numpy as np

from edge.errors import HearsceneError, log
from edge.live.events import Audio, Source

SAMPLE = np.dtype("<i2")
BLOCK_SECONDS = 0.5
FILE_SIGNATURES = (b"RIFF", b"fLaC", b"OggS", b"ID3\x03", b"ID3\x04")
# A sound card's clock may run a little fast, which must not carry the time stamps away.
CLOCK_TOLERANCE = 0.001


def pipe(file: BinaryIO, rate: int, channels: int) -> Source:
    """Signed 16-bit little-endian samples, until the pipe closes."""
    frame_bytes = SAMPLE.itemsize * channels
    heard = False
    ahead, before = -BLOCK_SECONDS, time.monotonic()
    while data := file.read(round(BLOCK_SECONDS * rate) * frame_bytes):
        if not heard and data.startswith(FILE_SIGNATURES):
            raise HearsceneError(
                "stdin holds an audio file, not raw PCM: use `arecord -t raw`, "
                "`ffmpeg -f s16le`, or `hearscene classify FILE`"
            )
        heard = True
        if len(data) % frame_bytes:
            log.warning("stdin ended in the middle of a sample: is --channels right?")
        samples = np.frombuffer(data, SAMPLE, len(data) // frame_bytes * channels)
        # Audio that arrives faster than real time is stamped as though it had been played.
        now, seconds = time.monotonic(), len(samples) / channels / rate
        ahead, before = max(ahead + seconds * (1 - CLOCK_TOLERANCE) - (now - before), 0.0), now
        yield Audio(samples.reshape(-1, channels), rate, time.time() + ahead)
    if not heard:
        raise HearsceneError("stdin held no audio")
