"""Any corpus as a list of clips: a manifest, class folders, a profile, or an official download."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from edge.errors import HearsceneError, log
from edge.labels import label_key
from edge.manifest import Clip, read_clips
from edge.prediction import RESERVED_LABELS
from train.corpora import cas, cochlscene, folders, profile, tau, tut
from train.corpora.merge import merged_label

__all__ = ["Corpus", "load_corpus", "merged_label"]

READERS = (profile, cas, tau, tut, cochlscene)  # each has NAME, recognises() and read()


@dataclass(frozen=True, slots=True)
class Corpus:
    name: str
    clips: list[Clip]  # each has a recording: its own file, where nothing better is known
    recordings_known: bool


def load_corpus(
    path: Path, split: Literal["train", "test"] = "train", use_labels: bool = True
) -> Corpus:
    """Read the corpus at `path`. `split` chooses the part of an official corpus that has two."""
    if not path.exists():
        raise HearsceneError(f"{path}: no such file or folder")
    name, clips = _read(path, split)
    if not clips:
        raise HearsceneError(f"{path}: holds no {split} clips")
    clips = clips if use_labels else [replace(clip, label=None) for clip in clips]
    labelled = [clip for clip in clips if clip.label]
    # A file that is cut into stretches is itself a recording.
    known = all(clip.recording or clip.end for clip in labelled or clips)
    if known and (stamped := [c for c in clips if c.recording == f"{c.location} {c.record_time}"]):
        # A recorder that stamps every file anew has said nothing about which belong together.
        known = len({clip.recording for clip in stamped}) < len(stamped)
    if split == "train":
        _refuse_reserved_labels(path, clips)
        if labelled and not known:
            _warn_of_optimism(path, clips)
    clips = [clip if clip.recording else replace(clip, recording=str(clip.path)) for clip in clips]
    return Corpus(name, clips, known)


def _read(path: Path, split: str) -> tuple[str, list[Clip]]:
    if not path.is_dir():
        for reader in (tau, tut):
            if reader.is_listing(path):
                return reader.NAME, reader.read_listing(path)
        return path.stem, read_clips(path)
    for folder in folders.unwrapped(path.resolve()):
        for reader in READERS:
            if reader.recognises(folder):
                return reader.NAME, reader.read(folder, split)
    return path.resolve().name, folders.read(path, split)


def _refuse_reserved_labels(path: Path, clips: list[Clip]) -> None:
    for clip in clips:
        if clip.label and label_key(clip.label) in RESERVED_LABELS:
            raise HearsceneError(
                f"{path}: {clip.name} has the label {clip.label!r}, which is reserved for the"
                " classifier's own answers; rename the scene, or leave such clips unlabelled"
            )


def _warn_of_optimism(path: Path, clips: list[Clip]) -> None:
    remedy = (
        f"Use {cas.APSIPA_FILES['train']}, which lists the same clips with their place and time."
        if cas.is_clip(clips[0])
        else "If files share a recording or a place, list them in a manifest with a `recording`"
        " column."
    )
    log.warning(
        "warning: %s does not say which recording each clip is from. Clips of one recording may"
        " fall on both sides of the split, and validation will then be optimistic. %s",
        path,
        remedy,
    )
