"""Simulated microphones: colour, gain, hiss, mains hum and automatic gain.

All of it acts on log-mel frames, so it costs little and works on cached features.
"""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soxr
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from edge.audio import find_audio, read_audio
from edge.errors import HearsceneError
from edge.frontend import FrontEnd, mel_filters
from train.recipe import Microphones

NEPERS = math.log(10) / 10  # per dB
RIPPLES = 8
HUM_HARMONICS = 12


def response_curves(folder: Path, frontend: FrontEnd) -> Tensor:
    """The gain in dB of each impulse response in `folder`, per band."""
    files = find_audio(folder) if folder.is_dir() else []
    if not files:
        raise HearsceneError(f"{folder}: is not a folder of impulse responses")
    filters, curves = mel_filters(frontend), []
    for file in files:
        rate, blocks = read_audio(file)
        impulse = soxr.resample(np.concatenate(list(blocks))[:, 0], rate, frontend.sample_rate)
        finer = -(-len(impulse) // frontend.fft_samples)
        power = np.abs(np.fft.rfft(impulse, finer * frontend.fft_samples)) ** 2
        per_bin = np.convolve(power, np.ones(finer), "same")[::finer]
        curve = 10 * np.log10(per_bin @ filters / (filters.sum(0) + 1e-12) + 1e-12)
        curves.append(curve - curve.mean())
    return torch.tensor(np.array(curves), dtype=torch.float32)


class SimulatedMicrophones(nn.Module):
    hz: Tensor
    white: Tensor
    wobble: Tensor
    hums: Tensor
    ripples: Tensor
    responses: Tensor | None

    def __init__(self, settings: Microphones, frontend: FrontEnd, responses: Tensor | None) -> None:
        super().__init__()
        self.settings, self._to_db = settings, 2 / frontend.power
        self._second = frontend.frames(1)
        filters = torch.from_numpy(mel_filters(frontend))
        bin_hz = torch.linspace(0, frontend.sample_rate / 2, len(filters))
        area = filters.sum(0) + 1e-12
        orders = torch.arange(1, RIPPLES + 1)[:, None]
        position = (torch.arange(frontend.bands) + 0.5) / frontend.bands
        self.register_buffer("hz", (bin_hz @ filters / area).clamp(min=1))
        self.register_buffer("white", 10 * (area / area.mean()).log10())
        self.register_buffer("wobble", 4.3 * (filters.amax(0) / area).sqrt().clamp(max=1))
        self.register_buffer("hums", _hum_spectra(frontend, bin_hz, filters))
        self.register_buffer("ripples", torch.cos(math.pi * orders * position) / orders**0.7)
        self.register_buffer("responses", responses)

    def forward(self, frames: Tensor) -> Tensor:
        settings = self.settings
        frames = frames * self._to_db
        coloured = self._chance(frames, settings.colour_probability)
        frames = frames + coloured * self._colour(frames)
        frames = self._some(frames, settings.hiss_probability, self._with_hiss)
        frames = self._some(frames, settings.hum_probability, self._with_hum)
        frames = self._some(frames, settings.auto_gain_probability, self._with_auto_gain)
        gain = self._uniform(frames, -settings.gain_db, settings.gain_db)
        return (frames + gain) / self._to_db

    def _colour(self, frames: Tensor) -> Tensor:
        def roll_off(ratio: Tensor, steepest: float) -> Tensor:
            order = self._uniform(frames, 1, steepest)
            return -10 * torch.log10(1 + ratio ** (2 * order)).clamp(max=4.5)

        weights = torch.randn(len(frames), 1, RIPPLES, device=frames.device)
        ripple = weights @ self.ripples * self._uniform(frames, 0, self.settings.ripple_db)
        low_cut = roll_off(self._uniform(frames, math.log(20), math.log(400)).exp() / self.hz, 3)
        high_cut = roll_off(self.hz / self._uniform(frames, math.log(3e3), math.log(3e4)).exp(), 6)
        curve = low_cut + high_cut
        if self.responses is not None:
            measured = self.responses[torch.randint(len(self.responses), (len(frames),))][:, None]
            curve = torch.where(self._chance(frames, 0.7), measured, curve)
        curve = curve + ripple
        # Whoever sets the input gain makes up for most of what the microphone loses.
        spectrum = frames.mean(1, keepdim=True)
        lost = _level(spectrum) - _level(spectrum + curve)
        return curve + lost * self._uniform(frames, 0, 2).clamp(max=1)

    def _with_hiss(self, frames: Tensor) -> Tensor:
        under = self._uniform(frames, -self.settings.loudest_hiss_db, 30)
        level = frames.mean((1, 2), keepdim=True) - under
        tilt = self._uniform(frames, 0, 1)  # from pink to white
        return added(frames, level + tilt * self.white + self.wobble * torch.randn_like(frames))

    def _with_hum(self, frames: Tensor) -> Tensor:
        under = self._uniform(frames, -self.settings.loudest_hum_db, 20)
        level = frames.mean(1, keepdim=True).amax(2, keepdim=True) - under
        hums = self.hums[torch.randint(len(self.hums), (len(frames),))]
        return added(frames, level + hums[:, None])

    def _with_auto_gain(self, frames: Tensor) -> Tensor:
        level = _level(frames).mT
        span = int(torch.randint(self._second // 4, 2 * self._second, ()))
        followed = F.avg_pool1d(F.pad(level, (span - 1, 0), "replicate"), span, 1).mT
        swing = followed - followed.mean(1, keepdim=True)
        return frames - self._uniform(frames, 0.3, 1) * swing + self._uniform(frames, 0, 15)

    def _some(
        self, frames: Tensor, probability: float, change: Callable[[Tensor], Tensor]
    ) -> Tensor:
        chosen = torch.rand(len(frames)) < probability
        if chosen.any():
            frames[chosen] = change(frames[chosen])
        return frames

    @staticmethod
    def _uniform(frames: Tensor, low: float, high: float) -> Tensor:
        return frames.new_empty(len(frames), 1, 1).uniform_(low, high)

    def _chance(self, frames: Tensor, probability: float) -> Tensor:
        return self._uniform(frames, 0, 1) < probability


def _level(frames: Tensor) -> Tensor:
    return torch.logsumexp(frames * NEPERS, 2, keepdim=True) / NEPERS


def added(first_db: Tensor, second_db: Tensor) -> Tensor:
    return torch.logaddexp(first_db * NEPERS, second_db * NEPERS) / NEPERS


def _hum_spectra(frontend: FrontEnd, bin_hz: Tensor, filters: Tensor) -> Tensor:
    """50 and 60 Hz with harmonics of several strengths, in dB under the loudest band."""
    harmonics = torch.arange(1.0, HUM_HARMONICS + 1)
    lobe_hz = frontend.sample_rate / frontend.window_samples
    spectra = torch.stack(
        [
            harmonics**-decay
            @ torch.exp(-1.5 * ((bin_hz - mains_hz * harmonics[:, None]) / lobe_hz) ** 2)
            @ filters
            for mains_hz in (50, 60)
            for decay in (1, 2, 4)
        ]
    )
    return 10 * (spectra / spectra.amax(1, keepdim=True) + 1e-12).log10()
