"""How groups of bands rise and fall together over a window, at several rates. Nothing is learnt."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from models.timeline import Whole

GROUPS = 12
GROUP_SPACING = 1.2  # a power: groups are narrower at the low end, where engines differ
LAGS = 12  # frames
BLOCK = 4  # frames side by side: one wide product is far faster than one for each lag
REACH = LAGS // BLOCK  # in blocks
RATES = 6  # evenly up to half the frame rate
OCTAVES = 10  # of eigenvalues that the logarithm tells apart
FLOOR = 1.0  # dB², so that a constant signal has a logarithm


class Comodulation(nn.Module):
    """The matrix logarithm of the groups' covariance at each rate of change.

    Neither gain nor a microphone's colour changes it. After the logarithm, plain distance suits
    covariances, and one loud event no longer hides the quiet background.
    """

    size = RATES * GROUPS * (GROUPS + 1) // 2
    grouping: Tensor
    to_rates: Tensor
    identity: Tensor
    triangle: Tensor

    def __init__(self, bands: int) -> None:
        super().__init__()
        rows, columns = torch.triu_indices(GROUPS, GROUPS)
        tables = {
            "grouping": _grouping(bands),
            "to_rates": _lags_to_rates(),
            "identity": torch.eye(GROUPS),
            "triangle": ((torch.arange(RATES)[:, None] * GROUPS + rows) * GROUPS + columns).ravel(),
        }
        for name, table in tables.items():
            self.register_buffer(name, table, persistent=False)

    def forward(self, frames: Tensor, timeline: Whole, window_frames: int) -> tuple[Tensor, int]:
        """The statistics, and how many frames they are of."""
        levels = timeline.blocks(frames @ self.grouping, BLOCK)
        levels = timeline.window(levels, window_frames // BLOCK)
        swing = levels - levels.mean(1, keepdim=True)
        clips, heard = len(swing), swing.shape[1] * BLOCK
        padded = torch.cat([swing, swing.new_zeros(clips, REACH + 1, BLOCK * GROUPS)], 1)
        earlier = swing.mT
        products = [earlier @ padded[:, ahead : ahead - REACH - 1] for ahead in range(REACH + 1)]
        pairs = torch.cat(products, 1).view(clips, -1, GROUPS, BLOCK, GROUPS).transpose(2, 3)
        halves = self.to_rates @ pairs.reshape(clips, -1, GROUPS**2) / heard
        halves = halves.view(clips, RATES, GROUPS, GROUPS)
        logarithms = matrix_log(halves + halves.mT, self.identity)
        return logarithms.flatten(1).index_select(1, self.triangle), heard


def matrix_log(matrices: Tensor, identity: Tensor) -> Tensor:
    """Up to a constant, for positive semi-definite matrices, in products alone: ONNX has no `eigh`.

    (1 - x)^(2^k) is near one until 2^k reaches 1/x, so its sum over k counts x's octaves below one.
    """
    trace = (matrices * identity).sum((-2, -1), keepdim=True) + FLOOR
    octaves = power = identity - matrices / trace
    for _ in range(OCTAVES - 1):
        power = power @ power
        octaves = octaves + power
    return trace.log() * identity - math.log(2) * octaves


def _grouping(bands: int) -> Tensor:
    """Overlapping triangles, shaped (bands, groups), each of which sums to one."""
    centres = (bands - 1) * np.linspace(0, 1, GROUPS) ** GROUP_SPACING
    triangles = np.array([np.interp(range(bands), centres, peak) for peak in np.eye(GROUPS)])
    return F.normalize(torch.tensor(triangles.T, dtype=torch.float32), p=1, dim=0)


def _lags_to_rates() -> Tensor:
    """Blackman and Tukey's estimate. Its taper is an autocorrelation, so no power is negative."""
    arch = np.sin(np.pi * np.arange(1, LAGS + 1) / (LAGS + 1))
    taper = np.correlate(arch, arch, "full")[LAGS - 1 :] / (arch @ arch)
    taper[0] /= 2  # the transpose brings the other half, and the negative lags
    ahead, first, second = np.indices((REACH + 1, BLOCK, BLOCK)).reshape(3, -1)
    lags = ahead * BLOCK + second - first
    rates = np.pi * (np.arange(RATES) + 0.5) / RATES
    weights = np.interp(lags, range(LAGS), taper, left=0, right=0) * np.cos(np.outer(rates, lags))
    return torch.tensor(weights, dtype=torch.float32)
