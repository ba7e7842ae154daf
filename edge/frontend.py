"""Samples to log-mel frames, in NumPy, a piece at a time."""

from functools import cache
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

MEL_FLOOR = 1e-10
Samples = Annotated[int, Meta(ge=16, le=16_384)]


class FrontEnd(Struct, frozen=True, forbid_unknown_fields=True):
    """Settings shared by training and the device. Frames are centred and Hann-windowed."""

    sample_rate: Annotated[int, Meta(ge=4_000, le=192_000)] = 16_000
    fft_samples: Samples = 512
    window_samples: Annotated[Samples, Meta(multiple_of=2)] = 512
    hop_samples: Samples = 400
    bands: Annotated[int, Meta(ge=8, le=512)] = 40
    low_hz: Annotated[float, Meta(ge=0)] = 20.0
    high_hz: float = 7_600.0
    scale: Literal["htk", "slaney"] = "htk"  # slaney also gives each filter unit area
    power: Literal[1, 2] = 2  # mel of the magnitude, or of the power

    def __post_init__(self) -> None:
        if not self.hop_samples <= self.window_samples <= self.fft_samples:
            raise ValueError("hop_samples <= window_samples <= fft_samples must hold")
        if not self.low_hz < self.high_hz <= self.sample_rate / 2:
            raise ValueError("low_hz < high_hz <= sample_rate / 2 must hold")

    def frames(self, seconds: float) -> int:
        return round(seconds * self.sample_rate / self.hop_samples)


@cache
def mel_filters(settings: FrontEnd) -> np.ndarray:
    """Triangular filters, shaped (FFT bins, bands)."""
    edges = _band_edges_hz(settings)
    hz = np.fft.rfftfreq(settings.fft_samples, 1 / settings.sample_rate)
    filters = np.stack(
        [np.interp(hz, edges[band : band + 3], [0, 1, 0]) for band in range(settings.bands)], axis=1
    )
    if settings.scale == "slaney":
        filters *= 2 / (edges[2:] - edges[:-2])
    return filters.astype(np.float32)


def _band_edges_hz(settings: FrontEnd) -> np.ndarray:
    limits, count = np.array([settings.low_hz, settings.high_hz]), settings.bands + 2
    if settings.scale == "htk":
        return np.geomspace(limits[0] + 700, limits[1] + 700, count) - 700
    # Slaney's scale, in units of its 1 kHz knee: linear below, logarithmic above.
    growth = np.log(6.4) * 15 / 27
    low, high = np.minimum(limits / 1000, 1) + np.log(np.maximum(limits / 1000, 1)) / growth
    mels = np.linspace(low, high, count)
    return 1000 * np.where(mels < 1, mels, np.exp((mels - 1) * growth))


@cache
def _hann(length: int) -> np.ndarray:
    return np.hanning(length + 1)[:-1].astype(np.float32)


class LogMel:
    """Streaming log-mel: the pieces it returns join into the spectrogram of the whole signal."""

    def __init__(self, settings: FrontEnd) -> None:
        self.settings = settings
        self._filters = mel_filters(settings) * settings.fft_samples**settings.power  # see `norm`
        self._window = _hann(settings.window_samples)
        self._unused = np.empty(0, np.float32)
        self._tail = self._unused  # the last samples, to mirror at the end
        self._started = False

    def push(self, samples: np.ndarray, last: bool = False) -> np.ndarray:
        """The frames that `samples` complete, in dB, shaped (frames, bands)."""
        width, hop = self.settings.window_samples, self.settings.hop_samples
        half = width // 2
        signal = np.concatenate([self._unused, samples])
        self._tail = np.concatenate([self._tail, samples[-half - 1 :]])[-half - 1 :]
        if not self._started and len(signal) > half:
            signal, self._started = np.concatenate([signal[half:0:-1], signal]), True
        if last and self._started:
            signal = np.concatenate([signal, self._tail[-2::-1]])
        count = max(0, (len(signal) - width) // hop + 1)
        self._unused = signal[count * hop :]
        strides = (hop * signal.itemsize, signal.itemsize)
        frames = np.ndarray((count, width), signal.dtype, signal, strides=strides)
        # An explicit `norm` keeps NumPy on its single-precision transform.
        spectrum = np.fft.rfft(frames * self._window, self.settings.fft_samples, norm="forward")
        magnitude = np.abs(spectrum)
        if self.settings.power == 2:
            magnitude *= magnitude
        return 10 * np.log10(np.maximum(magnitude @ self._filters, MEL_FLOOR))
