"""SE-Trans (Bai et al.), with Tyagi's RFN and fusion of city and time."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from edge.situation import TIME_FEATURES, UNKNOWN_CITY
from models.layers import BandNorm, ConvPair
from models.network import Network, Output
from models.settings import SeTransSettings
from models.timeline import Whole

STEPS = 16
SE_REDUCTION = 16


class Excitation(nn.Module):
    """Squeeze and excitation: one positive gate per channel."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = max(1, channels // SE_REDUCTION)
        self.fc = nn.Sequential(
            nn.Linear(channels, hidden, bias=False),
            nn.ReLU(),
            nn.Linear(hidden, channels, bias=False),
            nn.Sigmoid(),
        )

    def forward(self, image: Tensor) -> Tensor:
        return self.fc(image.mean((2, 3)))[:, :, None, None]


class Block(ConvPair):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.se1, self.se2 = Excitation(outputs), Excitation(outputs)

    def forward(self, image: Tensor, timeline: Whole) -> Tensor:
        image = self.bn1(timeline.convolve(self.conv1, image))
        image = (image * self.se1(image)).relu_()
        image = self.bn2(timeline.convolve(self.conv2, image))
        # A positive gate commutes with ReLU and pooling, and is cheaper after them.
        return self.se2(image) * F.avg_pool2d(image.relu_(), 2)


class Fusion(nn.Module):
    def __init__(self, settings: SeTransSettings, cities: int) -> None:
        super().__init__()
        width, extra = settings.channels[-1], settings.situation_size
        self.hidden_share = settings.situation_dropout
        self.city = nn.Embedding(1 + cities, extra)
        self.time = nn.Linear(TIME_FEATURES, extra)
        self.mix = nn.Linear(width + 2 * extra, width)

    def forward(self, audio: Tensor, city: Tensor, time: Tensor) -> Tensor:
        if self.training:  # hiding them is what trains the `unknown` entries
            hide_city, hide_time = torch.rand(2, len(city), device=city.device) < self.hidden_share
            city, time = city.masked_fill(hide_city, UNKNOWN_CITY), time * ~hide_time[:, None]
        return self.mix(torch.cat([audio, self.city(city), self.time(time).relu()], 1)).relu()


class SeTrans(Network):
    streaming = False

    def __init__(
        self, settings: SeTransSettings, bands: int, window_frames: int, scenes: int, cities: int
    ) -> None:
        super().__init__(window_frames)
        width = settings.channels[-1]
        self.bn0 = BandNorm(bands, settings.rfn)
        self.blocks = nn.ModuleList(Block(*pair) for pair in pairwise((1, *settings.channels)))
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width, settings.heads, settings.feedforward, settings.dropout
            )
            for _ in range(settings.layers)
        )
        self.uses_situation = settings.situation_size > 0
        self.fusion = Fusion(settings, cities) if self.uses_situation else None
        self.head = nn.Linear(width, scenes)

    def embed(self, frames: Tensor, timeline: Whole) -> Tensor:
        image = self.bn0(frames)
        for block in self.blocks:
            image = block(image, timeline)
        steps = adaptive_pool(image.mean(3).mT, STEPS).transpose(0, 1)
        for layer in self.layers:
            steps = layer(steps)
        return steps.amax(0)

    def decide(self, embedding: Tensor, city: Tensor | None, time: Tensor | None) -> Output:
        # The embedding stays audio only: a fused one would retrieve by city.
        logits = self.head(self.fusion(embedding, city, time) if self.fusion else embedding)
        return Output(embedding, logits, (logits,))


def adaptive_pool(sequence: Tensor, steps: int) -> Tensor:
    """Adaptive average pooling over time as a matrix product, which exports at any length."""
    length = sequence.shape[1]
    source = torch.arange(length, device=sequence.device) * steps
    target = torch.arange(steps, device=sequence.device)[:, None] * length
    overlaps = ((source + steps > target) & (source < target + length)).to(sequence.dtype)
    return overlaps / overlaps.sum(1, keepdim=True) @ sequence
