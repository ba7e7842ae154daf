"""Compares the starter's predictions on two machines: `write FILE` on one, `compare FILE` on the
other. `.ci/arm` runs it natively and under emulation.
"""

import argparse
import json
import platform
import sys
from pathlib import Path

import numpy as np

from edge import Classifier
from tests.edge.live.signals import RATE, ambience

TOLERANCE = 0.02  # a rounding difference in the front end can move an int8 value by one step


def predictions() -> list[dict]:
    model = Classifier.load(profile=False)
    model.self_test()
    clips = [ambience(4, taps) for taps in (1, 8, 60)]
    stream = model.stream(48000)  # taken as 48 kHz, so that the resampler is compared too
    results = [model.classify(clip, RATE) for clip in clips]
    results += stream.push(np.tile(np.concatenate(clips), 3))
    return [result.as_json() for result in results]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("write", "compare"))
    parser.add_argument("file", type=Path)
    arguments = parser.parse_args()
    if arguments.action == "write":
        arguments.file.write_text(json.dumps(predictions()))
        return
    pairs = list(zip(predictions(), json.loads(arguments.file.read_text()), strict=True))
    worst = max(
        abs(score - theirs["scores"][label])
        for ours, theirs in pairs
        for label, score in ours["scores"].items()
    )
    relabelled = sum(ours["label"] != theirs["label"] for ours, theirs in pairs)
    print(
        f"{platform.machine()}: {relabelled} of {len(pairs)} labels differ, "
        f"and scores differ by at most {worst:.1e}"
    )
    sys.exit(relabelled > 0 or worst > TOLERANCE)


if __name__ == "__main__":
    main()
