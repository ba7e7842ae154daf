"""Plain statistics of a window. They keep what the encoder is trained to ignore: the place."""

import numpy as np

LAGS = (1, 4)  # frames


def texture(frames: np.ndarray) -> np.ndarray:
    """Per band: the spectrum's shape, then how much it varies, in all and over each lag.

    A change of gain leaves it as it is.
    """
    count = len(frames)
    spectrum = np.full(count, 1 / count, np.float32) @ frames
    swing = frames - spectrum
    energy = np.einsum("tb,tb->b", swing, swing)
    changes = [2 * (energy - np.einsum("tb,tb->b", swing[lag:], swing[:-lag])) for lag in LAGS]
    variances = np.concatenate([energy, *changes]) / count
    return np.concatenate([spectrum - spectrum.sum() / len(spectrum), np.log(variances + 0.01)])


def closeness(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Minus the log distance of fingerprints. A microphone shifts both alike, and so cancels."""
    difference = first - second
    return -0.5 * np.log(np.vecdot(difference, difference) + 1e-3)
