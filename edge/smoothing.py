"""Turns a prediction a second into steady scenes with a start and an end."""

from collections import deque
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
MOVED_MARGIN = 0.4  # in closeness, under the threshold for one place
MOVED_LEAD = 0.3
PLACE_MEMORY_SECONDS = 30
PATIENCE = 40.0  # a lead in score, summed over seconds
FIRST_PATIENCE = 12.0  # for a scene that rests on its first few seconds
PATIENCE_GAIN = 0.1  # each second, times the scene's score
WEARINESS = 0.25  # a lead smaller than this never adds up
ENROLLED_HASTE = 6.0  # activities in one room are what users enrol, and they sound much alike
HINDSIGHT_SECONDS = 300


class Heard(NamedTuple):
    verdict: Verdict
    fingerprint: np.ndarray | None = None  # None for silence
    enrolled: bool = False  # it matches an enrolled place


class SceneTracker:
    """The scene changes in one of two ways.

    Quickly, when the place suddenly sounds different: a window that straddles two places names
    neither, so the seconds since the change are heard again, alone. Or slowly, when another scene
    keeps its lead. Early on that corrects a hasty guess; later it is more often the model wavering
    than the world, so a scene earns patience for as long as it is heard.
    """

    def __init__(self, match_threshold: float, rehear: Callable[[int], Heard]) -> None:
        self._threshold, self._rehear = match_threshold, rehear
        self._label, self._start = "", 0.0
        self._support = self._updates = 0.0
        self._patience = FIRST_PATIENCE
        self._leads: dict[str, tuple[float, float]] = {}  # each with the time it began
        self._place: np.ndarray | None = None
        self._spectra: deque[np.ndarray] = deque(maxlen=2 * REHEARD_SECONDS)
        self._away_seconds = 0
        self._mixed_until = 0.0
        self._flip_seconds = 0
        self._reopened = False

    def reopen(self) -> None:
        """Take the next verdict as it is: the user has just enrolled or forgotten something."""
        self._reopened = True

    def update(self, heard: Heard, spectrum: np.ndarray | None, seconds: float) -> Segment | None:
        """`spectrum` is the newest second's, in dB."""
        verdict, fingerprint, enrolled = heard
        if spectrum is not None:
            self._spectra.append(spectrum)
        if not self._label:
            if seconds < SETTLE_SECONDS:
                return None
            self._label = verdict.label
        if self._reopened and verdict.label != self._label:
            self._change(verdict.label, seconds - 1, fingerprint)
        self._reopened = False
        flipped = (verdict.label == SILENCE) != (self._label == SILENCE)
        self._flip_seconds = self._flip_seconds + 1 if flipped else 0
        if self._flip_seconds >= (SETTLE_SECONDS if self._label == SILENCE else SILENCE_SECONDS):
            self._change(verdict.label, seconds - self._flip_seconds, None)
        elif fingerprint is not None and not flipped and seconds >= self._mixed_until:
            self._follow(verdict, fingerprint, seconds)
            if self._place is not None:
                self._add_leads(verdict, fingerprint, enrolled, seconds)
        self._support += _share(verdict, self._label)
        self._updates += 1
        return Segment(self._label, self._start, seconds, self._support / self._updates)

    def _follow(self, verdict: Verdict, fingerprint: np.ndarray, seconds: float) -> None:
        if self._place is None:
            if seconds - self._start >= WINDOW_SECONDS:  # the first full window has the last word
                self._place = fingerprint
                if _share(verdict, verdict.label) > 2 * _share(verdict, self._label):
                    self._label, self._support, self._updates = verdict.label, 0, 0
        elif closeness(fingerprint, self._place) < self._threshold:
            self._away_seconds += 1
            if self._spectrum_stepped():
                self._reconsider(self._place, seconds)
            elif self._away_seconds >= WINDOW_SECONDS:
                self._drift(fingerprint, REHEARD_SECONDS)
        else:
            self._drift(fingerprint, 1)

    def _drift(self, fingerprint: np.ndarray, seconds: int) -> None:
        """Take these seconds as part of the same place."""
        assert self._place is not None
        self._place = self._place + (fingerprint - self._place) * (seconds / PLACE_MEMORY_SECONDS)
        self._away_seconds = 0

    def _spectrum_stepped(self) -> bool:
        """Whether the recent spectra fall into two groups, with the reheard seconds in one."""
        spectra = np.array(self._spectra)
        old, new = spectra[:-REHEARD_SECONDS].mean(0), spectra[-REHEARD_SECONDS:].mean(0)
        is_new = (spectra[-REHEARD_SECONDS - 1 :] - (old + new) / 2) @ (new - old) > 0
        return bool(not is_new[0] and is_new[1] and is_new.sum() >= REHEARD_SECONDS - 1)

    def _reconsider(self, place: np.ndarray, seconds: float) -> None:
        verdict, fingerprint, _ = self._rehear(REHEARD_SECONDS)
        assert fingerprint is not None
        moved = closeness(fingerprint, place) < self._threshold - MOVED_MARGIN
        if moved and _share(verdict, verdict.label) - _share(verdict, self._label) > MOVED_LEAD:
            self._change(verdict.label, seconds - REHEARD_SECONDS, fingerprint)
            self._mixed_until = seconds + WINDOW_SECONDS - REHEARD_SECONDS + SETTLE_SECONDS
        else:
            self._drift(fingerprint, REHEARD_SECONDS)
            self._patience = FIRST_PATIENCE  # it may have been a move after all

    def _add_leads(
        self, verdict: Verdict, fingerprint: np.ndarray, enrolled: bool, seconds: float
    ) -> None:
        """A CUSUM test for each challenger."""
        holder = _share(verdict, self._label)
        self._patience = min(PATIENCE, self._patience + PATIENCE_GAIN * holder)
        # In step with the patience, so that an enrolled label takes as long after any stay.
        haste = ENROLLED_HASTE * self._patience / PATIENCE if enrolled else 1
        self._leads.setdefault(verdict.label, (0.0, seconds))
        self._leads = {
            label: (total, since)
            for label, (lead, since) in self._leads.items()
            if (total := lead + haste * (_share(verdict, label) - holder - WEARINESS)) > 0
        }
        lead, since = self._leads.get(verdict.label, (0.0, seconds))
        if lead >= self._patience:  # a scene gets ahead once it fills half the window
            start = max(since - WINDOW_SECONDS / 2, seconds - HINDSIGHT_SECONDS)
            self._change(verdict.label, start, fingerprint)

    def _change(self, label: str, start: float, place: np.ndarray | None) -> None:
        self._label, self._start, self._place = label, max(start, self._start + 1), place
        self._leads, self._away_seconds, self._flip_seconds = {}, 0, 0
        self._support = self._updates = 0
        self._patience = FIRST_PATIENCE


def _share(verdict: Verdict, label: str) -> float:
    if verdict.label in RESERVED_LABELS:
        return verdict.confidence if label == verdict.label else 0.0
    return verdict.scores.get(label, 0.0)
