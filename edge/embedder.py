"""The one path from samples to window embeddings, for the bank, files, enrolment and streams."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from edge.conditioning import Second
from edge.encoder import Encoder
from edge.frontend import FrontEnd, LogMel
from edge.memory import Memory
from edge.situation import Situation
from edge.texture import texture

WINDOW_SECONDS = 10
CLIP_HOP_SECONDS = 5
LEAST_SECONDS = 0.8  # of frames: a first second, less what the resampler still holds


class Window(NamedTuple):
    embedding: np.ndarray
    logits: np.ndarray
    texture: np.ndarray
    seconds: float  # of audio in it

    def evidence(self, decision: Literal["knn", "head"], memory: Memory) -> np.ndarray:
        """For each scene, before calibration."""
        return self.logits if decision == "head" else memory.vote(self.embedding)


class Embedder:
    """One run of unbroken audio. `feed` only queues; `embed` does the work."""

    def __init__(self, encoder: Encoder, frontend: FrontEnd) -> None:
        self._encoder, self._frontend = encoder, frontend
        self._log_mel = LogMel(frontend)
        self._state = encoder.initial_state()
        self._lead = encoder.spec.lead_frames
        self._window_frames = frontend.frames(WINDOW_SECONDS)
        self._queued: list[np.ndarray] = []
        self._outputs: tuple[np.ndarray, np.ndarray] | None = None
        self._unencoded = np.empty((0, frontend.bands), np.float32)
        self.frames = self._unencoded  # the current window

    def feed(self, samples: np.ndarray) -> None:
        self._queued.append(samples)

    def embed(self, situation: Situation, correction_db: np.ndarray | None = None) -> Window | None:
        """The window that ends now; None until the encoder has had enough frames."""
        queued, self._queued = self._queued, []
        samples = queued[0] if len(queued) == 1 else np.concatenate(queued)
        return self.embed_frames(self._log_mel.push(samples), situation, correction_db)

    def embed_frames(
        self, frames: np.ndarray, situation: Situation, correction_db: np.ndarray | None = None
    ) -> Window | None:
        self.frames = np.concatenate([self.frames, frames])[-self._window_frames :]
        frames = frames if correction_db is None else frames + correction_db
        waiting = np.concatenate([self._unencoded, frames])
        usable = len(waiting) - (len(waiting) - self._lead) % self._encoder.spec.stride_frames
        if usable > self._lead:
            embedding, logits, self._state = self._encoder.run(
                waiting[:usable], self._state, situation
            )
            waiting, self._lead, self._outputs = waiting[usable:], 0, (embedding, logits)
        self._unencoded = waiting
        seconds = len(self.frames) * WINDOW_SECONDS / self._window_frames
        if self._outputs is None and seconds < LEAST_SECONDS:
            return None
        outputs = self._outputs or self._provisional(situation)
        return Window(*outputs, texture(self.frames, self._frontend), seconds)

    def _provisional(self, situation: Situation) -> tuple[np.ndarray, np.ndarray]:
        """For an encoder that looks over a second ahead: the frames so far, repeated."""
        shape = (self._lead + self._encoder.spec.stride_frames, self._frontend.bands)
        return self._encoder.run(np.resize(self._unencoded, shape), self._state, situation)[:2]


def clip_windows(
    encoder: Encoder, frontend: FrontEnd, seconds: Iterable[Second], situation: Situation
) -> Iterator[Window]:
    """Half-overlapping windows over a clip, and one that ends with it. Silence is left out."""
    embedder = Embedder(encoder, frontend)
    heard, unembedded = 0, 0.0
    for second in seconds:
        if second.silent:
            continue
        embedder.feed(second.samples)
        heard, unembedded = heard + 1, unembedded + second.seconds
        if heard >= WINDOW_SECONDS and heard % CLIP_HOP_SECONDS == 0:
            unembedded = 0
            if window := embedder.embed(situation):
                yield window
    if unembedded >= 1 and (window := embedder.embed(situation)):
        yield window
