"""A network's view of whole excerpts: 10 s windows, unaugmented."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional as F
from tqdm import tqdm

from models.network import Network
from train.batches import collate
from train.features import Excerpt

BATCH_FRAMES = 8192


@dataclass(frozen=True)
class Windows:
    embeddings: np.ndarray  # of unit length
    logits: np.ndarray
    owners: np.ndarray  # each window's excerpt


def group_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The mean row of each group; groups count from 0."""
    sums = np.zeros((groups.max() + 1, values.shape[1]))
    np.add.at(sums, groups, values)
    return sums / np.bincount(groups)[:, None]


@torch.no_grad()
def infer(network: Network, excerpts: Sequence[Excerpt], cities: Sequence[str]) -> Windows:
    network.eval()
    device = next(network.parameters()).device
    by_length: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for index, excerpt in enumerate(excerpts):
        own = by_length[min(excerpt.frames, network.window_frames)]
        own += [(index, offset) for offset in excerpt.window_offsets(network.window_frames)]
    batches = [
        (frames, own[at : at + size])
        for frames, own in by_length.items()
        for size in [max(1, BATCH_FRAMES // frames)]
        for at in range(0, len(own), size)
    ]
    embeddings, logits, owners = [], [], []
    for frames, members in tqdm(batches, "embedding", leave=False, delay=3, disable=None):
        crops = [(excerpts[index], offset) for index, offset in members]
        batch = collate(crops, frames, np.empty(0), cities).to(device)
        output = network(batch.frames, batch.city, batch.time)
        embeddings.append(F.normalize(output.embedding.float()).cpu())
        logits.append(output.logits.float().cpu())
        owners += [index for index, _ in members]
    return Windows(torch.cat(embeddings).numpy(), torch.cat(logits).numpy(), np.array(owners))


def excerpt_logits(
    network: Network, excerpts: Sequence[Excerpt], cities: Sequence[str]
) -> np.ndarray:
    windows = infer(network, excerpts, cities)
    return group_means(windows.logits, windows.owners)
