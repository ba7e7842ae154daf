"""Augmentation of log-mel batches, shaped (batch, time, bands)."""

import torch
from torch import Tensor, nn
from torch.distributions import Beta
from torch.nn import functional as F
from torchaudio.transforms import FrequencyMasking, TimeMasking

from edge.frontend import FrontEnd
from train.devices import SimulatedMicrophones
from train.recipe import Augment


class Augmenter(nn.Module):
    def __init__(self, settings: Augment, frontend: FrontEnd, responses: Tensor | None) -> None:
        super().__init__()
        self.settings = settings
        self.microphones = settings.microphones and SimulatedMicrophones(
            settings.microphones, frontend, responses
        )
        self.masks = nn.Sequential(
            *[TimeMasking(settings.time_mask_frames, iid_masks=True)] * settings.time_masks,
            *[FrequencyMasking(settings.band_mask_bands, iid_masks=True)] * settings.band_masks,
        )

    def forward(self, frames: Tensor) -> Tensor:
        """Everything that leaves the targets as they are."""
        settings, frames = self.settings, self.heard(frames)
        if torch.rand(()) < settings.mixstyle_probability:
            frames = freq_mixstyle(frames, settings.mixstyle_alpha)
        if len(self.masks):  # SpecAugment
            mean = frames.mean(1 if settings.mask_with == "clip_mean" else (0, 1), keepdim=True)
            frames = self.masks((frames - mean).mT[:, None])[:, 0].mT + mean
        return frames

    def heard(self, frames: Tensor) -> Tensor:
        """Only what another place or device could really do."""
        settings = self.settings
        if settings.band_shift:
            frames = warp_bands(frames, settings.band_shift)
        if settings.grain:
            frames = vary_grain(frames, settings.grain)
        if settings.speckle_db:  # a codec's quantisation
            strength = frames.new_empty(len(frames), 1, 1).uniform_(-1, 1).clamp(min=0)
            frames = frames + settings.speckle_db * strength * torch.randn_like(frames)
        return self.microphones(frames) if self.microphones else frames

    def with_mixup(self, frames: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        frames = self(frames)
        if not self.settings.mixup_alpha:
            return frames, targets
        share, other = _partners(frames, self.settings.mixup_alpha)
        share = torch.maximum(share, 1 - share)  # so that the clip's city and time still fit
        return frames[other].lerp(frames, share), targets[other].lerp(targets, share[:, 0])


def freq_mixstyle(frames: Tensor, alpha: float) -> Tensor:
    """Give each band a blend of its own mean and deviation and those of another clip."""
    variance, mean = torch.var_mean(frames, 1, keepdim=True)
    deviation = (variance + 1e-6).sqrt()
    share, other = _partners(frames, alpha)
    scale = deviation[other].lerp(deviation, share) / deviation
    return (frames - mean) * scale + mean[other].lerp(mean, share)


def warp_bands(frames: Tensor, most_bands: float) -> Tensor:
    """Move each end of the spectrum a little: another engine, another size of room."""
    bands = torch.arange(frames.shape[2], device=frames.device)
    low, high = frames.new_empty(2, len(frames), 1).uniform_(-most_bands, most_bands)
    source = (bands + (low / 2).lerp(high, bands / bands[-1])).clamp(0, len(bands) - 1)
    return frames @ (1 - (source[:, None] - bands[:, None]).abs()).clamp(min=0)


def vary_grain(frames: Tensor, most: float) -> Tensor:
    """Blur or sharpen along time and along bands, as codecs and noise reduction do."""
    mean = frames.mean(1, keepdim=True)
    swing = frames - mean
    padded = F.pad(swing[:, None], (1, 1, 1, 1), "replicate")[:, 0]
    in_time = (padded[:, :-2, 1:-1] + padded[:, 2:, 1:-1]) / 2 - swing
    in_bands = (padded[:, 1:-1, :-2] + padded[:, 1:-1, 2:]) / 2 - swing
    amounts = frames.new_empty(2, len(frames), 1, 1).uniform_(-most, most)
    return frames + amounts[0] * in_time + amounts[1] * in_bands


def _partners(frames: Tensor, alpha: float) -> tuple[Tensor, Tensor]:
    """Each clip's own share, and the clip that gives the rest."""
    share = Beta(alpha, alpha).sample((len(frames), 1, 1)).to(frames)
    return share, torch.randperm(len(frames))
