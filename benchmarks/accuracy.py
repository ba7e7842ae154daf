"""A bundle's accuracy, calibration and wrong `unknown`s: new places, microphones and corpus."""

import json
from pathlib import Path

import numpy as np

from benchmarks import conditions
from benchmarks.conditions import RATE, Effect, Place
from edge import Classifier
from edge.metrics import calibration_error, macro_accuracy
from edge.prediction import UNKNOWN


def first(seconds: int) -> Effect:
    return lambda samples, _: samples[: seconds * RATE]


def measure(
    model: Classifier, places: list[Place], effect: Effect | None = None
) -> dict[str, float]:
    random = np.random.default_rng(0)
    truth = [place.label for place in places for _ in place.clips]
    clips = (clip for place in places for clip in place.clips)
    found = [model.classify(effect(clip, random) if effect else clip, RATE) for clip in clips]
    confidences = [max(prediction.scores.values()) for prediction in found]
    right = [prediction.scene == label for prediction, label in zip(found, truth, strict=True)]
    return {
        "macro_accuracy": macro_accuracy(truth, [prediction.scene for prediction in found]),
        "calibration_error": calibration_error(confidences, right),
        "overconfidence": float(np.mean(confidences) - np.mean(right)),
        "unknown": float(np.mean([prediction.label == UNKNOWN for prediction in found])),
    }


def main() -> None:
    parser = conditions.parser(__doc__)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--brief", action="store_true", help="only the three main tests")
    arguments = parser.parse_args()
    model, tests = Classifier.load(arguments.model, None), conditions.main_tests(arguments)
    if not arguments.brief:
        places, _ = tests["new places"]
        faults = (conditions.hiss, conditions.hum, conditions.auto_gain, conditions.cheap_usb)
        tests |= {fault.__name__: (places, fault) for fault in faults}
        tests |= {f"first {seconds} s": (places, first(seconds)) for seconds in (1, 3, 10)}
    for name, test in tests.items():
        figures = {key: round(value, 3) for key, value in measure(model, *test).items()}
        print(json.dumps({"test": name} | figures), flush=True)


if __name__ == "__main__":
    main()
