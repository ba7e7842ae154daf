"""Training audio through the device's own embedder."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from tqdm import tqdm

from edge.embedder import WINDOW_SECONDS, Embedder, Window
from edge.encoder import Encoder
from edge.frontend import FrontEnd
from edge.memory import Memory
from edge.situation import Situation
from train.bank import build_memory
from train.features import Excerpt
from train.run import Run

EXCERPTS_PER_CONDENSED_ENTRY = 40  # more would not move the centres


def situation_of(excerpt: Excerpt) -> Situation:
    return Situation(excerpt.clip.location, excerpt.clip.record_time)


def windows_ending_at(
    encoder: Encoder, frontend: FrontEnd, excerpt: Excerpt, ends: Iterable[int]
) -> list[Window]:
    """`ends` are frame numbers, rising."""
    embedder, frames = Embedder(encoder, frontend), excerpt.read().astype(np.float32)
    start, windows = 0, []
    for end in ends:
        window = embedder.embed_frames(frames[start:end], situation_of(excerpt))
        assert window, "every network gives a window for one second of frames"
        windows.append(window)
        start = end
    return windows


def covering_windows(encoder: Encoder, frontend: FrontEnd, excerpt: Excerpt) -> list[Window]:
    length = frontend.frames(WINDOW_SECONDS)
    ends = [offset + length for offset in excerpt.window_offsets(length)]
    return windows_ending_at(encoder, frontend, excerpt, ends)


def sample(excerpts: Sequence[Excerpt], per_scene: int) -> list[Excerpt]:
    """Evenly spread over each scene's audio, and the same every time."""
    by_scene: dict[str | None, list[Excerpt]] = defaultdict(list)
    for excerpt in excerpts:
        by_scene[excerpt.clip.label].append(excerpt)
    return [
        own[index]
        for own in by_scene.values()
        for index in np.linspace(0, len(own) - 1, min(per_scene, len(own)), dtype=int)
    ]


def embed_bank(encoder: Encoder, run: Run, validated: bool, labelled: Sequence[Excerpt]) -> Memory:
    record, decision = run.record, run.record.recipe.decision
    if decision.bank_per_scene:
        labelled = sample(labelled, decision.bank_per_scene * EXCERPTS_PER_CONDENSED_ENTRY)
    embeddings, scenes = [], []
    for excerpt in tqdm(labelled, "memory bank", leave=False, disable=None):
        for window in covering_windows(encoder, record.recipe.frontend, excerpt):
            embeddings.append(window.embedding)
            scenes.append(record.labels.index(str(excerpt.clip.label)))
    return build_memory(np.array(embeddings), np.array(scenes), run.network(validated), decision)
