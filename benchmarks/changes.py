"""How soon a change of scene is reported, and how often one is reported that did not happen."""

import argparse
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.conditions import RATE, Place, read_places
from edge import Classifier

ORDERS = 3


def tour(places: list[Place], seed: int) -> list[Place]:
    """Shuffled, with no scene twice in a row."""
    shuffled = [places[at] for at in np.random.default_rng(seed).permutation(len(places))]
    return shuffled[:1] + [now for last, now in pairwise(shuffled) if now.label != last.label]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--test", type=Path, required=True, help="a manifest of new places")
    arguments = parser.parse_args()
    model, places = Classifier.load(arguments.model, None), read_places(arguments.test)
    delays, right_delays, false, right, right_alone = [], [], 0, [], []
    for seed in range(ORDERS):
        stream, start = model.stream(RATE), 0.0
        for index, place in enumerate(tour(places, seed)):
            changes, labels = [], []
            for second, prediction in enumerate(stream.push(np.concatenate(place.clips)), start=1):
                if segment := prediction.segment:
                    changes += [second] * (segment.start != start)
                    start = segment.start
                labels.append(segment and segment.label)
                right_alone.append(prediction.label == place.label)
            right += [label == place.label for label in labels]
            false += max(0, len(changes) - (index > 0))  # the first in each new place is real
            if index:
                delays.append(changes[0] if changes else np.inf)
                right_delays.append(
                    labels.index(place.label) + 1 if place.label in labels else np.inf
                )
    print(f"{len(delays)} changes, {len(right) / 3600:.1f} h; {np.isinf(delays).mean():.0%} missed")
    print(f"median delay                 {np.median(delays):.0f} s")
    print(f"  until the right scene      {np.median(right_delays):.0f} s")
    print(f"false changes in ten minutes {600 * false / len(right):.2f}")
    print(f"time with the right scene    {np.mean(right):.1%}")
    print(f"  by each second's own label {np.mean(right_alone):.1%}")


if __name__ == "__main__":
    main()
