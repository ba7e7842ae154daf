"""Solves a network's kernel regression on augmented windows, in closed form."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from models.kernel import COMPONENTS, KernelRegression, nearness
from models.motion import MotionNet
from models.network import Network
from models.timeline import Whole
from train.augment import Augmenter
from train.batches import StepBatches
from train.loop import Task

COPIES = 6  # augmented windows for each window of audio
MIN_WINDOWS, MAX_WINDOWS = 256, 20_000
WHITENING = 0.4  # 0 leaves the components their variances, and 1 makes them equal
SPREAD = 0.6  # the points' total variance, in squared widths of the kernel
RIDGE = 5e-5


@torch.no_grad()
def solve_kernel(network: Network, task: Task, augmenter: Augmenter, device: torch.device) -> None:
    """On the task's first pool, which has targets. A network without a kernel is left alone."""
    if not (isinstance(network, MotionNet) and network.kernel and network.comodulation):
        return
    network.to(device)
    pool = task.pools[0]
    lengths = np.array([excerpt.frames for excerpt in pool.excerpts])
    # Weighed by length, so that a few short clips do not shorten every window.
    typical = np.quantile(lengths, 0.5, weights=lengths, method="inverted_cdf")
    frames = min(network.window_frames, int(typical))
    windows = min(COPIES * lengths.sum() // frames, task.stage_steps * pool.batch_size, MAX_WINDOWS)
    batches = StepBatches([pool], frames, [], task.seed)
    torch.manual_seed(task.seed)
    statistics, targets = [], []
    steps = range(-(-max(windows, MIN_WINDOWS) // pool.batch_size))
    for step in tqdm(steps, "kernel", leave=False, delay=3, disable=None):
        batch = batches[step][0].to(device)
        statistics.append(network.comodulation(augmenter.heard(batch.frames), Whole(), frames)[0])
        targets.append(batch.targets)
    regress(network.kernel, torch.cat(statistics), torch.cat(targets))
    network.kernel.frames.fill_(frames)


def regress(kernel: KernelRegression, statistics: Tensor, targets: Tensor) -> None:
    """Principal components, then ridge regression on the first points as centres (Nyström)."""
    variances, directions = torch.linalg.eigh(statistics.T.double().cov())
    variances = variances[-COMPONENTS:].clamp(min=1e-6)
    scales = variances ** (-WHITENING / 2)
    scales *= (SPREAD / (variances * scales**2).sum()).sqrt()
    kernel.origin.copy_(statistics.mean(0))
    kernel.projection.copy_((directions[:, -COMPONENTS:] * scales).T)
    points = kernel.project(statistics).double()
    wanted = len(kernel.centres)
    centres = points[:wanted]
    near = nearness(points, centres)
    # The diagonal term keeps the weights small enough for float32 when centres coincide.
    penalty = nearness(centres, centres) + 1e-3 * torch.eye(len(centres), device=points.device)
    weights = torch.linalg.solve(
        near.T @ near + RIDGE * len(points) * penalty,
        near.T @ (targets - targets.mean(0)).double(),
    )
    unused = wanted - len(centres)
    kernel.centres.copy_(F.pad(centres, (0, 0, 0, unused)))
    kernel.weights.copy_(F.pad(weights.T, (0, unused)))
