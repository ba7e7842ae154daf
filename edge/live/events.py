"""What flows from a source to the listener, and from the listener to the outputs."""

from collections.abc import Generator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Protocol

import numpy as np

from edge.prediction import Prediction


@dataclass(frozen=True, slots=True)
class Audio:
    samples: np.ndarray  # (samples, channels), float32 or int16
    rate: int
    utc: float  # POSIX time of the last sample

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def first(self, seconds: float) -> "Audio":
        kept = self.samples[: round(min(seconds, self.seconds) * self.rate)]
        return Audio(kept, self.rate, self.utc - (len(self.samples) - len(kept)) / self.rate)


@dataclass(frozen=True, slots=True)
class Gap:
    """Time without audio. What follows it does not continue what came before."""

    seconds: float
    reason: str


Source = Generator[Audio | Gap, None, None]


@dataclass(frozen=True, slots=True)
class Status:
    """Either a new prediction, or the problem that prevents one."""

    utc: float
    prediction: Prediction | None = None
    problem: str | None = None
    dropped_seconds: float = 0.0  # since the first audio

    def as_json(self) -> dict[str, Any]:
        return {
            **(self.prediction.as_json() if self.prediction else {"problem": self.problem}),
            "time": iso_time(self.utc),
            "dropped_seconds": round(self.dropped_seconds, 1),
        }


class Output(Protocol):
    def update(self, status: Status) -> None: ...

    def close(self) -> None: ...


def iso_time(utc: float) -> str:
    return datetime.fromtimestamp(round(utc), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
