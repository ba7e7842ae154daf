"""Where and when audio was heard, as the inputs of a model that uses them."""

import math
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from edge.labels import label_key

UNKNOWN_CITY = 0
TIME_FEATURES = 8


class Situation(NamedTuple):
    city: str | None = None
    time: datetime | None = None  # the local clock


def city_index(city: str | None, cities: Sequence[str]) -> int:
    """1 and up for the cities seen in training; any other is the trained `unknown` entry."""
    keys = [label_key(name) for name in cities]
    return keys.index(label_key(city)) + 1 if city and label_key(city) in keys else UNKNOWN_CITY


def time_features(time: datetime | None) -> np.ndarray:
    """Hour, month, weekday and minute, each on a circle. No real time is all zeros."""
    if time is None:
        return np.zeros(TIME_FEATURES, np.float32)
    turns = (time.hour / 24, time.month / 12, time.weekday() / 7, time.minute / 60)
    waves = [wave(math.tau * turn) for turn in turns for wave in (math.sin, math.cos)]
    return np.array(waves, np.float32)
