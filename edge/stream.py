"""Live classification: a 10 s window and one prediction a second."""

from collections.abc import Callable
from datetime import datetime, timedelta

import numpy as np

from edge.adaptation import Adaptation
from edge.bundle import Bundle
from edge.conditioning import MIN_SECONDS, Conditioner, Second
from edge.decision import Evidence, Judge
from edge.embedder import Window
from edge.prediction import UNKNOWN, Prediction
from edge.situation import Situation
from edge.smoothing import Heard, SceneTracker
from edge.texture import time_mean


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
        self._bundle, self._sample_rate = bundle, sample_rate
        self._current_judge, self._judge = judge, judge()
        self._situation, self._live = situation, live
        self._adaptation = Adaptation(bundle) if adapt else None
        self.reset()

    def reset(self) -> None:
        """Forget the audio so far, as after a gap. What was adapted stays."""
        target_rate = self._bundle.description.frontend.sample_rate
        self._conditioner = Conditioner(self._sample_rate, target_rate)
        self._embedder = self._bundle.embedder()
        self._tracker = SceneTracker(
            self._bundle.description.calibration.match_threshold, self._rehear
        )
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
        rest = self._conditioner.flush()
        predictions = self._predict(rest) if self._seconds >= MIN_SECONDS else []
        self.reset()
        return predictions

    def _predict(self, seconds: list[Second]) -> list[Prediction]:
        if seconds:
            before, self._judge = self._judge, self._current_judge()
            if self._judge.places is not before.places:
                self._tracker.reopen()
        predictions = []
        for second in seconds:
            self._seconds += second.seconds
            if heard := self._hear(second):
                segment = self._tracker.update(heard, self._newest_spectrum(), self._seconds)
                predictions.append(
                    Prediction(*heard.verdict, self._seconds, second.level_db, segment)
                )
        return predictions

    def _hear(self, second: Second) -> Heard | None:
        # A last fraction of a second is too little to call silence by itself.
        if second.silent and (second.seconds == 1 or not len(self.frames)):
            self._embedder = self._bundle.embedder()  # or it would colour the next 10 s
            return Heard(self._judge.silence())
        self._embedder.feed(second.samples)
        window = self._embedder.embed(self._now(), self._correction_db())
        if window is None:
            return None
        heard, evidence = self._weigh(window)
        if self._adaptation and heard.verdict.label != UNKNOWN and self._adaptation.due(window):
            self._adaptation.learn(window, self._bundle.scores(evidence.scenes, window.seconds))
        return heard

    def _rehear(self, seconds: int) -> Heard:
        """The last seconds alone, as if nothing came before them."""
        frames = self.frames[-self._bundle.description.frontend.frames(seconds) :]
        window = self._bundle.embedder().embed_frames(frames, self._now(), self._correction_db())
        assert window
        return self._weigh(window)[0]

    def _weigh(self, window: Window) -> tuple[Heard, Evidence]:
        fingerprint = self._bundle.fingerprint(window)
        evidence = self._judge.weigh(window, fingerprint, (self._adaptation or self._bundle).memory)
        verdict = self._judge.decide(evidence, window.seconds)
        return Heard(verdict, fingerprint, self._judge.recognises(evidence)), evidence

    def _newest_spectrum(self) -> np.ndarray | None:
        frames = self.frames[-self._bundle.description.frontend.frames(1) :]
        return time_mean(frames) if len(frames) else None

    def _correction_db(self) -> np.ndarray | None:
        return self._adaptation.correction_db if self._adaptation else None

    def _now(self) -> Situation:
        city, start = self._situation
        if start:
            return Situation(city, start + timedelta(seconds=self._seconds))
        return Situation(city, datetime.now()) if self._live else self._situation
