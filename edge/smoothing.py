"""Turns a prediction a second into steady scenes with a start and an end."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from edge.decision import Verdict
from edge.embedder import WINDOW_SECONDS
from edge.prediction import RESERVED_LABELS, SILENCE, Segment
from edge.texture import closeness

SETTLE_SECONDS = 3
SILENCE_SECONDS = 2
REHEARD_SECONDS = 8
SUSPECT_MARGIN = 0.2  # in closeness, under the threshold for one place
MOVED_MARGIN = 0.4
MOVED_LEAD = 0.1
PLACE_MEMORY_SECONDS = 30
PATIENCE = 40.0  # a lead in score, summed over seconds
WEARINESS = 0.15  # a lead smaller than this never adds up
HINDSIGHT_SECONDS = 300


class Heard(NamedTuple):
    verdict: Verdict
    fingerprint: np.ndarray | None  # None for silence


class SceneTracker:
    """The scene changes in one of two ways.

    Quickly, when the place itself sounds different: a window that straddles two places names
    neither, so the seconds since the change are heard again, alone. Or slowly, when another scene
    keeps its lead in the same place, which is more often the model wavering than the world.
    """

    def __init__(self, match_threshold: float, rehear: Callable[[int], Heard]) -> None:
        self._threshold, self._rehear = match_threshold, rehear
        self._label, self._start = "", 0.0
        self._support = self._updates = 0.0
        self._leads: dict[str, tuple[float, float]] = {}  # each with the time it began
        self._place: np.ndarray | None = None
        self._suspected_at: float | None = None
        self._mixed_until = 0.0
        self._flip_seconds = 0

    def update(self, heard: Heard, seconds: float) -> Segment | None:
        verdict, fingerprint = heard
        if not self._label:
            if seconds < SETTLE_SECONDS:
                return None
            self._label = verdict.label
        flipped = (verdict.label == SILENCE) != (self._label == SILENCE)
        self._flip_seconds = self._flip_seconds + 1 if flipped else 0
        if self._flip_seconds >= (SETTLE_SECONDS if self._label == SILENCE else SILENCE_SECONDS):
            self._change(verdict.label, seconds - self._flip_seconds, None)
        elif fingerprint is not None and not flipped and seconds >= self._mixed_until:
            self._follow(verdict, fingerprint, seconds)
        self._support += _share(verdict, self._label)
        self._updates += 1
        return Segment(self._label, self._start, seconds, self._support / self._updates)

    def _follow(self, verdict: Verdict, fingerprint: np.ndarray, seconds: float) -> None:
        if self._place is None:
            if seconds - self._start >= WINDOW_SECONDS:  # the first full window has the last word
                self._place = fingerprint
                if _share(verdict, verdict.label) > 2 * _share(verdict, self._label):
                    self._change(verdict.label, self._start, fingerprint)
        elif self._suspected_at is not None:
            if seconds - self._suspected_at >= REHEARD_SECONDS - 1:
                self._reconsider(self._place, seconds)
        elif closeness(fingerprint, self._place) < self._threshold - SUSPECT_MARGIN:
            self._suspected_at = seconds
        else:
            self._place = self._place + (fingerprint - self._place) / PLACE_MEMORY_SECONDS
        if self._place is not None:
            self._add_leads(verdict, fingerprint, seconds)

    def _reconsider(self, place: np.ndarray, seconds: float) -> None:
        (verdict, fingerprint), self._suspected_at = self._rehear(REHEARD_SECONDS), None
        assert fingerprint is not None
        moved = closeness(fingerprint, place) < self._threshold - MOVED_MARGIN
        if moved and _share(verdict, verdict.label) - _share(verdict, self._label) > MOVED_LEAD:
            self._change(verdict.label, seconds - REHEARD_SECONDS, fingerprint)
            self._mixed_until = seconds + WINDOW_SECONDS - REHEARD_SECONDS + SETTLE_SECONDS
        else:
            self._place = place + (fingerprint - place) * REHEARD_SECONDS / PLACE_MEMORY_SECONDS

    def _add_leads(self, verdict: Verdict, fingerprint: np.ndarray, seconds: float) -> None:
        """A CUSUM test for each challenger."""
        holder = _share(verdict, self._label) + WEARINESS
        self._leads.setdefault(verdict.label, (0.0, seconds))
        self._leads = {
            label: (total, since)
            for label, (lead, since) in self._leads.items()
            if (total := lead + _share(verdict, label) - holder) > 0
        }
        lead, since = self._leads.get(verdict.label, (0.0, seconds))
        gone = self._label not in verdict.scores and self._label not in RESERVED_LABELS
        if lead >= PATIENCE or gone:  # a scene gets ahead once it fills half the window
            start = max(since - WINDOW_SECONDS / 2, seconds - HINDSIGHT_SECONDS)
            self._change(verdict.label, start, fingerprint)

    def _change(self, label: str, start: float, place: np.ndarray | None) -> None:
        self._label, self._start, self._place = label, max(start, self._start + 1), place
        self._leads, self._suspected_at, self._flip_seconds = {}, None, 0
        self._support = self._updates = 0


def _share(verdict: Verdict, label: str) -> float:
    if verdict.label in RESERVED_LABELS:
        return verdict.confidence if label == verdict.label else 0.0
    return verdict.scores.get(label, 0.0)
