import numpy as np
import pytest

from edge.decision import Verdict
from edge.smoothing import Heard, SceneTracker

HERE, THERE = 0.0, 9.0  # a place's fingerprint and spectrum


def hearing(label, score=0.9, place=HERE, enrolled=False):
    scores = {"bus": 1 - score, "park": 1 - score} | {label: score}
    return Heard(Verdict(label, score, scores), np.full(2, place), enrolled)


def follow(*stretches):
    """The steady scene after each second of (seconds, what is heard) pairs."""
    seconds = [heard for count, heard in stretches for _ in range(count)]
    segments = []
    tracker = SceneTracker(0.0, lambda _: seconds[len(segments)])
    for now, heard in enumerate(seconds, start=1):
        segments.append(tracker.update(heard, heard.fingerprint, now))
    return segments


def delay(before, *stretches):
    """From the end of the first stretch until the steady scene is `park`."""
    labels = [segment.label for segment in follow(before, *stretches)[before[0] :]]
    return labels.index("park") + 1 if "park" in labels else None


def test_a_sudden_move_is_reported_soon_and_dated_back():
    before, after = (600, hearing("bus")), (30, hearing("park", place=THERE))
    assert delay(before, after) <= 10
    assert follow(before, after)[-1].start == pytest.approx(600, abs=1)


def test_a_hasty_guess_is_corrected_by_what_a_long_stay_ignores():
    doubt = (45, hearing("park"))
    assert delay((15, hearing("bus")), doubt) <= 30
    assert delay((600, hearing("bus")), doubt) is None
    assert delay((600, hearing("bus")), (120, hearing("park"))) <= 90


def test_a_move_that_is_first_misheard_is_corrected_like_a_hasty_guess():
    misheard = (10, hearing("bus", place=THERE))
    assert delay((600, hearing("bus")), misheard, (40, hearing("park", place=THERE))) <= 40


def test_a_small_lead_never_changes_the_scene():
    assert delay((15, hearing("bus")), (3600, hearing("park", 0.6))) is None


@pytest.mark.parametrize("stay", [15, 600])
def test_an_enrolled_label_takes_over_in_the_same_time_after_any_stay(stay):
    assert 6 <= delay((stay, hearing("bus")), (30, hearing("park", 1.0, enrolled=True))) <= 10
