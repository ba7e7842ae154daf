"""Training on the labels alone."""

from pathlib import Path

from models.network import Network
from train.job import Job
from train.loop import Point
from train.losses import target_step


def lacks(job: Job) -> str | None:
    return None


def run(job: Job, network: Network, checkpoint: Path) -> list[Point]:
    settings = job.recipe.supervised
    assert settings
    pool = job.pool(settings, job.data.split.labelled)
    step = target_step(settings, job.augmenter(settings.augment))
    return job.fit(network, checkpoint, settings, [pool], step)
