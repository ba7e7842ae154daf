"""The memory bank and its cosine vote."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True), dtype=np.float64)
    return weights / weights.sum(axis=-1, keepdims=True)


class Vote(Struct, frozen=True, forbid_unknown_fields=True):
    # `sum`: Huang et al., equation 5. `fair`: each scene's own nearest entries, averaged.
    rule: Literal["sum", "fair"] = "fair"
    neighbours: Annotated[int, Meta(ge=1)] = 8


class Memory:
    def __init__(self, embeddings: np.ndarray, labels: np.ndarray, scenes: int, vote: Vote) -> None:
        """`embeddings` have unit length; `labels` count from 0 and cover every scene."""
        order = np.argsort(labels, kind="stable")
        self.embeddings, self.labels = embeddings[order].astype(np.float32), labels[order]
        self.scenes, self.settings = scenes, vote
        counts = np.bincount(labels, minlength=scenes)
        column = np.arange(counts.max())
        self._filled = column < counts[:, None]
        # A small scene asks fewer neighbours: each is judged by the same share of its entries.
        asked = np.clip(np.rint(vote.neighbours * counts / counts.max()), 1, counts)[:, None]
        self._weights = ((column[::-1] < asked) / asked).astype(np.float32)

    def vote(self, embedding: np.ndarray) -> np.ndarray:
        """Evidence for each scene; its softmax gives the scores."""
        similarity = self.embeddings @ embedding
        if self.settings.rule == "sum":
            count = min(self.settings.neighbours, len(similarity))
            nearest = np.argpartition(similarity, -count)[-count:]
            return np.bincount(self.labels[nearest], similarity[nearest], self.scenes)
        by_scene = np.full(self._filled.shape, -2, np.float32)
        by_scene[self._filled] = similarity
        by_scene.sort()
        return np.vecdot(by_scene, self._weights)

    def extended(self, embeddings: np.ndarray, labels: np.ndarray) -> "Memory":
        return Memory(
            np.concatenate([self.embeddings, embeddings]),
            np.concatenate([self.labels, labels]),
            self.scenes,
            self.settings,
        )
