"""The validation split: by recording, because clips of one recording are near copies."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from edge.manifest import Clip
from train.features import Excerpt


class Split(NamedTuple):
    labelled: list[Excerpt]
    unlabelled: list[Excerpt]
    validation: list[Excerpt]
    held_recordings: set[str]
    unvalidated: list[str]  # scenes split by time, whose accuracy says nothing about new places

    def held_clips(self) -> list[Clip]:
        return [e.clip for e in self.validation if e.clip.recording in self.held_recordings]


def split(
    excerpts: list[Excerpt], share: float, min_frames: int, held: set[str] | None = None
) -> Split:
    """The same corpus always splits the same way, so runs can teach and compare with each other."""
    by_scene: dict[str, list[Excerpt]] = defaultdict(list)
    for excerpt in excerpts:
        if excerpt.clip.label:
            by_scene[excerpt.clip.label].append(excerpt)
    if held is None:
        held = _choose_recordings(by_scene, share) if share else set()
    result = Split([], [], [], held, [])
    for scene, own in sorted(by_scene.items()):
        kept = [excerpt for excerpt in own if excerpt.clip.recording not in held]
        validation = [excerpt for excerpt in own if excerpt.clip.recording in held]
        if not validation:
            result.unvalidated.append(scene)
            if share:
                kept, validation = _by_time(own, share, min_frames)
        result.labelled.extend(kept)
        result.validation.extend(validation)
    # Also for a scene split by time: its unlabelled audio may hold the very seconds held out.
    recordings = {excerpt.clip.recording for excerpt in result.validation}
    files = {excerpt.clip.path for excerpt in excerpts if excerpt.clip.recording in recordings}
    result.unlabelled.extend(e for e in excerpts if not e.clip.label and e.clip.path not in files)
    return result


def _choose_recordings(by_scene: dict[str, list[Excerpt]], share: float) -> set[str]:
    recordings = {scene: {str(e.clip.recording) for e in own} for scene, own in by_scene.items()}
    scenes_in = defaultdict(list)
    for scene, own in recordings.items():
        for recording in own:
            scenes_in[recording].append(scene)
    left = Counter({scene: len(own) for scene, own in recordings.items()})
    held: set[str] = set()
    for scene in sorted(recordings, key=lambda scene: (len(recordings[scene]), scene)):
        total = len(recordings[scene])
        for recording in sorted(recordings[scene] - held, key=_shuffled):
            if total - left[scene] >= max(1, round(share * total)):
                break
            # A recording may hold several scenes, and each must keep one to train on.
            if all(left[other] > 1 for other in scenes_in[recording]):
                held.add(recording)
                left.subtract(scenes_in[recording])
    return held


def _shuffled(recording: str) -> tuple[bytes, str]:
    name = PurePath(recording).name  # it may be a file's path, and a corpus may move
    return hashlib.sha256(name.encode(errors="replace")).digest(), recording


def _by_time(
    excerpts: list[Excerpt], share: float, min_frames: int
) -> tuple[list[Excerpt], list[Excerpt]]:
    ordered = sorted(excerpts, key=lambda e: (e.clip.path, e.clip.start or 0, e.first))
    if len(ordered) > 1:
        cut = min(len(ordered) - 1, max(1, round(len(ordered) * (1 - share))))
        return ordered[:cut], ordered[cut:]
    (only,) = ordered
    cut = only.frames - max(min_frames, round(only.frames * share))
    if cut < min_frames:
        return ordered, []
    return [replace(only, frames=cut)], [
        replace(only, first=only.first + cut, frames=only.frames - cut)
    ]
