"""Chooses the stretches of unlabelled audio that are most worth a person's time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from edge.audio import read_audio
from edge.classifier import Classifier
from edge.conditioning import TooShort, condition
from edge.embedder import WINDOW_SECONDS, clip_windows
from edge.errors import HearsceneError
from edge.manifest import Clip
from edge.prediction import best_scene
from edge.situation import Situation

MIN_SECONDS = 3
CANDIDATES, REFINEMENTS = 12, 5


@dataclass(frozen=True, slots=True)
class Stretch:
    clip: Clip
    start: float  # seconds into the file
    end: float
    point: np.ndarray  # where it lies among other sounds
    scene: str  # the model's guess
    confidence: float


def stretches_of(model: Classifier, clip: Clip) -> list[Stretch]:
    try:
        return list(_stretches(model, clip))
    except TooShort as error:
        raise HearsceneError(f"{clip.path}: {error}") from error


def _stretches(model: Classifier, clip: Clip) -> Iterator[Stretch]:
    bundle, judge = model.bundle, model.judge()
    frontend, situation = bundle.description.frontend, Situation(clip.location, clip.record_time)
    rate, blocks = read_audio(clip.path, clip.start, clip.end)
    seconds, end = condition(blocks, rate, frontend.sample_rate), clip.start or 0.0
    while piece := list(islice(seconds, WINDOW_SECONDS)):
        start, end = end, end + sum(second.seconds for second in piece)
        for window in clip_windows(bundle.encoder, frontend, piece, situation):
            if window.seconds >= max(MIN_SECONDS, (end - start) / 2):
                fingerprint = bundle.fingerprint(window)
                verdict = judge.decide(judge.weigh(window, fingerprint, bundle.memory), end - start)
                scene = best_scene(verdict.scores)
                # Scaled to about one within a place, so that neither part drowns the other.
                place = fingerprint * np.exp(bundle.description.calibration.match_threshold) / 2
                point = np.concatenate([window.embedding, place]).astype(np.float32)
                yield Stretch(clip, start, end, point, scene, verdict.scores[scene])


def choose(stretches: list[Stretch], seconds: float) -> list[Stretch]:
    """The middle of each of as many clusters as fit, with uncertain audio weighing more."""
    lengths = np.array([stretch.end - stretch.start for stretch in stretches])
    count = max(1, round(seconds / lengths.mean()))
    if count >= len(stretches):
        return stretches
    points = np.array([stretch.point for stretch in stretches])
    weights = 1.25 - np.array([stretch.confidence for stretch in stretches])
    chosen = _spread_out(points, weights, count)
    for _ in range(REFINEMENTS):
        chosen = _move_to_middles(points, weights, chosen)
    fits = np.cumsum(lengths[chosen]) <= max(seconds + 1e-6, lengths[chosen[0]])
    return [stretches[index] for index in sorted(chosen[fits])]


def _spread_out(points: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Greedy k-means++: of a few far and uncertain candidates, the one that covers most."""
    random, norms = np.random.default_rng(0), np.vecdot(points, points)
    chosen, nearest = [], np.full(len(points), 1e6)
    for _ in range(count):
        chances = weights * nearest
        candidates = random.choice(len(points), CANDIDATES, p=chances / chances.sum())
        distances = norms + norms[candidates, None] - 2 * points[candidates] @ points.T
        outcomes = np.minimum(nearest, distances.clip(min=1e-9))
        best = (outcomes @ weights).argmin()
        chosen.append(candidates[best])
        nearest = outcomes[best]
        nearest[chosen] = 0
    return np.array(chosen)


def _move_to_middles(points: np.ndarray, weights: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """A typical member teaches more than an outlier."""
    centres = points[chosen]
    parts = np.array_split(points, 1 + len(points) // 4096)
    half_norms = np.vecdot(centres, centres) / 2
    clusters = np.concatenate([(part @ centres.T - half_norms).argmax(1) for part in parts])
    clusters[chosen] = np.arange(len(chosen))
    moved = []
    for cluster in range(len(chosen)):
        members = np.flatnonzero(clusters == cluster)
        offsets = points[members] - np.average(points[members], 0, weights[members])
        moved.append(members[np.vecdot(offsets, offsets).argmin()])
    return np.array(moved)
