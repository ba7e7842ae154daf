"""CNN10 of PANNs (Kong et al., 2020), as Huang et al. use it."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional as F

from models.layers import BandNorm, ConvPair
from models.network import Network, Output
from models.settings import Cnn10Settings
from models.timeline import Whole


class Block(ConvPair):
    def forward(self, image: Tensor, timeline: Whole) -> Tensor:
        image = self.bn1(timeline.convolve(self.conv1, image)).relu_()
        image = self.bn2(timeline.convolve(self.conv2, image)).relu_()
        return F.avg_pool2d(image, 2)


class Cnn10(Network):
    def __init__(self, settings: Cnn10Settings, bands: int, window_frames: int, scenes: int):
        super().__init__(window_frames)
        self.settings, width = settings, settings.channels[-1]
        self.bn0 = BandNorm(bands, settings.rfn)
        self.blocks = nn.ModuleList(Block(*pair) for pair in pairwise((1, *settings.channels)))
        self.fc1, self.head = nn.Linear(width, width), nn.Linear(width, scenes)
        self.streaming = settings.rfn is None
        self._pooled_frames = 2 ** len(self.blocks)
        if self.streaming:
            # Each block looks two of its own steps ahead.
            self.stride_frames, self.lead_frames = self._pooled_frames, 2 * self._pooled_frames - 2

    def steps(self, frames: Tensor, timeline: Whole) -> Tensor:
        """Shaped (batch, time, channels)."""
        image = self.bn0(frames)
        for block in self.blocks:
            image = F.dropout(block(image, timeline), self.settings.block_dropout, self.training)
        return image.mean(3).mT

    def pool(self, steps: Tensor) -> Tensor:
        pooled = F.dropout(steps.amax(1) + steps.mean(1), self.settings.dropout, self.training)
        return self.fc1(pooled).relu()

    def embed(self, frames: Tensor, timeline: Whole) -> Tensor:
        kept = self.window_frames // self._pooled_frames
        return self.pool(timeline.window(self.steps(frames, timeline), kept))

    def decide(self, embedding: Tensor, city: Tensor | None, time: Tensor | None) -> Output:
        logits = self.head(embedding)
        return Output(embedding, logits, (logits,))
