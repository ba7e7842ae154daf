"""The test conditions that the accuracy benchmarks share."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr
from scipy.signal import fftconvolve, lfilter

from edge.audio import find_audio, read_audio
from edge.manifest import Clip, read_manifest

RATE = 16_000
GAIN_DB = 10
Effect = Callable[[np.ndarray, np.random.Generator], np.ndarray]


@dataclass(frozen=True)
class Place:
    """One recording's clips, in order."""

    name: str
    label: str
    clips: list[np.ndarray]


def parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--test", type=Path, required=True, help="a manifest of new places")
    options.add_argument("--microphones", type=Path, required=True, help="unseen impulse responses")
    options.add_argument("--field", type=Path, help="a manifest from another corpus")
    return options


def main_tests(arguments: argparse.Namespace) -> dict[str, tuple[list[Place], Effect | None]]:
    """By name, from the options of `parser`: the audio, and what it is heard through."""
    places = read_places(arguments.test)
    tests: dict[str, tuple[list[Place], Effect | None]] = {
        "new places": (places, None),
        "new microphones": (places, any_of(read_responses(arguments.microphones))),
    }
    if arguments.field:
        tests["new corpus"] = (read_places(arguments.field), None)
    return tests


def read_mono(path: Path, start: float | None = None, end: float | None = None) -> np.ndarray:
    rate, blocks = read_audio(path, start, end)
    return soxr.resample(np.concatenate(list(blocks)).mean(1), rate, RATE)


def read_places(manifest: Path) -> list[Place]:
    groups: dict[str, list[Clip]] = defaultdict(list)
    for clip in read_manifest(manifest):
        groups[clip.recording or clip.name].append(clip)
    return [
        Place(name, str(clips[0].label), [read_mono(c.path, c.start, c.end) for c in clips])
        for name, own in groups.items()
        for clips in [sorted(own, key=lambda clip: (len(clip.name), clip.name))]
    ]


def read_responses(folder: Path) -> list[np.ndarray]:
    return [read_mono(path) for path in find_audio(folder)]


def through(samples: np.ndarray, response: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Convolved, restored to its own RMS, then given a random gain."""
    heard = fftconvolve(samples, response)[: len(samples)]
    gain = 10 ** (random.uniform(-GAIN_DB, GAIN_DB) / 20)
    return (heard * gain * samples.std() / heard.std()).astype(np.float32)


def any_of(responses: Sequence[np.ndarray]) -> Effect:
    return lambda samples, random: through(
        samples, responses[int(random.integers(len(responses)))], random
    )


def hiss(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """White noise at −65 dBFS, however quiet the scene."""
    return samples + 10 ** (-65 / 20) * random.standard_normal(len(samples), np.float32)


def hum(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """50 or 60 Hz and five harmonics, at −50 dBFS."""
    phase = 2 * np.pi * random.choice([50, 60]) * np.arange(len(samples), dtype=np.float32) / RATE
    buzz = sum(np.sin(order * phase) / order for order in range(1, 7))
    return samples + 10 ** (-50 / 20) * buzz / np.std(buzz)


def auto_gain(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Steers towards −25 dBFS with a time constant of 0.5 s, by 30 dB at most."""
    rate = 1 / (0.5 * RATE)
    power, _ = lfilter([rate], [1, rate - 1], samples**2, zi=[samples[:RATE].var()])
    return (samples * np.minimum(10 ** (-25 / 20) / np.sqrt(power + 1e-12), 10**1.5)).clip(-1, 1)


def cheap_usb(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return auto_gain(hum(hiss(samples, random), random), random)
