"""From a network's logits to better pseudo-labels than it gives clip by clip."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from edge.memory import softmax
from train.data import Data, one_hot
from train.features import Excerpt
from train.inference import group_means
from train.recipe import PseudoLabel

AGREEING_EXCERPTS = 10  # at most 5 minutes: a day-long recording does not stay in one scene
ALIGNMENT_PASSES = 50
MIN_GROUPS_PER_SCENE = 3  # a few recordings are no sample of all the scenes
MAX_BIAS = 1.5  # alignment settles doubts; it must not overrule a confident guess


def guess(logits: np.ndarray, data: Data, settings: PseudoLabel) -> np.ndarray:
    """A distribution over scenes for each unlabelled excerpt."""
    excerpts = data.split.unlabelled
    groups = neighbourhoods(excerpts)
    if settings.agree_within_recording:
        logits = group_means(logits, groups)[groups]
    own = np.array([excerpt.clip.path not in data.foreign_files for excerpt in excerpts])
    if settings.alignment and len(set(groups[own])) >= MIN_GROUPS_PER_SCENE * len(data.labels):
        prior = one_hot(data.split.labelled, data.labels).mean(0)
        bias = alignment_bias(logits[own], prior)
        bias = (bias - np.median(bias)).clip(-MAX_BIAS, MAX_BIAS)
        logits = logits + own[:, None] * settings.alignment * bias
    return softmax(logits)


def neighbourhoods(excerpts: Sequence[Excerpt]) -> np.ndarray:
    """A group number for each excerpt, shared with its neighbours in the same recording."""
    seen: Counter[str | None] = Counter()
    numbers: dict[tuple[str | None, int], int] = {}
    groups = np.empty(len(excerpts), int)
    places = [(str(e.clip.path), e.clip.start or 0, e.first) for e in excerpts]
    for index in sorted(range(len(excerpts)), key=places.__getitem__):
        recording = excerpts[index].clip.recording
        key = (recording, seen[recording] // AGREEING_EXCERPTS)
        groups[index] = numbers.setdefault(key, len(numbers))
        seen[recording] += 1
    return groups


def alignment_bias(logits: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """What to add to each scene's logit so that the mean guess is `prior` (Sinkhorn's method)."""
    bias = np.zeros(len(prior))
    for _ in range(ALIGNMENT_PASSES):
        bias += np.log(prior / (softmax(logits + bias).mean(0) + 1e-12))
    return bias
