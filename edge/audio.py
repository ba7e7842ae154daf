"""Audio files: finding them, and decoding them block by block."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import numpy as np

from edge.errors import HearsceneError

EXTENSIONS = frozenset(
    {".wav", ".wave", ".bwf", ".rf64", ".w64", ".aif", ".aiff", ".aifc", ".au", ".caf", ".flac"}
    | {".ogg", ".oga", ".opus", ".mp3", ".m4a", ".mp4", ".aac", ".webm", ".weba", ".mka"}
    | {".3gp", ".amr", ".wma"}
)
SLACK_SECONDS = 0.15  # rounded times and codec padding may overshoot a file's end by this much


class Decoder(Protocol):
    rate: int
    frames: int | None  # the length that the file states, if it does

    def blocks(self, first: int, last: int | None) -> Iterator[np.ndarray]: ...
    def close(self) -> None: ...


def is_audio(path: Path) -> bool:
    return path.suffix.lower() in EXTENSIONS


def is_litter(name: str) -> bool:
    """Hidden files and folders, and what archivers and file servers leave behind."""
    return name.startswith(".") or name in ("__MACOSX", "$RECYCLE.BIN", "@eaDir")


def find_audio(folder: Path) -> list[Path]:
    """Every audio file below `folder`, sorted. Links are followed, but never in a circle."""
    return list(_walk(folder, frozenset()))


def read_audio(
    path: Path, start: float | None = None, end: float | None = None
) -> tuple[int, Iterator[np.ndarray]]:
    """The file's sample rate, and float32 blocks of (samples, channels) from `start` to `end`.

    Damage that only decoding reveals is raised by the iterator.
    """
    decoder = _open(path)
    try:
        check_range(path, start, end, (decoder.frames or np.inf) / decoder.rate)
    except HearsceneError:
        decoder.close()
        raise
    return decoder.rate, _checked_blocks(path, decoder, start or 0.0, end)


def check_range(path: Path, start: float | None, end: float | None, seconds: float) -> None:
    """Refuse a stretch that is not within a file of `seconds`."""
    start = start or 0.0
    if not (0 <= start < np.inf and (end is None or start < end < np.inf)):
        raise HearsceneError(f"{path}: {_span(start, end)} is not a stretch of time")
    if start >= seconds or (end or 0) > seconds + SLACK_SECONDS:
        raise HearsceneError(f"{path}: {_span(start, end)} is outside its {seconds:g} s")


def audio_seconds(path: Path) -> float:
    """The file's length: from its header, or by decoding it where the header does not say."""
    decoder = _open(path)
    frames = decoder.frames or sum(map(len, _checked_blocks(path, decoder, 0.0, None)))
    decoder.close()
    return frames / decoder.rate


def _walk(folder: Path, ancestors: frozenset[str]) -> Iterator[Path]:
    real = os.path.realpath(folder)
    if real in ancestors:
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if is_litter(entry.name):
            continue
        path = folder / entry.name
        if entry.is_dir():
            yield from _walk(path, ancestors | {real})
        elif is_audio(path):
            yield path


def _open(path: Path) -> Decoder:
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # opening a pipe could wait for ever
            raise HearsceneError(f"{path}: not a regular file")
        with path.open("rb", buffering=0) as file:
            if not file.read(1):
                raise HearsceneError(f"{path}: the file is empty")
    except OSError as error:
        raise HearsceneError(f"{path}: {error.strerror}") from error
    from edge.decode_sndfile import open_sndfile  # a listener does without its memory

    if decoder := open_sndfile(path):
        return decoder
    from edge.decode_ffmpeg import FfmpegDecoder  # slow to import, and WAV does not need it

    return FfmpegDecoder(path)


def _checked_blocks(
    path: Path, decoder: Decoder, start: float, end: float | None
) -> Iterator[np.ndarray]:
    rate = decoder.rate
    first = position = round(start * rate)
    last = None if end is None else round(end * rate)
    try:
        for block in decoder.blocks(first, last):
            if not np.isfinite(block).all():
                bad = position + np.isfinite(block).all(axis=1).argmin()
                raise HearsceneError(f"{path}: NaN or infinite samples at {bad / rate:.1f} s")
            position += len(block)
            yield block
    finally:
        decoder.close()
    expected = last or decoder.frames or 0
    if position > first and position >= expected - SLACK_SECONDS * rate:
        return
    if decoder.frames:
        raise HearsceneError(f"{path}: truncated; it should last {decoder.frames / rate:g} s")
    if start or end:
        raise HearsceneError(f"{path}: {_span(start, end)} is outside the file")
    raise HearsceneError(f"{path}: the file is empty: it has a header but no audio")


def _span(start: float, end: float | None) -> str:
    return f"{start:g} s to " + ("the end" if end is None else f"{end:g} s")
