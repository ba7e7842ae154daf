"""Fits the two maps of a window's texture: to a place's fingerprint, and to novelty."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from edge.embedder import WINDOW_SECONDS
from edge.frontend import FrontEnd
from edge.texture import for_novelty, for_places, texture
from train.devices import SimulatedMicrophones
from train.features import Excerpt
from train.guessing import neighbourhoods
from train.inference import group_means
from train.recipe import Microphones

# A microphone or a gain that the model has not met is no reason to say `unknown`.
OTHER_MICROPHONES = Microphones(
    colour_probability=1.0, hiss_probability=0.1, hum_probability=0.1, auto_gain_probability=0.1
)
FINGERPRINT_SIZE = 48
SHRINKAGE = 0.1
LEAST_WEIGHT = 0.15  # of a direction in which the training places happen not to differ


@dataclass(frozen=True)
class Textures:
    clean: np.ndarray
    shifted: np.ndarray  # the same windows through a simulated microphone
    owners: np.ndarray  # each window's excerpt
    places: np.ndarray  # and its place: a number shared within a recording


def measure_textures(
    excerpts: Sequence[Excerpt], frontend: FrontEnd, seconds: float = WINDOW_SECONDS
) -> Textures:
    """Of the first `seconds` of each window that covers the excerpts."""
    microphones = SimulatedMicrophones(OTHER_MICROPHONES, frontend, None)
    length = frontend.frames(WINDOW_SECONDS)
    clean, shifted, owners = [], [], []
    torch.manual_seed(0)
    for index, excerpt in enumerate(excerpts):
        count = min(frontend.frames(seconds), excerpt.frames)
        crops = [excerpt.read(offset, count) for offset in excerpt.window_offsets(length)]
        frames = np.array(crops, np.float32)
        clean += [texture(own, frontend) for own in frames]
        shifted += [texture(own, frontend) for own in microphones(torch.from_numpy(frames)).numpy()]
        owners += [index] * len(crops)
    return Textures(
        np.array(clean), np.array(shifted), np.array(owners), neighbourhoods(excerpts)[owners]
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
    familiar = for_novelty(np.concatenate([textures.clean, textures.shifted]), frontend)
    origin = familiar.mean(0)
    # With few windows for its size, a covariance has only its diagonal to trust.
    shrinkage = min(1, max(SHRINKAGE, familiar.shape[1] / len(familiar)))
    return _table(origin, _whitening(familiar - origin, shrinkage, 0))


def _whitening(deviations: np.ndarray, shrinkage: float, floor: np.ndarray | float) -> np.ndarray:
    covariance = deviations.T.astype(float) @ deviations / len(deviations)
    diagonal = shrinkage * covariance.diagonal() + floor + 1e-4
    return np.linalg.inv(np.linalg.cholesky((1 - shrinkage) * covariance + np.diag(diagonal))).T


def _table(origin: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return np.column_stack([origin, matrix]).astype(np.float16)
