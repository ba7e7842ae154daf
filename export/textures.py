"""Fits the two maps of a window's texture: to a place's fingerprint, and to novelty."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch

from edge.embedder import WINDOW_SECONDS
from edge.frontend import FrontEnd, LogMel
from edge.texture import for_novelty, for_places, texture
from train.devices import SimulatedMicrophones, added
from train.features import Excerpt
from train.guessing import neighbourhoods
from train.inference import group_means
from train.recipe import Microphones

# A microphone or a gain that the model has not met is no reason to say `unknown`.
OTHER_MICROPHONES = Microphones(
    colour_probability=1.0, hiss_probability=0.1, hum_probability=0.1, auto_gain_probability=0.1
)
FINGERPRINT_SIZE = 48
HUMS = 64
SHRINKAGE = 0.1
LEAST_WEIGHT = 0.15  # of a direction in which the training places happen not to differ


@dataclass(frozen=True)
class Textures:
    clean: np.ndarray
    shifted: np.ndarray  # the same windows through a simulated microphone
    humming: np.ndarray  # each excerpt's first window under loud mains hum
    owners: np.ndarray  # each window's excerpt
    places: np.ndarray  # and its place: a number shared within a recording


def measure_textures(
    excerpts: Sequence[Excerpt], frontend: FrontEnd, seconds: float = WINDOW_SECONDS
) -> Textures:
    """Of the first `seconds` of each window that covers the excerpts."""
    microphones = SimulatedMicrophones(OTHER_MICROPHONES, frontend, None)
    length = frontend.frames(WINDOW_SECONDS)
    clean, shifted, humming, owners = [], [], [], []
    torch.manual_seed(0)
    for index, excerpt in enumerate(excerpts):
        count = min(frontend.frames(seconds), excerpt.frames)
        crops = [excerpt.read(offset, count) for offset in excerpt.window_offsets(length)]
        frames = np.array(crops, np.float32)
        clean += [texture(own, frontend) for own in frames]
        shifted += [texture(own, frontend) for own in microphones(torch.from_numpy(frames)).numpy()]
        hum = _hums(frontend)[index % HUMS][:count] + frames[0].mean(0).max()
        humming.append(texture(added(*map(torch.from_numpy, (frames[0], hum))).numpy(), frontend))
        owners += [index] * len(crops)
    return Textures(
        np.array(clean),
        np.array(shifted),
        np.array(humming),
        np.array(owners),
        neighbourhoods(excerpts)[owners],
    )


def fit_places(textures: Textures) -> np.ndarray:
    """Discriminant analysis by place: it shrinks what varies within one, and keeps the rest."""
    clean = for_places(textures.clean)
    centres = group_means(clean, textures.places)[textures.places]
    spread = clean.var(0)
    whitening = _whitening(clean - centres, SHRINKAGE, 0.002 * spread)
    between, directions = np.linalg.eigh(np.cov(centres @ whitening, rowvar=False))
    weights = np.maximum((between.clip(min=0) / (1 + between)) ** 1.4, LEAST_WEIGHT)
    projection = (whitening @ directions * weights)[:, ::-1][:, :FINGERPRINT_SIZE]
    return _table(clean.mean(0), projection)


def fit_novelty(textures: Textures, frontend: FrontEnd) -> np.ndarray:
    kinds = [textures.clean, textures.shifted, textures.humming]
    familiar = for_novelty(np.concatenate(kinds), frontend)
    origin = familiar.mean(0)
    # With few windows for its size, a covariance has only its diagonal to trust.
    shrinkage = min(1, max(SHRINKAGE, familiar.shape[1] / len(familiar)))
    return _table(origin, _whitening(familiar - origin, shrinkage, 0))


@cache
def _hums(frontend: FrontEnd) -> list[np.ndarray]:
    """From waveforms, in dB over a scene's loudest band: harmonics beat against the frame rate,
    which a steady spectrum would not show, and which would pass for music.
    """
    random, hums = np.random.default_rng(0), []
    time = np.arange(WINDOW_SECONDS * frontend.sample_rate) / frontend.sample_rate
    for _ in range(HUMS):
        mains_hz = random.choice([50, 60]) * random.uniform(0.998, 1.002)
        orders = np.arange(1, random.integers(3, 10))
        turns = mains_hz * orders[:, None] * time + random.random((len(orders), 1))
        wave = orders ** -random.uniform(0.5, 2) @ np.sin(2 * np.pi * turns)
        frames = LogMel(frontend).push(wave.astype(np.float32), last=True)
        hums.append(frames - frames.mean(0).max() + random.uniform(-10, 20) * frontend.power / 2)
    return hums


def _whitening(deviations: np.ndarray, shrinkage: float, floor: np.ndarray | float) -> np.ndarray:
    covariance = deviations.T.astype(float) @ deviations / len(deviations)
    diagonal = shrinkage * covariance.diagonal() + floor + 1e-4
    return np.linalg.inv(np.linalg.cholesky((1 - shrinkage) * covariance + np.diag(diagonal))).T


def _table(origin: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return np.column_stack([origin, matrix]).astype(np.float16)
