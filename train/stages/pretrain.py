"""Pretraining on several corpora under merged labels (Huang et al., section 3.2)."""

from pathlib import Path

import numpy as np

from edge.labels import label_key
from models.build import build_network
from models.network import Network
from train.batches import Pool
from train.corpora import merged_label
from train.job import Job
from train.loop import Point
from train.losses import target_step
from train.transplant import Donor, transplant


def lacks(job: Job) -> str | None:
    return None if job.data.pretraining else "no --pretrain corpus was given"


def merged_pool(job: Job) -> tuple[Pool, list[str]]:
    """Scenes are drawn equally; within one, a target clip weighs `target_weight` others."""
    settings, corpora = job.recipe.pretrain, [job.data.split.labelled, *job.data.pretraining]
    assert settings
    excerpts = [excerpt for corpus in corpora for excerpt in corpus]
    names = {label: _merged(label) for label in {str(excerpt.clip.label) for excerpt in excerpts}}
    labels, scenes = np.unique([names[str(e.clip.label)] for e in excerpts], return_inverse=True)
    weights = np.ones(len(excerpts))
    weights[: len(corpora[0])] = settings.target_weight
    targets = np.eye(len(labels), dtype=np.float32)[scenes]
    return Pool(excerpts, targets, settings.batch_size, settings.balanced, weights), labels.tolist()


def run(job: Job, network: Network, checkpoint: Path) -> list[Point]:
    recipe, cities = job.recipe, job.data.cities
    assert recipe.pretrain
    pool, labels = merged_pool(job)
    own_labels = [_merged(label) for label in job.data.labels]
    wide = build_network(recipe.network, recipe.frontend, len(labels), len(cities))
    transplant(Donor(network.state_dict(), own_labels, cities), wide, labels, cities)
    step = target_step(recipe.pretrain, job.augmenter(recipe.pretrain.augment))
    curve = job.fit(wide, checkpoint, recipe.pretrain, [pool], step, validate=False)
    transplant(Donor(wide.state_dict(), labels, cities), network, own_labels, cities)
    return curve


def _merged(label: str) -> str:
    return label_key(merged_label(label))
