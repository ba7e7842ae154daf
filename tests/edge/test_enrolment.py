import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from edge import Classifier, HearsceneError
from edge.bundle import STARTER
from tests.edge.sounds import RATE, activity, room, tone, write

ACTIVITIES = ("tv", "cooking", "empty")


@pytest.fixture
def model(tmp_path):
    return Classifier.load(profile=tmp_path / "profile")


def test_activities_over_one_background_are_told_apart(model):
    for kind in ACTIVITIES:
        model.enroll(kind, activity(kind, 30, 0), RATE)
    for kind in ACTIVITIES:
        for seed in (10, 20):
            assert model.classify(activity(kind, 10, seed), RATE).label == kind


def test_an_enrolled_label_outranks_unknown_and_swallows_nothing(model):
    hum = tone(20, 440) + room(20) / 10
    other = room(10, 3, slope=1.3)
    before = model.classify(other, RATE)
    assert model.classify(hum, RATE).label == "unknown"
    model.enroll("alarm", hum, RATE)
    assert model.classify(tone(10, 440) + room(10, 9) / 10, RATE).label == "alarm"
    after = model.classify(other, RATE)
    assert (after.label, after.confidence) == (
        before.label,
        pytest.approx(before.confidence, abs=1e-3),
    )


def test_a_known_scene_is_corrected_under_its_own_spelling(model):
    labels = model.labels
    assert model.enroll(" Metro Station ", room(20), RATE).label == "metro_station"
    assert model.labels == labels
    assert model.classify(room(10, 1), RATE).label == "metro_station"


def test_enrolling_again_adds_and_forgetting_deletes_the_audio(model):
    model.enroll("a/../b", room(4), RATE)
    model.enroll("A/../B", room(5), RATE)
    model.enroll("a/../b", room(6), RATE)
    assert model.enrolled == {"a/../b": 15}
    assert model.forget("a/../b", last_only=True) == 6
    assert model.forget("a/../b") == 9
    assert not model.enrolled
    assert not list(model.profile.folder.rglob("*.flac"))
    with pytest.raises(HearsceneError, match="not enrolled"):
        model.forget("a/../b")


def test_a_running_stream_picks_up_another_processes_changes(model):
    stream, other = model.stream(RATE), Classifier.load(profile=model.profile.folder)
    stream.push(room(12, 1))
    other.enroll("study", room(20), RATE)
    (prediction,) = stream.push(room(1, 2))
    assert prediction.label == prediction.segment.label == "study"
    other.forget("study")
    assert "study" not in stream.push(room(1, 3))[-1].scores


def test_it_says_when_a_sound_matches_another_label(model):
    assert model.enroll("one", room(20), RATE).resembles is None
    assert model.enroll("one", room(20, 1), RATE).resembles is None
    assert model.enroll("two", room(20, 2), RATE).resembles == "one"
    assert model.enroll("three", activity("cooking", 20, 3), RATE).resembles is None


@pytest.mark.parametrize(
    ("label", "samples", "cause"),
    [
        ("a", np.zeros(5 * RATE), "silent"),
        ("a", (room(5) * 100).clip(-1, 1), "clipped"),
        ("a", np.stack([(room(5) * 100).clip(-1, 1), np.zeros(5 * RATE)], 1), "clipped"),
        ("a", room(0.5), "too short"),
        ("Unknown", room(5), "reserved"),
        (" ", room(5), "characters"),
        ("a\x1b[2J", room(5), "control"),
    ],
)
def test_bad_enrolments_are_refused_and_leave_nothing(model, label, samples, cause):
    with pytest.raises(HearsceneError, match=cause):
        model.enroll(label, samples, RATE)
    assert not list(model.profile.folder.rglob("*.flac"))


def test_one_bad_file_enrols_none(model, tmp_path):
    files = [write(tmp_path / "a.wav", room(4)), write(tmp_path / "dead.wav", np.zeros(4 * RATE))]
    with pytest.raises(HearsceneError, match=r"dead\.wav"):
        model.enroll_files("study", files)
    assert not model.enrolled


def test_only_enrolled_restricts_the_choice(model):
    with pytest.raises(HearsceneError, match="none is enrolled"):
        Classifier.load(profile=model.profile.folder, only_enrolled=True)
    model.enroll("study", room(10), RATE)
    model.enroll("kitchen", activity("cooking", 10, 0), RATE)
    only = Classifier.load(profile=model.profile.folder, only_enrolled=True)
    prediction = only.classify(room(10, 4, slope=1.1), RATE)
    assert (list(prediction.scores), prediction.scene) == (["study", "kitchen"], "study")


def test_a_damaged_cache_or_take_loses_nothing_else(model):
    model.enroll("study", room(20), RATE)
    model.enroll("broken", tone(5), RATE)
    good, broken = (take.audio.parent for take in model.profile.takes())
    next(good.glob("*.npz")).write_bytes(b"")
    (broken / "take.json").write_text("{")
    again = Classifier.load(profile=model.profile.folder)
    assert list(again.enrolled) == ["study"]
    assert again.classify(room(10, 1), RATE).label == "study"


def test_the_default_profile_belongs_to_one_model_name(tmp_path):
    Classifier.load().enroll("study", room(4), RATE)
    other = shutil.copytree(STARTER, tmp_path / "other")
    description = json.loads((other / "bundle.json").read_text())
    (other / "bundle.json").write_text(json.dumps(description | {"name": "other"}))
    assert "study" in Classifier.load().labels
    assert "study" not in Classifier.load(other).labels


def test_simultaneous_writers_lose_nothing(model):
    def enrol(index):
        Classifier.load(profile=model.profile.folder).enroll(f"place {index % 2}", room(3), RATE)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(enrol, range(8)))
    assert model.enrolled == {"place 0": 12, "place 1": 12}


def test_a_kill_in_mid_write_loses_nothing(model):
    model.enroll("study", room(4), RATE)
    code = (
        "import os, sys, edge; from tests.edge.sounds import room;"
        "os.fsync = lambda _: os._exit(9);"
        "edge.Classifier.load(profile=sys.argv[1]).enroll('half', room(4), 16000)"
    )
    assert subprocess.run([sys.executable, "-c", code, model.profile.folder]).returncode == 9
    assert Classifier.load(profile=model.profile.folder).enrolled == {"study": 4}
