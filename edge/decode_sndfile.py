"""WAV, FLAC, Ogg and their kin, through libsndfile."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from edge.errors import HearsceneError

BLOCK_SECONDS = 10
BLOCK_VALUES = 1 << 22  # bounds a block's memory, whatever the rate and channel count

# libsndfile reads a cut-off file without complaint, and says so only in its log.
_DATA_SIZE = re.compile(r"^ *(?:data|SSND|Data Size) *: (\d+)(?: \(should be (\d+)\))?", re.M)
_CUT_OFF = re.compile("lacks an end-of-stream bit|does not match value from 'ds64' chunk")
_UNKNOWN_FRAMES = 2**63 - 1


class SndfileDecoder:
    def __init__(self, path: Path, sound: soundfile.SoundFile) -> None:
        self.rate: int = sound.samplerate
        self.frames: int | None = sound.frames
        self._path = path
        self._sound = sound

    def blocks(self, first: int, last: int | None) -> Iterator[np.ndarray]:
        sound = self._sound
        size = min(BLOCK_SECONDS * self.rate, BLOCK_VALUES // sound.channels)
        stop = sound.frames if last is None else min(last, sound.frames)
        try:
            if first:
                sound.seek(first)
            for position in range(first, stop, size):
                block = sound.read(min(size, stop - position), "float32", always_2d=True)
                if not len(block):
                    return
                yield block
        except soundfile.LibsndfileError as error:
            cause = error.error_string
            raise HearsceneError(f"{self._path}: truncated or damaged ({cause})") from error

    def close(self) -> None:
        self._sound.close()


def open_sndfile(path: Path) -> SndfileDecoder | None:
    """A decoder, or None for a file that is FFmpeg's to read."""
    # libsndfile guesses an MP3's length and glitches between blocks; raw has no header to read.
    if path.suffix.lower() in (".mp3", ".raw"):
        return None
    try:
        sound = soundfile.SoundFile(path if os.name == "nt" else os.fsencode(path))
    except soundfile.LibsndfileError:
        return None
    log = sound.extra_info
    size = _DATA_SIZE.search(log)
    stated, present = (int(size[1]), int(size[2] or size[1])) if size else (1, 1)
    outgrown = _is_placeholder(stated) and present == stated  # libsndfile would stop there
    if sound.format == "MP3" or sound.frames in (0, _UNKNOWN_FRAMES) or outgrown:
        sound.close()
        return None
    if (present < stated and not _is_placeholder(stated)) or _CUT_OFF.search(log):
        seconds = sound.frames / sound.samplerate
        sound.close()
        raise HearsceneError(f"{path}: truncated; the audio breaks off at {seconds:.1f} s")
    return SndfileDecoder(path, sound)


def _is_placeholder(size: int) -> bool:
    """What arecord, SoX and FFmpeg write for a length when they cannot seek back to fill it in."""
    return 0x7FFF0000 <= size <= 0x80000000 or 0xFFFF0000 <= size <= 0xFFFFFFFF
