"""A network's predictions for clips, by its head and by the memory vote."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge.manifest import Clip
from models.network import Network
from train.bank import build_memory
from train.data import one_hot
from train.features import Excerpt
from train.inference import group_means, infer
from train.recipe import Decision


class Guess(NamedTuple):
    clip: Clip
    head: str
    knn: str


class Scorer:
    def __init__(
        self,
        network: Network,
        labelled: Sequence[Excerpt],
        labels: list[str],
        cities: list[str],
        decision: Decision,
    ) -> None:
        self._network, self._labels, self._cities = network, labels, cities
        windows = infer(network, labelled, cities)
        scenes = one_hot(labelled, labels).argmax(1)[windows.owners]
        self._memory = build_memory(windows.embeddings, scenes, network, decision)

    def guess(self, excerpts: Sequence[Excerpt]) -> list[Guess]:
        """One guess per clip, from the mean over its windows."""
        numbers: dict[Clip, int] = {}
        clips = np.array([numbers.setdefault(excerpt.clip, len(numbers)) for excerpt in excerpts])
        windows = infer(self._network, excerpts, self._cities)
        votes = np.array([self._memory.vote(embedding) for embedding in windows.embeddings])
        head, knn = (
            [
                self._labels[scene]
                for scene in group_means(evidence, clips[windows.owners]).argmax(1)
            ]
            for evidence in (windows.logits, votes)
        )
        return list(map(Guess, numbers, head, knn))
