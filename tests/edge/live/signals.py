"""Made-up audio and predictions."""

import numpy as np

from edge.live.events import Audio, Status
from edge.prediction import Prediction, Segment

RATE = 16000
NOON = 1_767_268_800.0  # 2026-01-01 12:00 UTC


def ambience(seconds: float, taps: int = 8, level: float = 0.05, rate: int = RATE) -> np.ndarray:
    """Noise with an RMS of `level`: more `taps` make it duller."""
    noise = np.random.default_rng(taps).normal(size=round(seconds * rate))
    dull = np.convolve(noise, np.ones(taps), "same")
    return (level * dull / dull.std()).astype(np.float32)


def pcm(samples: np.ndarray) -> bytes:
    return (samples * 2**15).astype("<i2").tobytes()


def blocks(samples: np.ndarray, rate: int = RATE, utc: float = NOON) -> list[Audio]:
    halves = samples.reshape(-1, rate // 2, 1)
    return [Audio(half, rate, utc + (number + 1) / 2) for number, half in enumerate(halves)]


def heard(
    label: str,
    seconds: float,
    since: float = 0.0,
    origin: float = NOON,
    others: tuple[str, ...] = ("bus",),
) -> Status:
    """The status `seconds` into a stream whose steady scene has been `label` from `since` on."""
    scores = {label: 0.8} | {other: 0.2 / len(others) for other in others}
    segment = Segment(label, since, seconds, 0.7)
    return Status(origin + seconds, Prediction(label, 0.8, scores, seconds, -40.0, segment))


class Collected(list[Status]):
    """An output that keeps everything."""

    update = list.append

    def close(self) -> None:
        pass
