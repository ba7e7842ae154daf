"""Live classification in int8 beside recomputing the 10 s window in fp32; memory over an hour."""

import argparse
from pathlib import Path

import numpy as np
import psutil

from benchmarks.timing import cpu_milliseconds
from edge import Classifier
from edge.commands.bench import noise, one_second
from edge.embedder import WINDOW_SECONDS

MEBIBYTE = 1 << 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("int8", type=Path, help="a bundle exported with --precision int8")
    parser.add_argument("fp32", type=Path, help="the same run with --precision fp32")
    arguments = parser.parse_args()
    int8, fp32 = Classifier.load(arguments.int8, None), Classifier.load(arguments.fp32, None)
    rate = int8.bundle.description.frontend.sample_rate
    window, live = noise(WINDOW_SECONDS * rate), one_second(int8.stream(rate), noise(rate))
    rivals = {
        "window recomputed, fp32": lambda: fp32.classify(window, rate),
        "streamed, fp32": one_second(fp32.stream(rate), noise(rate)),
        "streamed, int8": live,
    }
    times = cpu_milliseconds(rivals, calls=5, turns=9)
    for name, milliseconds in times.items():
        print(
            f"{name:<24} {milliseconds:7.1f} ms/s {max(times.values()) / milliseconds:5.1f}× less"
        )
    resident = []
    for _ in range(60):
        for _ in range(60):
            live()
        resident.append(psutil.Process().memory_info().rss / MEBIBYTE)
    print(f"memory over an hour of audio: {resident[0]:.1f} MiB, varying by {np.ptp(resident):.1f}")


if __name__ == "__main__":
    main()
