"""Any audio to clean mono, one second at a time, for training and the device alike."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import soxr

from edge.errors import HearsceneError

MIN_SECONDS = 1.0
SILENCE_DB = -90.0  # about one step of 16-bit audio: below any working microphone's own noise
FLOOR_DB = -120.0
DEAD_CHANNEL_RATIO = 0.03  # 30 dB under the loudest channel
MAX_CHANNELS = 1024
RATES = range(1_000, 768_001)


class Second(NamedTuple):
    samples: np.ndarray  # mono, at the target rate
    seconds: float  # 1, except at the end
    level_db: float

    @property
    def silent(self) -> bool:
        return self.level_db < SILENCE_DB


class Conditioner:
    """Downmixes, removes DC and resamples. It works on whole seconds, so chunking cannot matter."""

    def __init__(self, source_rate: float, target_rate: int) -> None:
        if source_rate not in RATES:
            raise HearsceneError(f"a sample rate of {source_rate} Hz is not usable")
        self._rate = int(source_rate)
        self._resampler = (
            soxr.ResampleStream(source_rate, target_rate, 1) if source_rate != target_rate else None
        )
        self._chunks: list[np.ndarray] = []
        self._waiting = 0
        self._offset: float | None = None

    def push(self, chunk: np.ndarray) -> list[Second]:
        """`chunk` is shaped (samples,) or (samples, channels); it may be reused after the call."""
        chunk = as_float(chunk)
        if not len(chunk):
            return []
        if self._chunks and chunk.shape[1:] != self._chunks[0].shape[1:]:
            raise HearsceneError("the number of channels changed in the middle of the audio")
        self._waiting += len(chunk)
        if self._waiting < self._rate:
            self._chunks.append(chunk.copy())
            return []
        audio = np.concatenate([*self._chunks, chunk]) if self._chunks else chunk
        self._waiting %= self._rate
        whole = len(audio) - self._waiting
        self._chunks = [audio[whole:].copy()] if self._waiting else []
        return [self._clean(audio[at : at + self._rate]) for at in range(0, whole, self._rate)]

    def flush(self) -> list[Second]:
        """The unfinished second, if there is one."""
        chunks, self._chunks, self._waiting = self._chunks, [], 0
        return [self._clean(np.concatenate(chunks))] if chunks else []

    def drain(self) -> np.ndarray:
        """What the resampler still holds, at the very end."""
        nothing = np.empty(0, np.float32)
        return self._resampler.resample_chunk(nothing, last=True) if self._resampler else nothing

    def _clean(self, block: np.ndarray) -> Second:
        mono = _downmix(block)
        mean = float(mono.sum()) / len(mono)
        if not math.isfinite(mean):
            raise HearsceneError("the audio holds NaN or infinite samples")
        mono = mono - mean
        power = float(mono @ mono) / len(mono)
        if self._offset is not None:
            mono += _fade(len(mono)) * (mean - self._offset)  # a jump would be a click
        self._offset = mean
        samples = self._resampler.resample_chunk(mono) if self._resampler else mono
        return Second(samples, len(mono) / self._rate, decibels(power))


def condition(blocks: Iterable[np.ndarray], source_rate: int, target_rate: int) -> Iterator[Second]:
    """A whole clip as seconds. The last one carries the resampler's remainder."""
    conditioner = Conditioner(source_rate, target_rate)
    ready: list[Second] = []
    for block in blocks:
        ready += conditioner.push(block)
        yield from ready[:-1]
        del ready[:-1]
    if not ready:
        heard = sum(second.seconds for second in conditioner.flush())
        raise TooShort(f"too short: {heard:.2f} s of audio, and {MIN_SECONDS:g} s is the least")
    *rest, last = ready + conditioner.flush()
    yield from rest
    yield last._replace(samples=np.concatenate([last.samples, conditioner.drain()]))


class TooShort(HearsceneError):
    """Its message lacks the file's name, which the caller knows."""


def as_float(samples: np.ndarray) -> np.ndarray:
    """Float32 with full scale at 1."""
    samples = np.asarray(samples)
    shaped = samples.ndim == 1 or (samples.ndim == 2 and 0 < samples.shape[1] <= MAX_CHANNELS)
    if not shaped:
        raise HearsceneError(f"audio is shaped (samples,) or (samples, channels): {samples.shape}")
    if samples.dtype.kind == "f":
        return samples.astype(np.float32, copy=False)
    if samples.dtype.kind not in "iu" or samples.itemsize > 4:
        raise HearsceneError(f"audio is float, or 8 to 32 bit integers: {samples.dtype}")
    scaled = samples.astype(np.float32)
    scaled *= 2.0 ** (1 - 8 * samples.itemsize)
    return scaled - 1 if samples.dtype.kind == "u" else scaled


def decibels(power: float) -> float:
    return max(FLOOR_DB, 10 * math.log10(power)) if power > 0 else FLOOR_DB


def _downmix(block: np.ndarray) -> np.ndarray:
    if block.ndim == 1 or block.shape[1] == 1:
        return block.reshape(-1)
    glimpse = np.ascontiguousarray(block[::31].T)  # enough to tell dead from alive
    swing = glimpse.max(axis=1) - glimpse.min(axis=1)
    alive = ~(swing < DEAD_CHANNEL_RATIO * swing.max())
    return block @ (alive / alive.sum()).astype(np.float32)


@lru_cache(maxsize=4)
def _fade(length: int) -> np.ndarray:
    return np.linspace(1, 0, length, dtype=np.float32)
