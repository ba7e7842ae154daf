"""From windows to a label: the vote, enrolled places, calibration and `unknown`."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from edge.bundle import Bundle
from edge.embedder import Window
from edge.enrolled import Places
from edge.errors import HearsceneError
from edge.memory import Memory, softmax
from edge.prediction import SILENCE, UNKNOWN


class Evidence(NamedTuple):
    """What one window says. A clip's evidence is the mean of its windows'."""

    scenes: np.ndarray
    matches: np.ndarray  # the closeness of each enrolled label
    novelty: float


class Verdict(NamedTuple):
    label: str
    confidence: float
    scores: dict[str, float]


def mean_evidence(windows: Iterable[Evidence]) -> Evidence | None:
    """A running mean, so that a clip of any length takes the same memory."""
    mean = None
    for count, evidence in enumerate(windows, start=1):
        pairs = zip(mean or evidence, evidence, strict=True)
        mean = Evidence._make(old + (new - old) / count for old, new in pairs)  # type: ignore[operator]
    return mean


class Judge:
    def __init__(self, bundle: Bundle, places: Places, only_enrolled: bool) -> None:
        if only_enrolled and not places.enrolled:
            raise HearsceneError("only enrolled scenes were asked for, and none is enrolled")
        self._bundle, self.places, self._only_enrolled = bundle, places, only_enrolled
        self.labels = places.enrolled if only_enrolled else places.labels

    def weigh(self, window: Window, fingerprint: np.ndarray, memory: Memory) -> Evidence:
        scenes, matches = self._bundle.scene_evidence(window, memory), np.empty(0)
        if self.places.enrolled:
            matches = self.places.match(fingerprint, self._bundle.scores(scenes, window.seconds))
        return Evidence(scenes, matches, self._bundle.novelty(window))

    def decide(self, evidence: Evidence, seconds: float) -> Verdict:
        calibration = self._bundle.description.calibration
        scores = self._bundle.scores(evidence.scenes, seconds)
        if self.places.enrolled:
            log_odds = calibration.match_slope * (evidence.matches - calibration.match_threshold)
            scores = self._with_enrolled(scores, log_odds)
        by_label = dict(zip(self.labels, scores.tolist(), strict=True))
        limit = float(np.interp(seconds, calibration.seconds, calibration.novelty_limits))
        if evidence.novelty > limit and not self.recognises(evidence):
            return Verdict(UNKNOWN, evidence.novelty / (evidence.novelty + limit), by_label)
        best = self.labels[scores.argmax()]
        return Verdict(best, by_label[best], by_label)

    def recognises(self, evidence: Evidence) -> bool:
        """Whether an enrolled place is likelier than "somewhere else"."""
        threshold = self._bundle.description.calibration.match_threshold
        return bool(self.places.enrolled and evidence.matches.max() > threshold)

    def silence(self) -> Verdict:
        return Verdict(SILENCE, 1.0, dict.fromkeys(self.labels, 1 / len(self.labels)))

    def _with_enrolled(self, shipped: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
        """Each enrolled place competes, by its odds alone, with "somewhere else".

        So the size of the shipped bank cannot outvote it, and it has no pull on distant audio.
        """
        if self._only_enrolled:
            return softmax(log_odds)
        shares = softmax(np.append(log_odds, 0))
        scores = np.zeros(len(self.labels))
        scores[: len(shipped)] = shares[-1] * shipped
        scores[self.places.positions] += shares[:-1]
        return scores
