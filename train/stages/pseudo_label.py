"""Training on the labels and on the network's own guesses for the unlabelled audio."""

from itertools import compress
from pathlib import Path

import numpy as np
import torch
from accelerate.utils import broadcast

from models.network import Network
from train.data import one_hot
from train.guessing import guess
from train.inference import excerpt_logits
from train.job import Job
from train.loop import Point
from train.losses import target_step
from train.stages.fixmatch import lacks

__all__ = ["lacks", "run"]


def run(job: Job, network: Network, checkpoint: Path) -> list[Point]:
    settings, data = job.recipe.pseudo_label, job.data
    assert settings
    labelled, unlabelled = data.split.labelled, data.split.unlabelled
    truth = one_hot(labelled, data.labels)
    step = target_step(settings, job.augmenter(settings.augment))
    foreign = np.array([excerpt.clip.path in data.foreign_files for excerpt in unlabelled])
    thresholds = np.maximum(settings.threshold, foreign * settings.foreign_threshold)
    curve: list[Point] = []
    for number in range(1, settings.rounds + 1):
        logits = torch.from_numpy(excerpt_logits(network, unlabelled, data.cities))
        # Processes that rounded differently would keep other excerpts, and fall out of step.
        guesses = guess(broadcast(logits.to(job.accelerator.device)).cpu().numpy(), data, settings)
        kept = guesses.max(1) >= thresholds
        guesses = np.eye(len(data.labels))[guesses.argmax(1)]
        excerpts = [*labelled, *compress(unlabelled, kept)]
        pool = job.pool(settings, excerpts, np.concatenate([truth, guesses[kept]]))
        own = checkpoint.with_stem(f"{checkpoint.stem}-{number}")
        done = curve[-1]["step"] if curve else 0
        for point in job.fit(network, own, settings, [pool], step, (number, settings.rounds)):
            curve.append(point | {"step": done + point["step"], "kept": float(kept.mean())})
    return curve
