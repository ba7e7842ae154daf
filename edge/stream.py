"""Live classification: a 10 s window and one prediction a second."""

from collections.abc import Callable
from datetime import datetime, timedelta

import numpy as np

from edge.adaptation import Adaptation
from edge.bundle import Bundle
from edge.conditioning import MIN_SECONDS, Conditioner, Second
from edge.decision import Judge, Verdict
from edge.prediction import UNKNOWN, Prediction
from edge.situation import Situation
from edge.smoothing import SceneTracker


class Stream:
    def __init__(
        self,
        bundle: Bundle,
        judge: Callable[[], Judge],
        sample_rate: int,
        adapt: bool,
        situation: Situation,
        live: bool,
    ) -> None:
        self._bundle, self._judge, self._sample_rate = bundle, judge, sample_rate
        self._situation, self._live = situation, live
        self._adaptation = Adaptation(bundle) if adapt else None
        self.reset()

    def reset(self) -> None:
        """Forget the audio so far, as after a gap. What was adapted stays."""
        target_rate = self._bundle.description.frontend.sample_rate
        self._conditioner = Conditioner(self._sample_rate, target_rate)
        self._embedder = self._bundle.embedder()
        self._tracker = SceneTracker(self._bundle.description.calibration.match_threshold)
        self._seconds = 0.0

    @property
    def frames(self) -> np.ndarray:
        """The current window's log-mel frames in dB, shaped (frames, bands)."""
        return self._embedder.frames

    def push(self, chunk: np.ndarray) -> list[Prediction]:
        """One prediction for each second that `chunk` completes."""
        return self._predict(self._conditioner.push(chunk))

    def flush(self) -> list[Prediction]:
        """End the audio: a prediction for the unfinished second, if any. Then start afresh."""
        predictions = self._predict(self._conditioner.flush() * (self._seconds >= MIN_SECONDS))
        self.reset()
        return predictions

    def _predict(self, seconds: list[Second]) -> list[Prediction]:
        if not seconds:
            return []
        judge, predictions = self._judge(), []
        for second in seconds:
            self._seconds += second.seconds
            if second.silent and second.seconds == 1:
                self._embedder = self._bundle.embedder()  # or it would colour the next 10 s
                heard: tuple[Verdict, np.ndarray | None] | None = (judge.silence(), None)
            else:
                heard = self._hear(second, judge)
            if heard:
                segment = self._tracker.update(*heard, self._seconds)
                predictions.append(Prediction(*heard[0], self._seconds, second.level_db, segment))
        return predictions

    def _hear(self, second: Second, judge: Judge) -> tuple[Verdict, np.ndarray] | None:
        adaptation = self._adaptation
        if second.silent and not len(self.frames):
            return None
        self._embedder.feed(second.samples)
        window = self._embedder.embed(self._now(), adaptation.correction_db if adaptation else None)
        if window is None:
            return None
        fingerprint = self._bundle.fingerprint(window)
        evidence = judge.weigh(window, fingerprint, (adaptation or self._bundle).memory)
        verdict = judge.decide(evidence, window.seconds)
        if adaptation and verdict.label != UNKNOWN and adaptation.due(window):
            adaptation.learn(window, judge.shipped_scores(evidence, window.seconds))
        return verdict, fingerprint

    def _now(self) -> Situation:
        city, start = self._situation
        if start:
            return Situation(city, start + timedelta(seconds=self._seconds))
        return Situation(city, datetime.now()) if self._live else self._situation
