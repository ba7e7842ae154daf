"""FixMatch (Huang et al., section 3.3.1)."""

from pathlib import Path

import torch
from torch import Tensor, nn

from models.network import Network
from train.batches import Batch, Pool
from train.data import one_hot
from train.job import Job
from train.loop import Point
from train.losses import consistency_loss, target_loss
from train.recipe import FixMatch


def lacks(job: Job) -> str | None:
    return None if job.data.split.unlabelled else "there is no unlabelled audio"


def fixmatch_loss(
    labelled: Tensor, targets: Tensor, weak: Tensor, strong: Tensor, settings: FixMatch
) -> tuple[Tensor, Tensor]:
    """Equation 3, from logits; and the share of pseudo-labels kept."""
    consistency, kept = consistency_loss(weak, strong, settings.threshold)
    return target_loss(labelled, targets, settings) + settings.unlabelled_weight * consistency, kept


def run(job: Job, network: Network, checkpoint: Path) -> list[Point]:
    settings, unlabelled = job.recipe.fixmatch, job.data.split.unlabelled
    assert settings
    weak, strong = job.augmenter(settings.augment), job.augmenter(settings.strong_augment)

    def step(model: nn.Module, batches: list[Batch]) -> dict[str, Tensor]:
        known, unknown = batches
        with torch.no_grad():
            guesses = network(weak(unknown.frames), unknown.city, unknown.time).logits
        frames, targets = weak.with_mixup(known.frames, known.targets)
        experts = model(
            torch.cat([frames, strong(unknown.frames)]),
            torch.cat([known.city, unknown.city]),
            torch.cat([known.time, unknown.time]),
        ).experts
        losses, kept = zip(
            *(
                fixmatch_loss(own[: len(frames)], targets, guesses, own[len(frames) :], settings)
                for own in experts
            ),
            strict=True,
        )
        return {"loss": torch.stack(losses).mean(), "kept": kept[0]}

    pools = [
        job.pool(settings, job.data.split.labelled),
        Pool(
            unlabelled, one_hot(unlabelled, job.data.labels), settings.unlabelled_batch_size, False
        ),
    ]
    return job.fit(network, checkpoint, settings, pools, step)
