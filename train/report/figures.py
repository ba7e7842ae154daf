"""Accuracy figures, with intervals by bootstrap over recordings."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from edge.metrics import class_accuracies, macro_accuracy
from train.scoring import Guess

RESAMPLES = 1000


def summarise(guesses: Sequence[Guess], labels: list[str], rule: str) -> dict[str, Any]:
    """`rule` is `head` or `knn`: the one that the details describe."""
    truth = [str(guess.clip.label) for guess in guesses]
    predicted = [getattr(guess, rule) for guess in guesses]
    recordings = [str(guess.clip.recording) for guess in guesses]
    names = [*labels, *sorted(set(truth) - set(labels))]
    pairs = Counter(zip(truth, predicted, strict=True))
    summary: dict[str, Any] = {
        "clips": len(guesses),
        "recordings": len(set(recordings)),
        "decision": rule,
        "macro_accuracy": macro_accuracy(truth, predicted),
        "per_class": dict(sorted(class_accuracies(truth, predicted).items())),
        "confusion": {"labels": names, "counts": [[pairs[a, b] for b in names] for a in names]},
        "per_device": _by("device", guesses, rule),
        "per_city": _by("location", guesses, rule),
    }
    for other in ("head", "knn"):
        answers = [getattr(guess, other) for guess in guesses]
        summary[other] = {
            "macro_accuracy": macro_accuracy(truth, answers),
            "interval": bootstrap_interval(truth, answers, recordings),
        }
    return summary


def bootstrap_interval(
    truth: Sequence[str], predicted: Sequence[str], recordings: Sequence[str]
) -> list[float]:
    """95% of macro accuracy. Clips of one recording are drawn together, as they err together."""
    scenes, groups = (np.unique(names, return_inverse=True)[1] for names in (truth, recordings))
    clips, right = np.zeros((2, groups.max() + 1, scenes.max() + 1))
    np.add.at(clips, (groups, scenes), 1)
    np.add.at(right, (groups, scenes), np.array(truth) == np.array(predicted))
    random, accuracies = np.random.default_rng(0), []
    for _ in range(RESAMPLES):
        draws = np.bincount(random.integers(len(clips), size=len(clips)), minlength=len(clips))
        totals = draws @ clips
        accuracies.append(np.mean((draws @ right)[totals > 0] / totals[totals > 0]))
    return np.percentile(accuracies, [2.5, 97.5]).tolist()


def _by(field: str, guesses: Sequence[Guess], rule: str) -> dict[str, dict[str, float]]:
    groups = defaultdict(list)
    for guess in guesses:
        if name := getattr(guess.clip, field):
            groups[name].append((guess.clip.label, getattr(guess, rule)))
    return {
        name: {"clips": len(pairs), "macro_accuracy": macro_accuracy(*zip(*pairs, strict=True))}
        for name, pairs in sorted(groups.items())
    }
