"""The default network: a few tiny causal CNNs that are each trained to be right alone.

A spectrum tells places apart well, until the microphone changes. Its motion (the log-mel minus
its recent mean) is the same through any microphone. One network given both leans on the spectrum,
so some experts are given only the motion.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from models.network import Network, Output
from models.settings import ExpertsSettings
from models.timeline import Whole

MEAN_SHARE = 0.2  # of the window: 2 s
HALVINGS = 3  # of time and bands, by the first layers
MOTION_SCALE_DB, SPECTRUM_CENTRE_DB, SPECTRUM_SCALE_DB = 4.0, -30.0, 15.0
COSINE_SCALE = 12.0


class Expert(nn.Module):
    def __init__(self, inputs: int, settings: ExpertsSettings, bands: int) -> None:
        super().__init__()
        self.convs, self.norms = nn.ModuleList(), nn.ModuleList()
        for index, outputs in enumerate(settings.channels):
            kernel, stride = (3, 3) if index else (4, 5), 2 if index < HALVINGS else 1
            self.convs.append(
                nn.Conv2d(inputs, outputs, kernel, stride, (0, kernel[1] // 2), bias=False)
            )
            self.norms.append(nn.BatchNorm2d(outputs))
            inputs, bands = outputs, -(-bands // stride)
        self.width = inputs * bands
        self.project = nn.Sequential(
            nn.BatchNorm1d(2 * self.width),
            nn.Dropout(settings.dropout),
            nn.Linear(2 * self.width, settings.embedding_size),
        )

    def steps(self, image: Tensor, timeline: Whole) -> Tensor:
        for conv, norm in zip(self.convs, self.norms, strict=True):
            image = norm(timeline.convolve(conv, image, causal=True)).relu_()
        return image.permute(0, 2, 3, 1).flatten(2)


class Experts(Network):
    def __init__(self, settings: ExpertsSettings, bands: int, window_frames: int, scenes: int):
        super().__init__(window_frames)
        self._views = settings.experts
        self.stride_frames = 2 ** min(HALVINGS, len(settings.channels))
        self.experts = nn.ModuleList(
            Expert(1 if view == "motion" else 2, settings, bands) for view in settings.experts
        )
        self.head = nn.Linear(len(self.experts) * settings.embedding_size, scenes, bias=False)

    def embed(self, frames: Tensor, timeline: Whole) -> Tensor:
        motion = (frames - self._recent_mean(frames, timeline)) / MOTION_SCALE_DB
        spectrum = (frames - SPECTRUM_CENTRE_DB) / SPECTRUM_SCALE_DB
        images = {"motion": motion[:, None], "full": torch.stack([motion, spectrum], 1)}
        experts: list[Expert] = list(self.experts)  # type: ignore[arg-type]
        steps = [e.steps(images[v], timeline) for e, v in zip(experts, self._views, strict=True)]
        window = timeline.window(torch.cat(steps, 2), self.window_frames // self.stride_frames)
        mean = window.mean(1, keepdim=True)
        deviation = ((window - mean).square().mean(1, keepdim=True) + 1e-4).sqrt()
        pooled = torch.cat([mean, deviation], 1).chunk(len(experts), 2)
        parts = [e.project(own.flatten(1)) for e, own in zip(experts, pooled, strict=True)]
        return F.normalize(torch.stack(parts, 1), dim=2).flatten(1)

    def decide(self, embedding: Tensor, city: Tensor | None, time: Tensor | None) -> Output:
        """A cosine head, so that training shapes the very space that the memory searches."""
        directions = F.normalize(self.head.weight.unflatten(1, (len(self.experts), -1)), dim=2)
        parts = embedding.unflatten(1, (len(self.experts), -1))
        logits = COSINE_SCALE * parts.transpose(0, 1) @ directions.permute(1, 2, 0)
        return Output(embedding, logits.mean(0), logits.unbind(0))

    def _recent_mean(self, frames: Tensor, timeline: Whole) -> Tensor:
        """Over the last 2 s, or over what there is: an extra band of ones counts the frames."""
        span = round(MEAN_SHARE * self.window_frames)
        totals = timeline.with_past(F.pad(frames, (0, 1), value=1.0), span).cumsum(1)
        sums = totals[:, span:] - totals[:, :-span]
        return sums[:, :, :-1] / sums[:, :, -1:]
