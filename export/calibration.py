"""Confidence, `unknown` and enrolment thresholds, from recordings that the model has not heard."""

from collections.abc import Sequence

import numpy as np

from edge.bundle import Calibration, Projection
from edge.embedder import CLIP_HOP_SECONDS, WINDOW_SECONDS
from edge.frontend import FrontEnd
from edge.memory import softmax
from edge.texture import closeness, for_novelty, for_places
from export.checks import Candidate
from export.embedding import windows_ending_at
from export.textures import Textures, fit_novelty, fit_places, measure_textures
from train.features import Excerpt
from train.inference import group_means
from train.run import RunRecord

LENGTHS_SECONDS = (1, 2, 3, 5, 10, 30)
FAMILIAR_SHARE = 0.96  # of validation windows stay under the novelty limit
FALSE_MATCH_SHARE = 0.007  # of windows pass for a given other place
MATCH_SLOPE = 20.0
MAX_COMPARED = 1000


def calibrate(
    candidate: Candidate, record: RunRecord, training: Textures, validation: Sequence[Excerpt]
) -> Calibration:
    frontend = record.recipe.frontend
    temperatures = _temperatures(candidate, record, validation)
    novelty = Projection(fit_novelty(training, frontend))
    limits = [_novelty_limit(novelty, validation, frontend, length) for length in temperatures]
    places = Projection(fit_places(training))
    return Calibration(
        seconds=[float(length) for length in temperatures],
        temperatures=_never_rising(list(temperatures.values())),
        novelty_limits=_never_rising(limits),
        match_threshold=_match_threshold(places, measure_textures(validation, frontend)),
        match_slope=MATCH_SLOPE,
    )


def fit_temperature(evidence: np.ndarray, truth: np.ndarray, recordings: int) -> float:
    """The one at which mean confidence equals accuracy. A few recordings never prove certainty."""
    accuracy = (np.mean(evidence.argmax(1) == truth) * recordings + 0.5) / (recordings + 1)
    low, high = 1e-4, 1e3
    for _ in range(30):
        middle = (low * high) ** 0.5
        too_sure = softmax(evidence / middle).max(1).mean() > accuracy
        low, high = (middle, high) if too_sure else (low, middle)
    return high


def _temperatures(
    candidate: Candidate, record: RunRecord, excerpts: Sequence[Excerpt]
) -> dict[int, float]:
    frontend, decision = record.recipe.frontend, record.recipe.decision.by
    cases: dict[int, list[tuple[np.ndarray, Excerpt]]] = {length: [] for length in LENGTHS_SECONDS}
    short = [length for length in LENGTHS_SECONDS if length < WINDOW_SECONDS]
    ends = [*short, *range(WINDOW_SECONDS, LENGTHS_SECONDS[-1] + 1, CLIP_HOP_SECONDS)]
    for excerpt in excerpts:
        own = [end for end in ends if frontend.frames(end) <= 1.05 * excerpt.frames]
        windows = windows_ending_at(candidate.encoder, frontend, excerpt, map(frontend.frames, own))
        evidence = [window.evidence(decision, candidate.memory) for window in windows]
        for index, end in enumerate(own):
            if end in cases:  # a long clip is the mean of its full windows
                mean = np.mean(evidence[min(index, len(short)) : index + 1], axis=0)
                cases[end].append((mean, excerpt))
    return {
        length: fit_temperature(
            np.array([evidence for evidence, _ in own]),
            np.array([record.labels.index(str(excerpt.clip.label)) for _, excerpt in own]),
            len({excerpt.clip.recording for _, excerpt in own}),
        )
        for length, own in cases.items()
        if len(own) >= len(excerpts) / 2
    }


def _novelty_limit(
    novelty: Projection, excerpts: Sequence[Excerpt], frontend: FrontEnd, seconds: int
) -> float:
    textures = measure_textures(excerpts, frontend, min(seconds, WINDOW_SECONDS))
    familiar = for_novelty(np.concatenate([textures.clean, textures.shifted]), frontend)
    distances = np.linalg.norm(novelty(familiar), axis=1)
    margin = 1 + 1 / len({excerpt.clip.recording for excerpt in excerpts})
    return float(np.quantile(distances, FAMILIAR_SHARE) * margin)


def _match_threshold(places: Projection, textures: Textures) -> float:
    """Each excerpt plays an enrolment, and the windows of every other place try to pass for it."""
    prints = places(for_places(textures.clean))
    enrolled = group_means(prints, textures.owners)
    own_places = textures.places[np.unique(textures.owners, return_index=True)[1]]
    impostors = [
        closeness(prints[textures.places != place][:MAX_COMPARED], prototype)
        for prototype, place in zip(enrolled[:MAX_COMPARED], own_places, strict=False)
    ]
    return float(np.quantile(np.concatenate([[-10.0], *impostors]), 1 - FALSE_MATCH_SHARE))


def _never_rising(values: list[float]) -> list[float]:
    """Less audio must never make the model surer."""
    return np.maximum.accumulate(values[::-1])[::-1].tolist()
