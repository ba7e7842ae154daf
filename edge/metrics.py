"""Scores of a set of predictions."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import TypeVar

import numpy as np

Label = TypeVar("Label", bound=Hashable)


def class_accuracies(truth: Sequence[Label], predicted: Sequence[Label]) -> dict[Label, float]:
    right = Counter(label for label, guess in zip(truth, predicted, strict=True) if label == guess)
    return {label: right[label] / count for label, count in Counter(truth).items()}


def macro_accuracy(truth: Sequence[Label], predicted: Sequence[Label]) -> float:
    """The mean accuracy of the classes that occur in `truth`."""
    accuracies = class_accuracies(truth, predicted)
    return sum(accuracies.values()) / len(accuracies)


def calibration_error(confidences: Sequence[float], right: Sequence[bool], bins: int = 10) -> float:
    """Expected calibration error, over bins of equal width."""
    confidence = np.asarray(confidences)
    index = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(index, confidence - np.asarray(right))).sum() / len(index))
