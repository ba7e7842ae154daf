"""A simulated week through the listener: does memory stay flat, and does the arithmetic drift?

python -m benchmarks.soak [--days 7] [--rate 48000] [--adapt] [--model BUNDLE]

The same two minutes of audio repeat without a gap, so each of the last round's predictions should
equal one made at the same point of a round in the first hour. (Not every one: the resampler
releases samples in bursts, which moves a window's end to and fro by one encoder step.) With --adapt
they are meant to differ. The memory figures include the benchmark's own audio.
"""

import argparse
import json
import os
import tempfile
import time
from collections import deque
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
from tqdm import trange

from edge import Classifier
from edge.live import history
from edge.live.events import Audio, Source, Status
from edge.live.listener import Listener
from edge.live.outputs.lines import Lines
from edge.live.outputs.timeline import Timeline

SCENE_SECONDS = 40
SMOOTHING_TAPS = (1, 12, 150)  # one scene each, from hiss to rumble
ROUND_SECONDS = SCENE_SECONDS * len(SMOOTHING_TAPS)
MEBIBYTE = 2**20


class Watch:
    """An output that keeps the first hour's scores, the latest round's, and the memory used."""

    def __init__(self) -> None:
        self.count = 0
        self.early: list[np.ndarray] = []
        self.late: deque[list[float]] = deque(maxlen=ROUND_SECONDS)
        self.resident_mib: list[float] = []
        self.clock_error_seconds = 0.0

    def update(self, status: Status) -> None:
        assert status.prediction
        second = round(status.prediction.seconds)
        self.count += 1
        self.late.append(list(status.prediction.scores.values()))
        self.clock_error_seconds = abs(status.prediction.seconds - self.count)
        if second % ROUND_SECONDS == 0 and ROUND_SECONDS < second <= 3600:
            self.early.append(np.array(self.late))
        if second % 3600 == 0:
            self.resident_mib.append(psutil.Process().memory_info().rss / MEBIBYTE)

    def close(self) -> None:
        pass


def repeating_audio(rounds: int, rate: int) -> Source:
    noise = np.random.default_rng(0).normal(0, 0.05, SCENE_SECONDS * rate)
    scenes = [np.convolve(noise, np.ones(taps) / taps, "same") for taps in SMOOTHING_TAPS]
    blocks = np.concatenate(scenes).astype(np.float32).reshape(-1, rate // 2, 1)
    del noise, scenes
    utc = time.time()
    for _ in trange(rounds, unit="round", disable=None):
        for block in blocks:
            utc += 0.5
            yield Audio(block, rate, utc)


def soak(model: Classifier, days: float, rate: int, adapt: bool) -> dict[str, float]:
    rounds = max(round(days * 86400), 2 * 3600) // ROUND_SECONDS
    watch = Watch()
    with tempfile.TemporaryDirectory() as folder, Path(os.devnull).open("w") as null:
        path = Path(folder) / history.FILE_NAME
        with closing(Timeline(path)) as timeline:
            outputs = (watch, timeline, Lines(null, as_json=True, only_changes=False))
            Listener(model, adapt).run(repeating_audio(rounds, rate), outputs)
        history_kib = path.stat().st_size / 1024
    differences = np.abs(np.array(watch.early) - np.array(watch.late)).max(axis=2)
    return {
        "days": round(watch.count / 86400, 2),
        "predictions": watch.count,
        "resident_mib_after_an_hour": round(watch.resident_mib[0], 1),
        "resident_mib_at_the_end": round(watch.resident_mib[-1], 1),
        "largest_score_drift": float(differences.min(axis=0).max()),
        "clock_error_seconds": watch.clock_error_seconds,
        "history_kib": history_kib,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=float, default=7.0)
    parser.add_argument("--rate", type=int, choices=(16000, 44100, 48000), default=48000)
    parser.add_argument("--adapt", action="store_true")
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    model = Classifier.load(arguments.model, profile=False)
    print(json.dumps(soak(model, arguments.days, arguments.rate, arguments.adapt)))


if __name__ == "__main__":
    main()
