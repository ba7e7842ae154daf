"""Turns a prediction a second into steady scenes with a start and an end."""

from collections import deque

import numpy as np

from edge.decision import Verdict
from edge.embedder import WINDOW_SECONDS
from edge.prediction import RESERVED_LABELS, SILENCE, Segment
from edge.texture import closeness

SETTLE_SECONDS = 3
SILENCE_SECONDS = 2
NEEDED_LEAD = 2.0
PATIENCE_SECONDS = 60


class SceneTracker:
    """A challenger's lead adds up until it takes over (a CUSUM test).

    The lead counts in full only when the place itself sounds different from before. Otherwise it
    is probably the model wavering between two names for one place, and must last far longer.
    """

    def __init__(self, match_threshold: float) -> None:
        self._match_threshold = match_threshold
        self._label: str | None = None
        self._start = 0.0
        self._support = self._updates = 0.0
        self._leads: dict[str, float] = {}
        self._ahead_since: dict[str, float] = {}
        self._prints: deque[np.ndarray] = deque(maxlen=WINDOW_SECONDS)
        self._place: np.ndarray | None = None

    def update(
        self, verdict: Verdict, fingerprint: np.ndarray | None, seconds: float
    ) -> Segment | None:
        shares = _shares(verdict)
        if self._label is None:
            if seconds < SETTLE_SECONDS:
                return None
            self._label = verdict.label
        weight = self._weight(verdict, fingerprint, seconds)
        holder = shares.get(self._label, 0.0)
        leads = {
            label: self._leads.get(label, 0.0) + weight * (shares.get(label, 0.0) - holder)
            for label in {*self._leads, verdict.label}
        }
        self._leads = {label: lead for label, lead in leads.items() if lead > 0}
        self._ahead_since = {label: self._ahead_since.get(label, seconds) for label in self._leads}
        if self._leads.get(verdict.label, 0) >= NEEDED_LEAD:
            self._change(verdict.label)
        self._support += shares.get(self._label, 0.0)
        self._updates += 1
        return Segment(self._label, self._start, seconds, self._support / self._updates)

    def _weight(self, verdict: Verdict, fingerprint: np.ndarray | None, seconds: float) -> float:
        if fingerprint is None:
            return NEEDED_LEAD / SILENCE_SECONDS
        if len(self._prints) == WINDOW_SECONDS:
            past = self._prints[0]
            self._place = past if self._place is None else 0.9 * self._place + 0.1 * past
        self._prints.append(fingerprint)
        if self._place is None or self._label not in (*verdict.scores, *RESERVED_LABELS):
            return 1.0
        moved = closeness(fingerprint, self._place) < self._match_threshold
        return 1.0 if moved or self._label == SILENCE else NEEDED_LEAD / PATIENCE_SECONDS

    def _change(self, label: str) -> None:
        # A scene gets ahead once it fills half the window; silence shows at once.
        lag = 1 if SILENCE in (label, self._label) else WINDOW_SECONDS / 2
        self._start = max(self._ahead_since[label] - lag, self._start + 1)
        self._label, self._leads = label, {}
        self._support = self._updates = 0


def _shares(verdict: Verdict) -> dict[str, float]:
    return {verdict.label: 1.0} if verdict.label in RESERVED_LABELS else verdict.scores
