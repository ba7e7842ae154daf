"""A profile's takes as fingerprints of one model, kept current."""

import io
import threading
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from edge.audio import read_audio
from edge.bundle import GRAPH, MEMORY, Bundle
from edge.conditioning import condition
from edge.embedder import clip_windows
from edge.errors import HearsceneError, describe, log
from edge.labels import label_key
from edge.profile import Profile, Take
from edge.situation import Situation
from edge.storage import atomic
from edge.texture import closeness
from edge.untrusted import MAX_ARRAY_BYTES, member, read_arrays

WINDOWS_PER_PROTOTYPE = 5  # 30 s
AGREEMENT_WEIGHT = 0.1
NEIGHBOUR_MARGIN = 0.6  # overlapping windows are this much closer than separate ones
LOOKALIKE_MARGIN = 0.4  # a rival that only just matches still loses to the right label
MAX_PROTOTYPES_PER_TAKE = 32  # so that an hour-long take does not slow every prediction


class Prototypes(NamedTuple):
    """A take, as one row for each stretch of it."""

    fingerprints: np.ndarray
    scores: np.ndarray  # for the bundle's own scenes
    slack: np.ndarray  # closeness granted to a sound that varies more than training places do


class Places:
    """An unchanging view of the enrolled labels, safe to use while another thread enrols."""

    def __init__(self, shipped: list[str], takes: list[tuple[Take, Prototypes]]) -> None:
        spellings = {label_key(label): label for label in shipped}
        groups: dict[str, list[Prototypes]] = {}
        self.seconds: dict[str, float] = {}
        for take, prototypes in takes:
            label = spellings.setdefault(label_key(take.label), take.label)
            groups.setdefault(label, []).append(prototypes)
            self.seconds[label] = self.seconds.get(label, 0) + take.seconds
        self.enrolled = list(groups)
        self.labels = list(dict.fromkeys([*shipped, *groups]))
        position = {label: index for index, label in enumerate(self.labels)}
        self.positions = np.array([position[label] for label in groups], int)
        own = [part for group in groups.values() for part in group]
        if own:
            self._fingerprints = np.concatenate([part.fingerprints for part in own])
            self._slack = np.concatenate([part.slack for part in own])
            self._root_scores = np.sqrt(np.concatenate([part.scores for part in own]))
        sizes = [sum(len(part.scores) for part in group) for group in groups.values()]
        self._starts = np.cumsum([0, *sizes])[:-1]

    def match(self, fingerprint: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The closeness of each enrolled label, less if the model hears another scene."""
        agreement = self._root_scores @ np.sqrt(scores)
        near = closeness(self._fingerprints, fingerprint) + self._slack
        return np.maximum.reduceat(near + AGREEMENT_WEIGHT * np.log(agreement + 0.1), self._starts)

    def lookalike(self, label: str, takes: list[Prototypes], threshold: float) -> str | None:
        """The other label that `takes` could be mistaken for, if any."""
        if not self.enrolled:
            return None
        rows = (row for take in takes for row in zip(*take[:2], strict=True))
        matches = np.max([self.match(*row) for row in rows], axis=0)
        rivals = {
            name: own for name, own in zip(self.enrolled, matches, strict=True) if name != label
        }
        nearest = max(rivals, key=rivals.__getitem__, default=None)
        return nearest if nearest and rivals[nearest] > threshold + LOOKALIKE_MARGIN else None


class Enrolled:
    def __init__(self, bundle: Bundle, profile: Profile | None) -> None:
        self._bundle, self._profile = bundle, profile
        checksums = bundle.description.checksums
        self._cache_name = f"{checksums[GRAPH]}{checksums[MEMORY]}.npz"
        self._row_shapes = [(bundle.fingerprint_size,), (len(bundle.description.labels),), ()]
        self._lock = threading.Lock()
        self._ids: list[str] = []
        self._loaded: dict[str, tuple[Take, Prototypes] | None] = {}
        self._places = Places(bundle.description.labels, [])

    def current(self) -> Places:
        if self._profile is None:
            return self._places
        with self._lock:
            ids = self._profile.take_ids()
            if ids != self._ids:
                self._loaded = {
                    id_: self._loaded[id_] if id_ in self._loaded else self._load(id_)
                    for id_ in ids
                }
                takes = [loaded for loaded in self._loaded.values() if loaded]
                self._ids, self._places = ids, Places(self._bundle.description.labels, takes)
            return self._places

    def prototypes(self, take: Take) -> Prototypes:
        """From the cache beside the audio, or embedded anew when the model has changed."""
        folder = take.audio.parent
        with suppress(HearsceneError, KeyError):
            path = member(folder, self._cache_name, MAX_ARRAY_BYTES)
            arrays = read_arrays(path, path.read_bytes())
            cached = Prototypes(arrays["fingerprints"], arrays["scores"], arrays["slack"])
            rows = max(1, cached.slack.size)
            if [part.shape for part in cached] == [(rows, *row) for row in self._row_shapes]:
                return cached._replace(scores=cached.scores.clip(0, 1))
        prototypes = self._embed(take)
        content = io.BytesIO()
        np.savez(content, **prototypes._asdict())
        if folder.exists():  # not forgotten meanwhile
            with suppress(OSError), atomic(folder / self._cache_name, durable=False) as draft:
                draft.write_bytes(content.getvalue())  # a read-only profile still works
        return prototypes

    def _load(self, take_id: str) -> tuple[Take, Prototypes] | None:
        assert self._profile
        try:
            take = self._profile.take(take_id)
            return take, self.prototypes(take)
        except (HearsceneError, OSError) as error:
            log.warning("warning: an enrolment is left out: %s", describe(error))
            return None

    def _embed(self, take: Take) -> Prototypes:
        bundle, frontend = self._bundle, self._bundle.description.frontend
        rate, blocks = read_audio(take.audio)
        seconds = condition(blocks, rate, frontend.sample_rate)
        rows = []
        for window in clip_windows(bundle.encoder, frontend, seconds, Situation()):
            evidence = bundle.scene_evidence(window, bundle.memory)
            rows.append((bundle.fingerprint(window), bundle.scores(evidence, window.seconds)))
        if not rows:
            raise HearsceneError(f"{take.audio}: is silent")
        count = min(-(-len(rows) // WINDOWS_PER_PROTOTYPE), MAX_PROTOTYPES_PER_TAKE)
        prints, scores = (np.array(column, np.float32) for column in zip(*rows, strict=True))
        # The steadiest pair, so that a take that spans two scenes is granted nothing for it.
        steadiest = max(closeness(prints[1:], prints[:-1]), default=np.inf)
        needed = bundle.description.calibration.match_threshold + NEIGHBOUR_MARGIN
        return Prototypes(
            np.array([part.mean(axis=0) for part in np.array_split(prints, count)]),
            np.array([part.mean(axis=0) for part in np.array_split(scores, count)]),
            np.full(count, max(0, needed - steadiest), np.float32),
        )
