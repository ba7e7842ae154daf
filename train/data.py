"""Everything a run reads: its corpora as cached excerpts, split for validation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from edge.errors import HearsceneError, log
from edge.labels import label_key
from edge.manifest import Clip, overlap, respelled
from train.corpora import load_corpus, merged_label
from train.features import Excerpt, load_excerpts
from train.recipe import Recipe
from train.split import Split, split

MAX_NAMES_SHOWN = 5


@dataclass(frozen=True)
class Data:
    name: str
    recordings_known: bool
    clips: list[Clip]  # the target corpus, then the extra unlabelled audio
    labels: list[str]
    cities: list[str]
    split: Split
    foreign_files: set[Path]  # unlabelled audio that may be of other scenes than the corpus
    pretraining: list[list[Excerpt]]

    def pretraining_clips(self) -> list[Clip]:
        return [excerpt.clip for corpus in self.pretraining for excerpt in corpus]

    def with_all_labels(self, recipe: Recipe) -> "Data":
        excerpts = load_excerpts(self.clips, recipe.frontend)
        return replace(self, split=split(excerpts, 0, 0))


def one_hot(excerpts: Sequence[Excerpt], labels: Sequence[str]) -> np.ndarray:
    """A row of zeros for an unlabelled excerpt."""
    rows = dict(zip(labels, np.eye(len(labels), dtype=np.float32), strict=True))
    nothing = np.zeros(len(labels), np.float32)
    return np.array([rows.get(excerpt.clip.label or "", nothing) for excerpt in excerpts])


def load_data(
    recipe: Recipe, target: Path, unlabelled: Sequence[Path], pretrain: Sequence[Path]
) -> Data:
    corpus = load_corpus(target)
    own = {(clip.path, clip.start, clip.end) for clip in corpus.clips}
    foreign = [
        clip
        for path in unlabelled
        for clip in load_corpus(path, use_labels=False).clips
        if (clip.path, clip.start, clip.end) not in own
    ]
    clips = _one_recording_per_file(corpus.clips + foreign)
    excerpts = load_excerpts(clips, recipe.frontend)
    labels = sorted({excerpt.clip.label for excerpt in excerpts if excerpt.clip.label})
    if len(labels) < 2:
        raise HearsceneError(f"{target}: training needs labelled audio of two scenes or more")
    parts = split(excerpts, recipe.validation_share, recipe.frontend.frames(1))
    if recipe.validation_share and parts.unvalidated:
        log.warning(
            "warning: unvalidated, with no second recording to hold out: %s. Each is split by "
            "time, so its accuracy says nothing about new places.",
            ", ".join(parts.unvalidated),
        )
    # A city that is only ever unlabelled would keep an embedding that no label has shaped.
    cities = {
        label_key(e.clip.location): e.clip.location for e in parts.labelled if e.clip.location
    }
    return Data(
        corpus.name,
        corpus.recordings_known,
        clips,
        labels,
        sorted(cities.values()),
        parts,
        {clip.path for clip in foreign},
        [_pretraining(path, recipe, parts) for path in pretrain if "pretrain" in recipe.stages],
    )


def load_test(path: Path, data: Data, inherited: Iterable[Clip]) -> list[Clip]:
    """The test clips, with labels spelled as in training. Other runs heard `inherited` for us."""
    clips = respelled(load_corpus(path, "test").clips, data.labels)
    seen = [*data.clips, *data.pretraining_clips(), *inherited]
    if shared := overlap(seen, clips):
        message = "warning: %s: %d test recordings also appear in training, so it flatters: %s"
        log.warning(message, path, len(shared), ", ".join(shared[:MAX_NAMES_SHOWN]))
    if strange := sorted({clip.label for clip in clips if clip.label} - set(data.labels)):
        log.warning("warning: %s: no training audio is labelled %s", path, ", ".join(strange))
    return clips


def _one_recording_per_file(clips: list[Clip]) -> list[Clip]:
    """Audio given both in the corpus and as unlabelled keeps the corpus's recording."""
    named = {clip.path: clip.recording for clip in reversed(clips)}
    return [
        replace(clip, recording=named[clip.path]) if clip.recording == str(clip.path) else clip
        for clip in clips
    ]


def _pretraining(path: Path, recipe: Recipe, parts: Split) -> list[Excerpt]:
    held_files = {excerpt.clip.path for excerpt in parts.validation}
    clips = [
        replace(clip, label=merged_label(clip.label))
        for clip in load_corpus(path).clips
        if clip.label and clip.recording not in parts.held_recordings
        if clip.path not in held_files
    ]
    if not clips:
        raise HearsceneError(f"{path}: has no labelled audio to pretrain on")
    return load_excerpts(clips, recipe.frontend)
