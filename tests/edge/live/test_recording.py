import stat
import threading
from contextlib import contextmanager
from itertools import cycle

import numpy as np
import pytest

from edge import HearsceneError
from edge.live import relay
from edge.live.events import Audio, Gap
from edge.live.recording import record
from edge.live.tap import Tap
from tests.edge.live.signals import RATE, ambience, blocks


def source(events):
    yield from events


@contextmanager
def fed(tap, events):
    done = threading.Event()

    def feed():
        for event in cycle(events):
            tap.feed(event)
            if done.wait(0.002):
                return

    threading.Thread(target=feed, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def test_a_recording_has_exactly_the_length_asked_for():
    audio, progress = ambience(3), []
    samples, rate = record(source(blocks(audio)), 1.25, progress.append)
    assert np.array_equal(samples[:, 0], audio[:20000])
    assert (rate, sum(progress)) == (RATE, 1.25)


def test_integers_from_a_pipe_become_floats():
    samples, _ = record(source([Audio(np.full((RATE, 1), 2**14, np.int16), RATE, 0)]), 1)
    assert samples.max() == 0.5


@pytest.mark.parametrize(("tail", "reason"), [([Gap(1, "unplugged")], "unplugged"), ([], "ended")])
def test_a_broken_recording_is_refused(tail, reason):
    with pytest.raises(HearsceneError, match=reason):
        record(source([*blocks(ambience(1)), *tail]), 2)


def test_another_command_records_through_a_listener(tmp_path):
    tap, (block,) = Tap(), blocks(ambience(0.5))
    with relay.lend(tap, tmp_path, "USB"), fed(tap, [block]):
        (note,) = (tmp_path / relay.NOTES).iterdir()
        assert stat.S_IMODE(note.stat().st_mode) == 0o600
        assert relay.borrow(tmp_path, "another microphone", 2) is None
        samples, _ = record(relay.borrow(tmp_path, None, 2), 2)
    assert np.array_equal(samples, np.tile(block.samples, (4, 1)))
    assert not note.exists()


def test_the_note_of_a_killed_listener_is_ignored_and_then_cleared(tmp_path):
    with relay.lend(Tap(), tmp_path, None):
        text = next((tmp_path / relay.NOTES).iterdir()).read_text()
    stale = tmp_path / relay.NOTES / "0.json"
    stale.write_text(text)
    assert relay.borrow(tmp_path, None, 1) is None
    with relay.lend(Tap(), tmp_path, None):
        assert not stale.exists()
