"""How long the stages train, for a corpus of any size."""

from typing import get_args

from msgspec.structs import replace

from edge.errors import log
from train.data import Data
from train.recipe import Recipe, StageName


def lengthened(recipe: Recipe, data: Data) -> Recipe:
    """Past `corpus_hours`, steps grow with the corpus, so that its audio is heard as often."""
    excerpts = [*data.split.labelled, *data.split.unlabelled, *data.split.validation]
    frames = sum(e.frames for e in excerpts if e.clip.path not in data.foreign_files)
    hours = frames / recipe.frontend.frames(3600)
    if recipe.corpus_hours is None or hours <= recipe.corpus_hours:
        return recipe
    factor = hours / recipe.corpus_hours
    log.info(
        "For %.0f h of audio, stages take %.1f times their steps; --max-steps caps them.",
        hours, factor,
    )  # fmt: skip
    # Pretraining is mostly on other corpora.
    stages = {name: getattr(recipe, name) for name in get_args(StageName) if name != "pretrain"}
    longer = {
        name: replace(stage, steps=round(stage.steps * factor))
        for name, stage in stages.items()
        if stage and stage.steps
    }
    return replace(recipe, **longer)
