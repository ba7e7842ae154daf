"""The default network: two listeners to a spectrum's motion, and a linear map of its shape.

Motion (the log-mel minus its recent mean) is the same through any microphone. Shape tells places
apart well until the microphone changes, and a network that is given both leans on it. So the
parts are kept apart, and each is fitted to be right alone. A causal CNN hears events in the motion,
and a kernel regression its background; they err in different places. None hears the level.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from models.comodulation import BLOCK, Comodulation
from models.kernel import KernelRegression
from models.network import Network, Output
from models.settings import MotionSettings
from models.timeline import Whole

MEAN_SHARE = 0.2  # of the window: 2 s
HALVINGS = 3  # of time and bands, by the first layers
MOTION_SCALE_DB = 4.0
SHAPE_SIZE = 16
COSINE_SCALE = 12.0


class MotionNet(Network):
    def __init__(self, settings: MotionSettings, bands: int, window_frames: int, scenes: int):
        super().__init__(window_frames)
        self._step_frames = 2 ** min(HALVINGS, len(settings.channels))
        self.stride_frames = max(self._step_frames, BLOCK if settings.kernel_share else 1)
        self.convs, self.norms = nn.ModuleList(), nn.ModuleList()
        inputs, columns = 1, bands
        for index, outputs in enumerate(settings.channels):
            kernel, stride = (3, 3) if index else (4, 5), 2 if index < HALVINGS else 1
            padding = (0, kernel[1] // 2)
            self.convs.append(nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False))
            self.norms.append(nn.BatchNorm2d(outputs))
            inputs, columns = outputs, -(-columns // stride)
        self.across_bands = nn.Sequential(
            nn.Linear(inputs * columns, settings.width, bias=False),
            nn.BatchNorm1d(settings.width),
            nn.ReLU(),
        )
        self.motion = nn.Sequential(
            nn.BatchNorm1d(2 * settings.width),
            nn.Dropout(settings.dropout),
            nn.Linear(2 * settings.width, settings.embedding_size),
        )
        self.shape = nn.Sequential(nn.BatchNorm1d(bands), nn.Linear(bands, SHAPE_SIZE))
        self.head = nn.Linear(settings.embedding_size + SHAPE_SIZE, scenes, bias=False)
        self._sizes = [settings.embedding_size, SHAPE_SIZE]
        motion_share = 1 - settings.shape_share
        self._shares = [motion_share * (1 - settings.kernel_share), settings.shape_share]
        self._kernel_share = motion_share * settings.kernel_share
        self.comodulation = self.kernel = None
        if settings.kernel_share:
            self.comodulation = Comodulation(bands)
            self.kernel = KernelRegression(Comodulation.size, settings.kernel_centres, scenes)

    def embed(self, frames: Tensor, timeline: Whole) -> Tensor:
        image = ((frames - self._recent_mean(frames, timeline)) / MOTION_SCALE_DB)[:, None]
        for conv, norm in zip(self.convs, self.norms, strict=True):
            image = norm(timeline.convolve(conv, image, causal=True)).relu_()  # type: ignore[arg-type]
        steps = image.permute(0, 2, 3, 1).flatten(2).flatten(0, 1)
        steps = self.across_bands(steps).unflatten(0, (frames.shape[0], -1))
        spectra = F.avg_pool1d(frames.mT, self._step_frames).mT
        kept = self.window_frames // self._step_frames
        steps, spectrum = timeline.window(steps, kept), timeline.window(spectra, kept).mean(1)
        mean = steps.mean(1)
        swing = steps - mean[:, None]
        parts = (
            self.motion(torch.cat([mean, ((swing * swing).mean(1) + 1e-4).sqrt()], 1)),
            self.shape(spectrum - spectrum.mean(1, keepdim=True)),
        )
        descended = self._joined(parts)
        if not (self.kernel and self.comodulation):
            return descended
        if self.training:  # no gradient passes through it, and crops are too short for it
            return F.pad(descended, (0, len(self.kernel.weights)))
        with torch.autocast(frames.device.type, enabled=False):  # 16 bits would lose the logarithm
            statistics, heard = self.comodulation(frames, timeline, kept * self._step_frames)
            scores = self.kernel(statistics)
        trust = (heard / self.kernel.frames).clamp(max=1).sqrt()  # less at the start of a stream
        return torch.cat([descended, scores * trust * self._kernel_share**0.5], 1)

    def decide(self, embedding: Tensor, city: Tensor | None, time: Tensor | None) -> Output:
        """A cosine head, so that training shapes the very space that the memory searches."""
        directions = COSINE_SCALE * self.scene_directions()
        size = sum(self._sizes)
        parts = (whole[:, :size].split(self._sizes, 1) for whole in (embedding, directions))
        experts = tuple(
            own @ rows.T / share for own, rows, share in zip(*parts, self._shares, strict=True)
        )
        return Output(embedding, embedding @ directions.T, experts)

    def scene_directions(self) -> Tensor:
        descended = self._joined(self.head.weight.split(self._sizes, 1))
        if not self.kernel:
            return descended
        own_axes = torch.eye(len(descended), device=descended.device)
        return torch.cat([descended, own_axes * self._kernel_share**0.5], 1)

    def _joined(self, parts: Sequence[Tensor]) -> Tensor:
        """Unit vectors, in which each part has its share of any cosine."""
        scaled = zip(parts, self._shares, strict=True)
        return torch.cat([F.normalize(part) * share**0.5 for part, share in scaled], 1)

    def _recent_mean(self, frames: Tensor, timeline: Whole) -> Tensor:
        """Over the last 2 s, or over what there is: an extra band of ones counts the frames."""
        span = round(MEAN_SHARE * self.window_frames)
        totals = timeline.with_past(F.pad(frames, (0, 1), value=1.0), span).cumsum(1)
        sums = totals[:, span:] - totals[:, :-span]
        return sums[:, :, :-1] / sums[:, :, -1:]
