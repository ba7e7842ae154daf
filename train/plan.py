"""Which stages will run, each under a key that changes when anything it depends on does."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
from torch import Tensor

from edge.errors import HearsceneError, log
from train.features import Excerpt
from train.job import Job
from train.recipe import augments_of
from train.stages import STAGES
from train.transplant import Donor

VERSION = 1  # raise it when the same recipe would train other weights


@dataclass(frozen=True)
class PlannedStage:
    name: str
    key: str
    job: Job

    @property
    def title(self) -> str:
        return f"refit-{self.name}" if self.job.refitting else self.name


def plan(job: Job, donor: Donor | None) -> list[PlannedStage]:
    recipe, data = job.recipe, job.data
    key = digest(
        VERSION, recipe.seed, recipe.network, recipe.frontend, data.labels, data.cities,
        job.max_steps, job.accelerator.num_processes, donor and _weights(donor.weights),
    )  # fmt: skip
    names = _runnable(job)
    if not names:
        raise HearsceneError("no stage of the recipe has data to train on")
    stages = _chain(key, names, job)
    if not data.split.validation:
        return stages
    refit = replace(job, data=data.with_all_labels(recipe), refitting=True)
    repeated = [name for name in names if name != "pretrain"] or names
    return stages + _chain(digest(stages[-1].key, recipe.refit), repeated, refit)


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()[:16]


def _runnable(job: Job) -> list[str]:
    names: list[str] = []
    for name in job.recipe.stages:
        if cause := STAGES[name].lacks(job):
            log.info("%s is skipped: %s.", name, cause)
            if (
                name == "fixmatch"
                and job.recipe.supervised
                and "supervised" not in job.recipe.stages
            ):
                names.append("supervised")  # what is left of FixMatch without unlabelled audio
        else:
            names.append(name)
    return names


def _chain(key: str, names: list[str], job: Job) -> list[PlannedStage]:
    split, stages = job.data.split, []
    key = digest(key, _audio(split.labelled), _audio(split.validation))
    for name in names:
        settings = getattr(job.recipe, name)
        augments = [job.recipe.augment[augment] for augment in augments_of(settings)]
        inputs: list[object] = [None if job.responses is None else job.responses.tolist()]
        if name == "pretrain":
            inputs += map(_audio, job.data.pretraining)
        elif name != "supervised":
            inputs += [_audio(split.unlabelled), sorted(map(str, job.data.foreign_files))]
        if name == "distil":
            inputs += [teacher.record.key for teacher in job.teachers]
        key = digest(key, name, settings, augments, inputs)
        stages.append(PlannedStage(name, key, job))
    return stages


def _audio(excerpts: Iterable[Excerpt]) -> str:
    """A cache file's name already stands for its audio's path, size and time of change."""
    rows = (
        (Path(e.file).name, e.first, e.frames, c.label, c.recording, c.location, c.record_time)
        for e in excerpts
        for c in [e.clip]
    )
    return digest(*rows)


def _weights(weights: Mapping[str, Tensor]) -> str:
    return digest({name: value.float().numpy().tobytes() for name, value in weights.items()})
