"""Generated sounds for the tests. They stand for no real scene."""

import numpy as np
import soundfile

RATE = 16_000


def room(seconds, seed=0, slope=1.0, bump_hz=None):
    """Noise that falls with frequency and drifts a little, as most places do."""
    count = round(seconds * RATE)
    random = np.random.default_rng(seed)
    hz = np.fft.rfftfreq(count, 1 / RATE)
    shape = (hz + 60) ** -slope
    if bump_hz:
        shape = shape * (1 + 6 * np.exp(-(np.log((hz + 1) / bump_hz) ** 2) * 20))
    noise = np.fft.irfft(np.fft.rfft(random.standard_normal(count)) * shape, count)
    knots = random.normal(0, 0.15, round(2 * seconds) + 2)
    noise *= np.exp(np.interp(np.arange(count) / RATE, np.arange(len(knots)) / 2, knots))
    return (0.02 * noise / noise.std()).astype(np.float32)


def activity(kind, seconds, seed):
    """Something going on over one shared background."""
    return _activity(kind, seconds, seed).astype(np.float32)


def _activity(kind, seconds, seed):
    background = room(seconds, seed)
    time, random = np.arange(len(background)) / RATE, np.random.default_rng(seed + 1000)
    if kind == "tv":  # syllables in the speech band
        syllables = np.repeat(random.random(round(seconds * 5) + 1) ** 2, RATE // 5)[: len(time)]
        return background + room(seconds, seed + 1, 0.5, 900) * syllables
    if kind == "cooking":  # a sizzle, and clatter
        knocks = np.exp(-40 * (time % 0.9)) * np.sin(2 * np.pi * 3100 * time)
        return background + 0.3 * room(seconds, seed + 1, -0.3) + 0.05 * knocks
    return background


def tone(seconds, hz=1000):
    return (0.3 * np.sin(2 * np.pi * hz * np.arange(seconds * RATE) / RATE)).astype(np.float32)


def write(path, samples, rate=RATE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, **options)
    return path
