import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.conditioning import Conditioner, condition
from edge.errors import HearsceneError
from edge.frontend import FrontEnd, LogMel
from tests.edge.sounds import RATE, room


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.integers(0, 4000), max_size=8))
def test_log_mel_pieces_join_into_the_whole(cuts):
    samples = room(0.25)
    whole = LogMel(FrontEnd()).push(samples, last=True)
    log_mel = LogMel(FrontEnd())
    pieces = [log_mel.push(piece) for piece in np.split(samples, sorted(cuts))]
    pieces.append(log_mel.push(samples[:0], last=True))
    np.testing.assert_allclose(np.concatenate(pieces), whole, atol=1e-3)


def conditioned(samples, rate=RATE):
    return np.concatenate([second.samples for second in condition([samples], rate, RATE)])


def test_a_dead_channel_costs_no_level():
    samples = room(2)
    stereo = np.stack([np.full_like(samples, 0.1), samples], axis=1)
    np.testing.assert_allclose(conditioned(stereo), conditioned(samples), atol=1e-6)


def test_a_dc_offset_is_removed():
    samples = room(3)
    np.testing.assert_allclose(conditioned(samples + 0.3), conditioned(samples), atol=1e-5)


def test_resampling_keeps_the_whole_length():
    assert len(conditioned(room(7.5), 48_000)) == 2.5 * RATE


def test_a_caller_may_reuse_its_buffer():
    samples, conditioner, buffer = room(1), Conditioner(RATE, RATE), np.empty(RATE // 2, "f4")
    for half in np.split(samples, 2):
        buffer[:] = half
        seconds = conditioner.push(buffer)
    np.testing.assert_array_equal(seconds[0].samples, conditioned(samples))


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        (np.zeros((2, RATE)), RATE, "samples, channels"),
        (np.full(RATE, np.nan), RATE, "NaN"),
        (np.zeros(RATE, complex), RATE, "complex"),
        (np.zeros(RATE), 0, "sample rate"),
        (np.zeros(RATE - 1), RATE, "too short"),
    ],
)
def test_unusable_audio_is_explained(samples, rate, cause):
    with pytest.raises(HearsceneError, match=cause):
        conditioned(samples, rate)
