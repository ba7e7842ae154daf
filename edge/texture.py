"""Plain statistics of a window. They keep what the encoder is trained to ignore: the place."""

from functools import cache, lru_cache

import numpy as np

from edge.frontend import FrontEnd, mel_filters

LAG_SECONDS = 0.1
MIRRORED_FRAMES = 2  # a stream's first frames reach into padding, which can click


def texture(frames: np.ndarray, frontend: FrontEnd) -> np.ndarray:
    """Per band: the spectrum's shape; how much it varies, in all and from frame to frame; how
    much single bands stand out, and for how long, as notes do. Last, its nearness to white noise.

    Gain changes none of it. A microphone's colour changes only the shape and the last number.
    """
    frames = frames[MIRRORED_FRAMES:]
    count = len(frames)
    spectrum = time_mean(frames)
    swing = frames - spectrum
    energy = time_mean(swing * swing)
    change = 2 * (energy - time_mean(swing[1:] * swing[:-1]) * ((count - 1) / count))
    ridges = swing[:: max(1, frontend.frames(LAG_SECONDS))] @ _ridge_filter(frontend.bands)
    lasting = np.maximum(time_mean(ridges[1:] * ridges[:-1]), 0) + 0.5
    variances = np.concatenate([energy, change, time_mean(ridges * ridges), lasting])
    shape = spectrum - spectrum.sum() / len(spectrum)
    colour = shape - _white_shape(frontend)
    whiteness = 1 / (0.2 + np.sqrt(colour @ colour / len(colour)))
    return np.concatenate([shape, np.log(variances + 0.01), [whiteness]])


def for_places(textures: np.ndarray) -> np.ndarray:
    """The part that a fingerprint is made from."""
    return textures[..., :-1]


def for_novelty(textures: np.ndarray, frontend: FrontEnd) -> np.ndarray:
    """Without the shape, as a new microphone is no reason to say `unknown`."""
    return textures[..., frontend.bands :]


def closeness(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Minus the log distance of fingerprints. A microphone shifts both alike, and so cancels."""
    difference = first - second
    return -0.5 * np.log(np.vecdot(difference, difference) + 1e-3)


def time_mean(frames: np.ndarray) -> np.ndarray:
    """As a product, which is several times as fast as `mean` down so few bands."""
    return _equal_shares(len(frames)) @ frames


@lru_cache(maxsize=16)
def _equal_shares(count: int) -> np.ndarray:
    return np.ones(count, np.float32) / count


@cache
def _ridge_filter(bands: int) -> np.ndarray:
    """Each inner band minus the mean of its two neighbours."""
    unit = np.eye(bands, dtype=np.float32)
    return unit[:, 1:-1] - (unit[:, 2:] + unit[:, :-2]) / 2


@cache
def _white_shape(frontend: FrontEnd) -> np.ndarray:
    spectrum = 10 * np.log10(mel_filters(frontend).sum(0) + 1e-10)
    return spectrum - spectrum.mean()
