"""What `--adapt` gains or costs, one microphone per stream, in every order of scenes."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np

from benchmarks import conditions
from benchmarks.conditions import RATE
from edge import Classifier
from edge.embedder import CLIP_HOP_SECONDS, WINDOW_SECONDS
from edge.metrics import macro_accuracy
from edge.stream import Stream

Labelled = tuple[str, np.ndarray]
SINGLE_SCENE_CLIPS = 120  # an hour, by which time the adaptation has long stopped changing


def guess(stream: Stream, samples: np.ndarray) -> str:
    """From the windows that lie wholly inside the clip."""
    stream.reset()
    predictions = stream.push(samples)
    full = predictions[WINDOW_SECONDS - 1 :: CLIP_HOP_SECONDS] or predictions[-1:]
    return max(full[0].scores, key=lambda label: sum(np.log(p.scores[label] + 1e-9) for p in full))


def accuracy(stream: Stream, clips: Sequence[Labelled]) -> float:
    return macro_accuracy([label for label, _ in clips], [guess(stream, own) for _, own in clips])


def gains(model: Classifier, clips: list[Labelled], seed: int) -> dict[str, float]:
    plain = model.stream(RATE)
    guesses = [guess(plain, samples) for _, samples in clips]
    fixed = macro_accuracy([label for label, _ in clips], guesses)
    shuffled = [clips[at] for at in np.random.default_rng(seed).permutation(len(clips))]
    figures = {
        "not adapting": fixed,
        "shuffled": accuracy(model.stream(RATE, adapt=True), shuffled) - fixed,
        "sorted": accuracy(model.stream(RATE, adapt=True), sorted(clips, key=lambda c: c[0]))
        - fixed,
    }
    scene = model.labels[seed % len(model.labels)]
    own = [samples for label, samples in clips if label == scene]
    stream = model.stream(RATE, adapt=True)
    for index in range(SINGLE_SCENE_CLIPS):
        guess(stream, own[index % len(own)])
    # Each other clip meets the state that the single scene left, not one mended by the others.
    shared = {id(part): part for part in (model, model.bundle, model.bundle.encoder)}
    others = [
        (label, before, guess(deepcopy(stream, dict(shared)), samples))
        for (label, samples), before in zip(clips, guesses, strict=True)
        if label != scene
    ]
    truth, before, after = zip(*others, strict=True)
    figures["after a single scene"] = macro_accuracy(truth, after) - macro_accuracy(truth, before)
    return figures


def main() -> None:
    parser = conditions.parser(__doc__)
    parser.add_argument("--model", type=Path, required=True)
    arguments = parser.parse_args()
    model, random = Classifier.load(arguments.model, None), np.random.default_rng(0)
    clips = [(p.label, clip) for p in conditions.read_places(arguments.test) for clip in p.clips]
    results = {
        "own microphone": [gains(model, clips, len(model.labels) - 1)],
        "new microphones": [],
    }
    for seed, response in enumerate(conditions.read_responses(arguments.microphones)):
        heard = [(label, conditions.through(clip, response, random)) for label, clip in clips]
        results["new microphones"].append(gains(model, heard, seed))
    for condition, runs in results.items():
        for name in runs[0]:
            values = [100 * figures[name] for figures in runs]
            print(
                f"{condition}, {name:<22} mean {np.mean(values):+5.1f}, worst {min(values):+5.1f}"
            )


if __name__ == "__main__":
    main()
