"""Layers that the two papers' networks share."""

import torch
from torch import Tensor, nn


class BandNorm(nn.BatchNorm1d):
    """Batch norm of each band, then Relaxed Instance Frequency-wise Normalization if asked."""

    def __init__(self, bands: int, rfn: float | None) -> None:
        super().__init__(bands)
        self.rfn = rfn

    def forward(self, frames: Tensor) -> Tensor:
        """From (batch, time, bands) to a one-channel image."""
        frames = super().forward(frames.flatten(0, 1)).view_as(frames)
        return (frames if self.rfn is None else relaxed_frequency_norm(frames, self.rfn))[:, None]


def relaxed_frequency_norm(frames: Tensor, relaxation: float) -> Tensor:
    """Kim et al., 2022. The statistics are each clip's own, so its batch cannot matter."""
    return relaxation * _standardised(frames, (1, 2)) + (1 - relaxation) * _standardised(frames, 1)


def _standardised(values: Tensor, over: int | tuple[int, ...]) -> Tensor:
    centred = values - values.mean(over, keepdim=True)
    return centred * torch.rsqrt(centred.square().mean(over, keepdim=True) + 1e-5)


class ConvPair(nn.Module):
    """The weights of two 3×3 convolutions with batch norm."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, padding=(0, 1), bias=False)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, padding=(0, 1), bias=False)
        self.bn1, self.bn2 = nn.BatchNorm2d(outputs), nn.BatchNorm2d(outputs)
        for conv in (self.conv1, self.conv2):
            nn.init.xavier_uniform_(conv.weight)
