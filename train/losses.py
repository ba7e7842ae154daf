"""The losses, and the step that every stage with fixed targets shares."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from train.augment import Augmenter
from train.batches import Batch
from train.loop import Step
from train.recipe import Stage


def target_step(settings: Stage, augmenter: Augmenter) -> Step:
    def step(model: nn.Module, batches: list[Batch]) -> dict[str, Tensor]:
        (batch,) = batches
        frames, targets = augmenter.with_mixup(batch.frames, batch.targets)
        experts = model(frames, batch.city, batch.time).experts
        losses = [target_loss(logits, targets, settings) for logits in experts]
        return {"loss": torch.stack(losses).mean()}

    return step


def target_loss(logits: Tensor, targets: Tensor, settings: Stage) -> Tensor:
    if settings.loss == "binary_cross_entropy":
        return F.binary_cross_entropy_with_logits(logits, targets)
    return F.cross_entropy(logits, targets, label_smoothing=settings.label_smoothing)


def consistency_loss(weak: Tensor, strong: Tensor, threshold: float) -> tuple[Tensor, Tensor]:
    """Huang et al., equation 2, from logits; and the share of pseudo-labels that it kept."""
    confidence, guesses = weak.detach().softmax(1).max(1)
    kept = (confidence >= threshold).float()
    return (kept * F.cross_entropy(strong, guesses, reduction="none")).mean(), kept.mean()
