"""The device runtime: audio in, scene out. It never imports torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from edge.errors import HearsceneError

if TYPE_CHECKING:
    from edge.classifier import Classifier
    from edge.prediction import Prediction, Segment

__all__ = ["Classifier", "HearsceneError", "Prediction", "Segment"]
_HOMES = {"Classifier": "classifier", "Prediction": "prediction", "Segment": "prediction"}


def __getattr__(name: str) -> Any:
    # Lazy, so that `--help` does not wait for NumPy.
    if name not in _HOMES:
        raise AttributeError(f"module 'edge' has no attribute {name!r}")
    return getattr(import_module(f"edge.{_HOMES[name]}"), name)
