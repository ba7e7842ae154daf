import subprocess
import sys

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from edge import Classifier
from tests.edge.sounds import RATE, activity, room, tone, write


@pytest.fixture(scope="module")
def model():
    return Classifier.load(profile=None)


def scores(prediction):
    return np.array(list(prediction.scores.values()))


def test_the_runtime_imports_nothing_from_training():
    code = (
        "import sys, numpy, edge;"
        "edge.Classifier.load(profile=None).classify(numpy.ones(16000), 16000);"
        "print(sorted({'torch', 'models', 'train', 'export', 'onnx'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize("samples", [room(4), tone(4), np.zeros(4 * RATE)])
def test_scores_cover_the_known_scenes_and_sum_to_one(model, samples):
    prediction = model.classify(samples, RATE)
    assert list(prediction.scores) == model.labels
    assert scores(prediction).sum() == pytest.approx(1)
    assert 0 < prediction.confidence <= 1


@settings(derandomize=True, max_examples=8, deadline=None)
@given(st.lists(st.integers(0, 200_000), max_size=30), st.sampled_from([16_000, 44_100]))
def test_chunk_sizes_never_change_a_stream(model, cuts, rate):
    samples = np.stack([room(12.5, 1), room(12.5, 2)], axis=1)
    whole, chunked = model.stream(rate), model.stream(rate)
    expected = whole.push(samples) + whole.flush()
    found = [p for chunk in np.split(samples, sorted(cuts)) for p in chunked.push(chunk)]
    assert found + chunked.flush() == expected


def test_a_stream_predicts_once_a_second_and_agrees_with_a_clip(model):
    samples = activity("tv", 10, 0)
    predictions = model.stream(RATE).push(samples)
    assert [prediction.seconds for prediction in predictions] == list(range(1, 11))
    assert scores(predictions[-1]) == pytest.approx(scores(model.classify(samples, RATE)), abs=1e-3)


def test_a_stream_forgets_what_left_its_window(model):
    ending = room(16, 5)
    last = [model.stream(RATE).push(np.r_[start, ending])[-1] for start in (tone(3), room(3))]
    assert scores(last[0]) == pytest.approx(scores(last[1]), abs=1e-3)


@pytest.mark.parametrize(
    ("name", "rate", "change"),
    [
        ("a.wav", 48_000, lambda mono: np.stack([mono, 0 * mono], 1)),
        ("b.FLAC", 44_100, lambda mono: mono + 0.2),
        ("c.wav", 192_000, lambda mono: np.stack([mono] * 6, 1)),
        ("d.wav", 16_000, lambda mono: 5 * mono),
    ],
)
def test_the_same_sound_gives_the_same_scores_however_it_is_saved(
    model, tmp_path, name, rate, change
):
    samples = activity("cooking", 4, 0)
    path = write(tmp_path / name, change(soxr.resample(samples, RATE, rate)), rate)
    assert scores(model.classify_file(path)) == pytest.approx(
        scores(model.classify(samples, RATE)), abs=0.03
    )


def test_integers_are_scaled(model):
    samples = (room(3) * 32768).astype(np.int16)
    assert model.classify(samples, RATE) == model.classify(samples / 32768, RATE)


def test_a_dead_input_is_silence_and_a_quiet_room_is_not(model):
    dither = np.random.default_rng(0).integers(-1, 2, 3 * RATE).astype(np.int16)
    for dead in (np.zeros(3 * RATE), np.full(3 * RATE, 0.2), dither):
        assert model.classify(dead, RATE).label == "silence"
    assert model.classify(room(3) / 200, RATE).label != "silence"  # −80 dBFS


def test_muting_shows_at_once_and_leaves_no_trace(model):
    after = room(3, 1)
    predictions = model.stream(RATE).push(np.r_[room(4), np.zeros(3 * RATE), after])
    assert [p.label == "silence" for p in predictions] == [False] * 4 + [True] * 3 + [False] * 3
    assert scores(predictions[-1]) == pytest.approx(scores(model.classify(after, RATE)), abs=1e-2)


def test_a_tone_and_white_noise_are_unknown(model):
    for samples in (tone(10), np.random.default_rng(0).normal(0, 0.05, 10 * RATE)):
        prediction = model.classify(samples, RATE)
        assert prediction.label == "unknown"
        assert prediction.scene in model.labels


def test_less_audio_never_gets_a_sharper_softmax(model):
    temperatures = model.bundle.description.calibration.temperatures
    assert temperatures == sorted(temperatures, reverse=True)
    assert temperatures[0] > temperatures[-1]
