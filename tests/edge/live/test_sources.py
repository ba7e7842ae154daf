import io
import queue
from types import SimpleNamespace

import numpy as np
import pytest

from edge import HearsceneError
from edge.live.events import Gap
from edge.live.sources import capture
from edge.live.sources.pipe import pipe
from edge.live.sources.portaudio import Input, choose

JACK = Input(0, "Built-in Audio (hw:0,0)", 44100, 2, default=False)
USB = Input(1, "USB PnP Sound Device: Audio (hw:1,0)", 48000, 1, default=False)
DEFAULT = Input(2, "default", 44100, 2, default=True)
SYSDEFAULT = Input(3, "sysdefault", 44100, 2, default=False)


@pytest.mark.parametrize(
    ("available", "name", "expected"),
    [
        ([JACK, DEFAULT], None, DEFAULT),
        ([USB, JACK], None, USB),
        ([JACK, USB], "usb pnp", USB),
        ([SYSDEFAULT, DEFAULT], "default", DEFAULT),
    ],
)
def test_a_microphone_is_chosen_by_part_of_its_name(available, name, expected):
    assert choose(available, name) == expected


@pytest.mark.parametrize(
    ("available", "name", "message"),
    [
        ([], None, "no microphone found"),
        ([JACK, USB], "audio", "several microphones match 'audio'"),
        ([JACK], "usb", "no microphone matches 'usb'.*Built-in"),
    ],
)
def test_a_choice_that_fails_says_why(available, name, message):
    with pytest.raises(HearsceneError, match=message):
        choose(available, name)


def deliver(connection, value, overflow=False):
    block = np.full(500, value, np.float32).tobytes()
    connection.on_block(block, 500, None, SimpleNamespace(input_overflow=overflow))


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, time=lambda: 0.0)
    clock.monotonic = lambda: clock.now
    monkeypatch.setattr(capture, "time", clock)
    return clock


def test_blocks_that_do_not_fit_are_counted_and_marked_as_a_gap(clock):
    inbox = queue.Queue(2)
    connection = capture.Connection(1000, 1, inbox)
    for value in range(5):
        deliver(connection, value)
    assert [inbox.get()[0], inbox.get()[0]] == [None, None]
    deliver(connection, 5)
    gap, audio = inbox.get_nowait()
    assert (gap, audio.samples[0, 0]) == (Gap(1.5, "audio was dropped"), 5)


def test_an_overflow_in_portaudio_is_a_gap(clock):
    inbox = queue.Queue()
    connection = capture.Connection(1000, 1, inbox)
    deliver(connection, 0, overflow=True)
    deliver(connection, 1)
    assert inbox.get_nowait()[0].seconds == 0.5


def test_nothing_is_delivered_after_a_stall_that_portaudio_did_not_flag(clock):
    inbox = queue.Queue()
    connection = capture.Connection(1000, 1, inbox)
    deliver(connection, 0)
    clock.now += 2
    deliver(connection, 1)
    deliver(connection, 2)
    assert inbox.qsize() == 1
    assert connection.broken.is_set()


def test_a_pipe_delivers_every_sample_of_every_channel():
    samples = np.arange(2 * 5300, dtype="<i2").reshape(-1, 2)
    events = list(pipe(io.BytesIO(samples.tobytes()), 4000, 2))
    assert np.array_equal(np.concatenate([event.samples for event in events]), samples)


def test_audio_piped_faster_than_real_time_is_stamped_as_if_played():
    events = list(pipe(io.BytesIO(bytes(2 * 4000 * 600)), 4000, 1))
    assert events[-1].utc - events[0].utc == pytest.approx(599, abs=2)


def test_half_a_sample_at_the_end_is_reported(messages):
    (audio,) = pipe(io.BytesIO(bytes(11)), 4000, 2)
    assert audio.samples.shape == (2, 2)
    assert "--channels" in messages[0]


@pytest.mark.parametrize(("data", "message"), [(b"", "no audio"), (b"RIFF1234WAVE", "not raw")])
def test_a_pipe_without_raw_audio_is_refused(data, message):
    with pytest.raises(HearsceneError, match=message):
        list(pipe(io.BytesIO(data), 16000, 1))
