"""Random crops. A batch depends only on its seed and step, so a resumed run sees the same ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from edge.situation import city_index, time_features
from train.features import Excerpt


class Batch(NamedTuple):
    frames: Tensor
    city: Tensor
    time: Tensor
    targets: Tensor  # a distribution over scenes; zero when unlabelled

    def to(self, device: torch.device) -> "Batch":
        frames, *rest = (part.to(device, non_blocking=True) for part in self)
        return Batch(frames.float(), *rest)


@dataclass(frozen=True)
class Pool:
    """Excerpts to draw from."""

    excerpts: Sequence[Excerpt]
    targets: np.ndarray
    batch_size: int
    balanced: bool  # every batch holds the scenes in equal numbers, as far as its size allows
    weights: np.ndarray | None = None  # relative chances; within a scene if balanced


class Sampler:
    def __init__(self, pool: Pool) -> None:
        weights = np.ones(len(pool.excerpts)) if pool.weights is None else pool.weights
        groups = pool.targets.argmax(1) if pool.balanced else np.zeros(len(weights), int)
        self._members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
        self._bounds = [np.cumsum(weights[members]) for members in self._members]

    def draw(self, count: int, random: np.random.Generator) -> list[int]:
        groups = np.resize(random.permutation(len(self._members)), count)
        return [
            int(
                self._members[group][self._bounds[group].searchsorted(at * self._bounds[group][-1])]
            )
            for group, at in zip(groups, random.random(count), strict=True)
        ]


def collate(
    crops: Sequence[tuple[Excerpt, int]], frames: int, targets: np.ndarray, cities: Sequence[str]
) -> Batch:
    clips = [excerpt.clip for excerpt, _ in crops]
    return Batch(
        torch.from_numpy(np.stack([excerpt.read(offset, frames) for excerpt, offset in crops])),
        torch.tensor([city_index(clip.location, cities) for clip in clips]),
        torch.from_numpy(np.stack([time_features(clip.record_time) for clip in clips])),
        torch.from_numpy(targets).float(),
    )


class StepBatches(Dataset[list[Batch]]):
    """Item `step` is one batch from each pool: this process's part of it."""

    def __init__(
        self,
        pools: Sequence[Pool],
        crop_frames: int,
        cities: Sequence[str],
        seed: int,
        process: int = 0,
        processes: int = 1,
    ) -> None:
        self._pools = [(pool, Sampler(pool)) for pool in pools]
        self._crop_frames, self._cities, self._seed = crop_frames, cities, seed
        self._process, self._processes = process, processes

    def __getitem__(self, step: int) -> list[Batch]:
        random = np.random.default_rng([self._seed, step, self._process])
        return [self._batch(pool, sampler, random) for pool, sampler in self._pools]

    def _batch(self, pool: Pool, sampler: Sampler, random: np.random.Generator) -> Batch:
        chosen = sampler.draw(max(2, pool.batch_size // self._processes), random)
        excerpts = [pool.excerpts[index] for index in chosen]
        offsets = random.integers([max(0, e.frames - self._crop_frames) + 1 for e in excerpts])
        crops = list(zip(excerpts, offsets.tolist(), strict=True))
        return collate(crops, self._crop_frames, pool.targets[chosen], self._cities)
