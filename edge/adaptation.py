"""Label-free adaptation to the microphone that a stream comes from."""

import numpy as np

from edge.bundle import Bundle
from edge.embedder import WINDOW_SECONDS, Window

FORGETTING = 0.02  # per window, within one scene
TRUST_WINDOWS = 2.0
TRUST_SCENES = 4.0
MIN_CONFIDENCE = 0.9
ENTRIES_PER_SCENE = 1  # more lets a scene that was heard for long draw the others in


class Adaptation:
    """Both parts are balanced by scene, so a day in one place weighs no more than a minute."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._excess_db = np.zeros_like(bundle.spectra)  # over each scene's usual spectrum
        self._heard = np.zeros(len(bundle.spectra))
        self._entries: list[list[np.ndarray]] = [[] for _ in bundle.spectra]
        self._seconds = 0
        self.correction_db = np.zeros(bundle.spectra.shape[1], np.float32)
        self.memory = bundle.memory

    def due(self, window: Window) -> bool:
        """Asked once a second; true for full windows that do not overlap."""
        self._seconds += 1
        return self._seconds >= WINDOW_SECONDS and window.seconds > WINDOW_SECONDS - 1

    def learn(self, window: Window, scores: np.ndarray) -> None:
        self._seconds = 0
        self._align(window, scores)
        if scores.max() >= MIN_CONFIDENCE:
            self._remember(window, int(scores.argmax()))

    def _align(self, window: Window, scores: np.ndarray) -> None:
        """What sets every scene apart from its usual spectrum is the microphone."""
        spectra, scene = self._bundle.spectra, scores.argmax()
        excess = window.texture[: spectra.shape[1]] - scores @ spectra
        self._heard[scene] += 1
        rate = max(FORGETTING, 1 / self._heard[scene])
        self._excess_db[scene] += rate * (excess - self._excess_db[scene])
        trust = self._heard / (self._heard + TRUST_WINDOWS)
        colour = trust @ self._excess_db / (trust.sum() + TRUST_SCENES)
        self.correction_db = -colour.astype(np.float32)

    def _remember(self, window: Window, scene: int) -> None:
        """AdaNPC (Zhang et al., 2023), keeping only each scene's newest entries."""
        self._entries[scene] = [window.embedding, *self._entries[scene]][:ENTRIES_PER_SCENE]
        labels = np.repeat(np.arange(len(self._entries)), [len(own) for own in self._entries])
        embeddings = np.array([entry for own in self._entries for entry in own])
        self.memory = self._bundle.memory.extended(embeddings, labels)
