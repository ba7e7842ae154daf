import pytest

from edge.live.events import Gap
from edge.live.listener import Listener
from tests.edge.live.signals import NOON, Collected, ambience, blocks


def listen(model, events, **options):
    statuses = Collected()
    Listener(model).run(events, [statuses], **options)
    return statuses


def test_one_prediction_a_second_is_stamped_with_its_own_time(model):
    statuses = listen(model, blocks(ambience(4)))
    assert [status.prediction.seconds for status in statuses] == [1, 2, 3, 4]
    assert [status.utc - NOON for status in statuses] == [1, 2, 3, 4]


def test_audio_from_before_a_gap_never_reaches_a_prediction_after_it(model, messages):
    before, after = blocks(ambience(2.5, taps=1, level=0.2)), blocks(ambience(3, taps=60))
    statuses = listen(model, [*before, Gap(1.0, "unplugged"), Gap(2.0, "unplugged"), *after])
    assert [status.problem for status in statuses[2:4]] == ["unplugged"] * 2
    assert [status.prediction for status in statuses[2:4]] == [None] * 2
    fresh = listen(model, after)
    assert [s.prediction for s in statuses[4:]] == [s.prediction for s in fresh]
    assert [s.utc for s in statuses[4:]] == [s.utc for s in fresh]
    assert statuses[-1].dropped_seconds == 3.0
    assert messages == ["waiting for audio: unplugged", "listening again; 3.0 s dropped so far"]


def test_waiting_for_the_first_audio_drops_nothing(model):
    statuses = listen(model, [Gap(9.0, "absent"), *blocks(ambience(2))])
    assert statuses[-1].dropped_seconds == 0


def test_a_microphone_may_come_back_at_another_rate(model):
    other = blocks(ambience(3, rate=48000), 48000)
    statuses = listen(model, [*blocks(ambience(1)), Gap(1.0, "unplugged"), *other])
    assert statuses[-1].prediction.seconds == pytest.approx(3, abs=0.01)


def test_the_duration_is_exact_and_counts_gaps(model):
    statuses = listen(model, [Gap(1.0, "absent"), *blocks(ambience(9))], seconds=3.75)
    assert statuses[-1].prediction.seconds == pytest.approx(2.75)
