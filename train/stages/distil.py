"""Distillation from finished runs, over labelled and unlabelled audio."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from edge.errors import HearsceneError
from edge.labels import label_key
from edge.manifest import Clip, overlap
from edge.memory import softmax
from models.network import Network
from train.data import Data, one_hot
from train.features import Excerpt, load_excerpts
from train.inference import excerpt_logits
from train.job import Job
from train.loop import Point
from train.losses import target_step
from train.run import Run


def lacks(job: Job) -> str | None:
    return None if job.teachers else "no --teacher was given"


def check_teacher(teacher: Run, data: Data) -> None:
    known = {label_key(label) for label in teacher.record.labels}
    if missing := [label for label in data.labels if label_key(label) not in known]:
        raise HearsceneError(f"{teacher.folder}: cannot teach {', '.join(missing)}: it lacks them")
    if leaked := overlap(teacher.heard(validated=True), data.split.held_clips()):
        raise HearsceneError(
            f"{teacher.folder}: was trained on {len(leaked)} of this run's validation recordings, "
            "so the student's confidence could not be trusted. Train it on the same labelled "
            "corpus with the same validation_share, and keep that audio out of its --init and "
            "--pretrain."
        )


def run(job: Job, network: Network, checkpoint: Path) -> list[Point]:
    settings, split = job.recipe.distil, job.data.split
    assert settings
    excerpts = [*split.labelled, *split.unlabelled]
    opinions = [_logits(job, teacher, excerpts) for teacher in job.teachers]
    taught = softmax(np.mean(opinions, axis=0) / settings.temperature)
    truth = settings.label_weight * one_hot(excerpts, job.data.labels)
    pool = job.pool(settings, excerpts, truth + (1 - truth.sum(1, keepdims=True)) * taught)
    step = target_step(settings, job.augmenter(settings.augment))
    return job.fit(network, checkpoint, settings, [pool], step)


def _logits(job: Job, teacher: Run, excerpts: Sequence[Excerpt]) -> np.ndarray:
    """The teacher hears the same stretches through its own front end."""
    record, frontend = teacher.record, teacher.record.recipe.frontend
    theirs: dict[Clip, list[Excerpt]] = defaultdict(list)
    for excerpt in load_excerpts(list(dict.fromkeys(e.clip for e in excerpts)), frontend):
        theirs[excerpt.clip].append(excerpt)
    ratio = frontend.frames(1000) / job.recipe.frontend.frames(1000)
    same = [_stretch(theirs[e.clip][-1], e.first * ratio, e.frames * ratio) for e in excerpts]
    network = teacher.network(validated=not job.refitting).to(job.accelerator.device)
    keys = [label_key(label) for label in record.labels]
    columns = [keys.index(label_key(label)) for label in job.data.labels]
    return excerpt_logits(network, same, record.cities)[:, columns]


def _stretch(last: Excerpt, first: float, frames: float) -> Excerpt:
    count = min(round(frames), last.first + last.frames)
    start = min(round(first), last.first + last.frames - count)
    return Excerpt(last.clip, last.file, last.bands, start, count)
