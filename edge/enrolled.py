"""A profile's takes as fingerprints of one model, kept current."""

import io
import threading
from contextlib import suppress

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
LOOKALIKE_MARGIN = 0.4  # a rival that only just matches still loses to the right label
MAX_PROTOTYPES_PER_TAKE = 32  # so that an hour-long take does not slow every prediction


class Places:
    """An unchanging view of the enrolled labels, safe to use while another thread enrols."""

    def __init__(self, shipped: list[str], takes: list[tuple[Take, np.ndarray]]) -> None:
        spellings = {label_key(label): label for label in shipped}
        groups: dict[str, list[np.ndarray]] = {}
        self.seconds: dict[str, float] = {}
        for take, prototypes in takes:
            label = spellings.setdefault(label_key(take.label), take.label)
            groups.setdefault(label, []).append(prototypes)
            self.seconds[label] = self.seconds.get(label, 0) + take.seconds
        self.enrolled = list(groups)
        self.labels = list(dict.fromkeys([*shipped, *groups]))
        position = {label: index for index, label in enumerate(self.labels)}
        self.positions = np.array([position[label] for label in groups], int)
        stacks = [np.concatenate(group) for group in groups.values()]
        self._prototypes = np.concatenate(stacks) if stacks else np.empty((0, 0))
        self._starts = np.cumsum([0, *map(len, stacks)])[:-1]

    def match(self, fingerprint: np.ndarray) -> np.ndarray:
        """The closeness of each enrolled label."""
        if not self.enrolled:
            return np.empty(0, np.float32)
        return np.maximum.reduceat(closeness(self._prototypes, fingerprint), self._starts)

    def lookalike(self, label: str, prototypes: np.ndarray, threshold: float) -> str | None:
        """The other label that `prototypes` could be mistaken for, if any."""
        matches = np.max([self.match(prototype) for prototype in prototypes], axis=0)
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
        self._lock = threading.Lock()
        self._ids: list[str] = []
        self._loaded: dict[str, tuple[Take, np.ndarray] | None] = {}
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

    def prototypes(self, take: Take) -> np.ndarray:
        """From the cache beside the audio, or embedded anew when the model has changed."""
        folder = take.audio.parent
        with suppress(HearsceneError, KeyError):
            path = member(folder, self._cache_name, MAX_ARRAY_BYTES)
            cached = read_arrays(path, path.read_bytes())["prototypes"]
            if cached.shape[1:] == (self._bundle.fingerprint_size,) and len(cached):
                return cached
        prototypes = self._embed(take)
        content = io.BytesIO()
        np.savez(content, prototypes=prototypes)
        if folder.exists():  # not forgotten meanwhile
            with suppress(OSError), atomic(folder / self._cache_name, durable=False) as draft:
                draft.write_bytes(content.getvalue())  # a read-only profile still works
        return prototypes

    def _load(self, take_id: str) -> tuple[Take, np.ndarray] | None:
        assert self._profile
        try:
            take = self._profile.take(take_id)
            return take, self.prototypes(take)
        except (HearsceneError, OSError) as error:
            log.warning("warning: an enrolment is left out: %s", describe(error))
            return None

    def _embed(self, take: Take) -> np.ndarray:
        frontend = self._bundle.description.frontend
        rate, blocks = read_audio(take.audio)
        seconds = condition(blocks, rate, frontend.sample_rate)
        windows = clip_windows(self._bundle.encoder, frontend, seconds, Situation())
        prints = np.array([self._bundle.fingerprint(window) for window in windows])
        if not len(prints):
            raise HearsceneError(f"{take.audio}: is silent")
        count = min(-(-len(prints) // WINDOWS_PER_PROTOTYPE), MAX_PROTOTYPES_PER_TAKE)
        return np.array([part.mean(axis=0) for part in np.array_split(prints, count)])
