"""Builds the memory bank from the embeddings of truly labelled, unaugmented windows."""

import numpy as np
from sklearn.cluster import KMeans

from edge.memory import Memory
from models.network import Network
from train.recipe import Decision


def build_memory(
    embeddings: np.ndarray, labels: np.ndarray, network: Network, decision: Decision
) -> Memory:
    scenes = int(labels.max()) + 1
    if decision.anchor and (directions := network.scene_directions()) is not None:
        # A few places stand for a scene badly; the head has also seen their augmented forms.
        ideals = directions.detach().cpu().numpy()[labels]
        embeddings = _unit(embeddings + decision.anchor * (ideals - embeddings))
    entries = [
        condense(embeddings[labels == scene], decision.bank_per_scene) for scene in range(scenes)
    ]
    # Rounded as the bundle stores it, so that what is measured is what ships.
    stored = np.concatenate(entries).astype(np.float16)
    owners = np.repeat(np.arange(scenes), [len(own) for own in entries])
    return Memory(stored, owners, scenes, decision.vote)


def condense(embeddings: np.ndarray, most: int | None) -> np.ndarray:
    """At most `most` unit vectors: the centres of the scene's clusters."""
    if most is None or len(embeddings) <= most:
        return embeddings
    centres = np.unique(embeddings, axis=0)
    if len(centres) > most:
        centres = KMeans(most, n_init=1, max_iter=30, random_state=0).fit(centres).cluster_centers_
    return _unit(centres)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12)
