"""The Python interface of the device runtime."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import datetime
from os import PathLike
from pathlib import Path

import numpy as np

from edge.audio import find_audio, read_audio
from edge.bundle import STARTER, Bundle, load_bundle
from edge.conditioning import Second, TooShort, condition, decibels
from edge.decision import Judge, mean_evidence
from edge.embedder import clip_windows
from edge.enrolled import Enrolled
from edge.enrolment import Enrolment, clean_label, write_take
from edge.errors import HearsceneError
from edge.prediction import Prediction
from edge.profile import Profile
from edge.situation import Situation
from edge.stream import Stream

AnyPath = str | PathLike[str]
Source = tuple[str, int, Iterable[np.ndarray]]  # its name, sample rate and blocks


class Classifier:
    def __init__(self, bundle: Bundle, profile: Profile | None, only_enrolled: bool = False):
        self.bundle, self._profile, self._only_enrolled = bundle, profile, only_enrolled
        self._enrolled = Enrolled(bundle, profile)
        Judge(bundle, self._enrolled.current(), only_enrolled)  # refuses a choice among nothing

    @classmethod
    def load(
        cls,
        model: AnyPath | None = None,
        profile: AnyPath | bool | None = True,
        only_enrolled: bool = False,
    ) -> "Classifier":
        """`model` defaults to the starter. `profile` is a folder, True (the model's) or None."""
        bundle = load_bundle(Path(model) if model else STARTER)
        if profile is True:
            return cls(bundle, Profile.default(bundle.description.name), only_enrolled)
        return cls(bundle, Profile(Path(profile)) if profile else None, only_enrolled)

    @property
    def name(self) -> str:
        return self.bundle.description.name

    @property
    def labels(self) -> list[str]:
        """The model's scenes, then the enrolled ones."""
        return list(self._enrolled.current().labels)

    @property
    def enrolled(self) -> dict[str, float]:
        """Seconds of audio for each enrolled label."""
        return dict(self._enrolled.current().seconds)

    @property
    def profile(self) -> Profile:
        if self._profile is None:
            raise HearsceneError("this classifier was loaded without a profile")
        return self._profile

    def classify(
        self,
        samples: np.ndarray,
        sample_rate: int,
        city: str | None = None,
        time: datetime | None = None,
    ) -> Prediction:
        """`samples` is shaped (samples,) or (samples, channels). Its windows are averaged."""
        return self._classify(_pieces(samples, sample_rate), sample_rate, Situation(city, time))

    def classify_file(
        self,
        path: AnyPath,
        start: float | None = None,
        end: float | None = None,
        city: str | None = None,
        time: datetime | None = None,
    ) -> Prediction:
        """Like `classify`, in constant memory. `start` and `end` are in seconds."""
        rate, blocks = read_audio(Path(path), start, end)
        try:
            return self._classify(blocks, rate, Situation(city, time))
        except TooShort as error:
            raise HearsceneError(f"{path}: {error}") from error

    def stream(
        self,
        sample_rate: int,
        adapt: bool = False,
        city: str | None = None,
        time: datetime | None = None,
        live: bool = True,
    ) -> Stream:
        """`time` is when the audio starts; without it, a `live` stream reads the clock."""
        return Stream(self.bundle, self.judge, sample_rate, adapt, Situation(city, time), live)

    def enroll(self, label: str, samples: np.ndarray, sample_rate: int) -> Enrolment:
        """Add a scene, or add to one. The audio is kept in the profile."""
        return self._enroll(label, [("the recording", sample_rate, _pieces(samples, sample_rate))])

    def enroll_files(self, label: str, paths: AnyPath | Iterable[AnyPath]) -> Enrolment:
        """Enrol files or folders. If any is refused, none is enrolled."""
        files = []
        for path in map(Path, [paths] if isinstance(paths, str | PathLike) else paths):
            found = find_audio(path) if path.is_dir() else [path]
            if not found:
                raise HearsceneError(f"{path}: holds no audio files")
            files += found
        return self._enroll(label, ((str(file), *read_audio(file)) for file in files))

    def check_label(self, label: str) -> str:
        """The spelling that `label` would be enrolled under; an error if it cannot be."""
        return clean_label(label, self.labels)

    def forget(self, label: str, last_only: bool = False) -> float:
        """Delete what was enrolled under `label`, and return how many seconds that was."""
        return sum(take.seconds for take in self.profile.forget(label, last_only))

    def self_test(self) -> None:
        self.bundle.self_test()

    def judge(self) -> Judge:
        """The decision rule, for the profile as it is now."""
        places = self._enrolled.current()
        # A listener outlives the forgetting of its last label.
        return Judge(self.bundle, places, self._only_enrolled and bool(places.enrolled))

    def _classify(
        self, blocks: Iterable[np.ndarray], rate: int, situation: Situation
    ) -> Prediction:
        bundle, judge = self.bundle, self.judge()
        frontend = bundle.description.frontend
        seconds = audible = energy = 0.0

        def metered() -> Iterator[Second]:
            nonlocal seconds, audible, energy
            for second in condition(blocks, rate, frontend.sample_rate):
                seconds += second.seconds
                audible += 0 if second.silent else second.seconds
                energy += second.seconds * 10 ** (second.level_db / 10)
                yield second

        windows = clip_windows(bundle.encoder, frontend, metered(), situation)
        evidence = mean_evidence(
            judge.weigh(window, bundle.fingerprint(window), bundle.memory) for window in windows
        )
        verdict = judge.decide(evidence, audible) if evidence else judge.silence()
        return Prediction(*verdict, seconds, decibels(energy / seconds))

    def _enroll(self, label: str, sources: Iterable[Source]) -> Enrolment:
        label, before = self.check_label(label), self._enrolled.current()
        old_ids = set(self.profile.take_ids())
        with ExitStack() as drafts:
            seconds = sum(
                write_take(drafts.enter_context(self.profile.new_take()), label, *source)
                for source in sources
            )
        if not seconds:
            raise HearsceneError("there is no audio to enrol")
        takes = map(self.profile.take, set(self.profile.take_ids()) - old_ids)
        added = [self._enrolled.prototypes(take) for take in takes if take.label == label]
        threshold = self.bundle.description.calibration.match_threshold
        return Enrolment(label, seconds, before.lookalike(label, added, threshold))


def _pieces(samples: np.ndarray, sample_rate: int) -> Iterator[np.ndarray]:
    """A minute at a time, so that a long array is never copied whole."""
    samples, step = np.atleast_1d(samples), max(1, 60 * int(sample_rate))
    return (samples[at : at + step] for at in range(0, len(samples), step))
