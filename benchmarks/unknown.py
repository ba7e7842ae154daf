"""How often sounds that are no scene are `unknown`; and AUROC for scenes left out of training."""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.conditions import RATE, read_mono, read_places
from edge import Classifier
from edge.audio import find_audio
from edge.conditioning import condition
from edge.embedder import clip_windows
from edge.prediction import UNKNOWN
from edge.situation import Situation

CLIP = 10 * RATE
GENERATED = 30
MOST_PER_FILE = 6


def generated(kind: str) -> Iterator[np.ndarray]:
    random = np.random.default_rng(0)
    for _ in range(GENERATED):
        tone = np.sin(2 * np.pi * 100 * 50 ** random.random() * np.arange(CLIP) / RATE)
        samples = tone if kind == "tones" else random.standard_normal(CLIP) / 4
        yield (32767 * samples * 10 ** random.uniform(-2, -0.3)).astype(np.int16)


def recorded(folder: Path) -> Iterator[np.ndarray]:
    for file in find_audio(folder):
        samples = read_mono(file)
        starts = range(0, max(1, len(samples) - CLIP), CLIP)[:MOST_PER_FILE]
        yield from (samples[start : start + CLIP] for start in starts)


def report(name: str, model: Classifier, clips: Iterable[np.ndarray]) -> None:
    unknown = [model.classify(clip, RATE).label == UNKNOWN for clip in clips]
    print(f"{name:<14} {np.mean(unknown):6.1%} of {len(unknown)} clips are unknown")


def novelty(model: Classifier, samples: np.ndarray) -> float:
    bundle, frontend = model.bundle, model.bundle.description.frontend
    seconds = condition([samples], RATE, frontend.sample_rate)
    windows = clip_windows(bundle.encoder, frontend, seconds, Situation())
    return float(np.mean([bundle.novelty(window) for window in windows]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--sounds", type=Path, nargs="*", default=[], help="folders: speech, music")
    parser.add_argument("--test", type=Path, help="a manifest with scenes that the model lacks")
    arguments = parser.parse_args()
    model = Classifier.load(arguments.model, None)
    for kind in ("tones", "white noise"):
        report(kind, model, generated(kind))
    for folder in arguments.sounds:
        report(folder.name, model, recorded(folder))
    if arguments.test:
        cases = [
            (p.label not in model.labels, c) for p in read_places(arguments.test) for c in p.clips
        ]
        left_out = [strange for strange, _ in cases]
        doubts = [-max(model.classify(clip, RATE).scores.values()) for _, clip in cases]
        novelties = [novelty(model, clip) for _, clip in cases]
        print(f"AUROC for left-out scenes, by novelty    {roc_auc_score(left_out, novelties):.2f}")
        print(f"AUROC for left-out scenes, by confidence {roc_auc_score(left_out, doubts):.2f}")


if __name__ == "__main__":
    main()
