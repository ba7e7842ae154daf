"""What every network offers to training and export."""

from typing import NamedTuple

from torch import Tensor, nn

from models.timeline import Whole


class Output(NamedTuple):
    embedding: Tensor
    logits: Tensor
    # The logits that losses apply to: those of each part that must be right on its own.
    experts: tuple[Tensor, ...]


class Network(nn.Module):
    streaming = True  # False where a layer needs statistics of the whole window
    stride_frames = 1
    lead_frames = 0
    uses_situation = False

    def __init__(self, window_frames: int) -> None:
        super().__init__()
        self.window_frames = window_frames

    def forward(
        self,
        frames: Tensor,
        city: Tensor | None = None,
        time: Tensor | None = None,
        timeline: Whole | None = None,
    ) -> Output:
        """`frames` is log-mel in dB, shaped (batch, time, bands)."""
        timeline = timeline or Whole()
        if not self.streaming:
            frames, timeline = timeline.window(frames, self.window_frames), Whole()
        return self.decide(self.embed(frames, timeline), city, time)

    def embed(self, frames: Tensor, timeline: Whole) -> Tensor:
        raise NotImplementedError

    def decide(self, embedding: Tensor, city: Tensor | None, time: Tensor | None) -> Output:
        """The last layer is called `head`, with one row per scene."""
        raise NotImplementedError

    def scene_directions(self) -> Tensor | None:
        """Each scene's ideal embedding, where the head is a cosine to one."""
        return None
